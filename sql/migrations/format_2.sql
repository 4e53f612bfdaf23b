-- Format 1 to format 2. No row is rewritten: the new facts are NULL until a run has read them.

ALTER TABLE job ADD COLUMN wckey TEXT;
ALTER TABLE job ADD COLUMN comment TEXT;
ALTER TABLE job ADD COLUMN billing INTEGER;
ALTER TABLE job ADD COLUMN requested_tres INTEGER;
ALTER TABLE job ADD COLUMN requested_memory_mb INTEGER;
ALTER TABLE job ADD COLUMN requested_nodes INTEGER;
ALTER TABLE job ADD COLUMN requested_billing INTEGER;

ALTER TABLE closed_job ADD COLUMN wckey TEXT;
ALTER TABLE closed_job ADD COLUMN comment TEXT;
ALTER TABLE closed_job ADD COLUMN billing INT;
ALTER TABLE closed_job ADD COLUMN requested_tres INT;
ALTER TABLE closed_job ADD COLUMN requested_memory_mb INT;
ALTER TABLE closed_job ADD COLUMN requested_nodes INT;
ALTER TABLE closed_job ADD COLUMN requested_billing INT;

ALTER TABLE holding ADD COLUMN total_below INTEGER;
ALTER TABLE holding ADD COLUMN total_above INTEGER;
ALTER TABLE closed_holding ADD COLUMN total_below INT;
ALTER TABLE closed_holding ADD COLUMN total_above INT;
ALTER TABLE node_day ADD COLUMN total_below INTEGER NOT NULL DEFAULT 0;
ALTER TABLE node_day ADD COLUMN total_above INTEGER NOT NULL DEFAULT 0;

ALTER TABLE cluster ADD COLUMN jobs_lack_columns INTEGER NOT NULL DEFAULT 0;
UPDATE cluster SET jobs_lack_columns = 1;

-- Whatever format 1 wrote is version 1.
ALTER TABLE job ADD COLUMN checksum_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE closed_job ADD COLUMN checksum_version INT DEFAULT 1;
ALTER TABLE step_list ADD COLUMN checksum_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE slurm_account_usage ADD COLUMN checksum_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE closing ADD COLUMN digest_version INTEGER NOT NULL DEFAULT 1;

DROP INDEX job_by_reach;
DROP INDEX closed_job_by_reach;
ALTER TABLE job RENAME COLUMN reach TO relevant_until;
ALTER TABLE closed_job RENAME COLUMN reach TO relevant_until;
CREATE INDEX long_job ON job (cluster, relevant_until, began) WHERE relevant_until IS NOT NULL;
CREATE INDEX closed_long_job ON closed_job (closing, cluster, relevant_until, began) WHERE relevant_until IS NOT NULL;
