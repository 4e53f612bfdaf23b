-- Format 1 to format 2. No fact is rewritten: the new ones are NULL until a run has read them.

INSERT INTO setting (key, value) VALUES ('pseudonym_key', lower(hex(randomblob(32))));

ALTER TABLE job ADD COLUMN wckey TEXT;
ALTER TABLE job ADD COLUMN comment TEXT;
ALTER TABLE job ADD COLUMN billing INTEGER;
ALTER TABLE job ADD COLUMN requested_tres INTEGER;
ALTER TABLE job ADD COLUMN requested_memory_mb INTEGER;
ALTER TABLE job ADD COLUMN requested_nodes INTEGER;
ALTER TABLE job ADD COLUMN requested_billing INTEGER;
ALTER TABLE job ADD COLUMN gpu_use TEXT;

ALTER TABLE closed_job ADD COLUMN wckey TEXT;
ALTER TABLE closed_job ADD COLUMN comment TEXT;
ALTER TABLE closed_job ADD COLUMN billing INT;
ALTER TABLE closed_job ADD COLUMN requested_tres INT;
ALTER TABLE closed_job ADD COLUMN requested_memory_mb INT;
ALTER TABLE closed_job ADD COLUMN requested_nodes INT;
ALTER TABLE closed_job ADD COLUMN requested_billing INT;
ALTER TABLE closed_job ADD COLUMN gpu_use TEXT;

ALTER TABLE holding ADD COLUMN total_below INTEGER;
ALTER TABLE holding ADD COLUMN total_above INTEGER;
ALTER TABLE closed_holding ADD COLUMN total_below INT;
ALTER TABLE closed_holding ADD COLUMN total_above INT;
ALTER TABLE node_day ADD COLUMN total_below INTEGER NOT NULL DEFAULT 0;
ALTER TABLE node_day ADD COLUMN total_above INTEGER NOT NULL DEFAULT 0;

ALTER TABLE event ADD COLUMN open_until INTEGER;
CREATE INDEX event_ended_late ON event (cluster, open_until) WHERE open_until IS NOT NULL;

ALTER TABLE holding ADD COLUMN is_measured INTEGER;
ALTER TABLE holding ADD COLUMN busy_gpus REAL;
ALTER TABLE closed_holding ADD COLUMN is_measured INT;
ALTER TABLE closed_holding ADD COLUMN busy_gpus REAL;
ALTER TABLE node_day ADD COLUMN measured_seconds INTEGER NOT NULL DEFAULT 0;
ALTER TABLE node_day ADD COLUMN busy_seconds REAL NOT NULL DEFAULT 0;

CREATE TABLE former_name (
    cluster INTEGER NOT NULL, name TEXT NOT NULL, last_closing INTEGER NOT NULL
);
CREATE TABLE former_owner (
    cluster INTEGER NOT NULL, is_qos INTEGER NOT NULL, id INTEGER NOT NULL, until INTEGER NOT NULL, name TEXT,
    account TEXT, PRIMARY KEY (cluster, is_qos, id, until)
) WITHOUT ROWID;
CREATE TABLE read_window (
    cluster INTEGER NOT NULL, kind INTEGER NOT NULL, time_from INTEGER NOT NULL,
    time_to INTEGER NOT NULL CHECK (time_to > time_from), PRIMARY KEY (cluster, kind, time_from)
) WITHOUT ROWID;
CREATE TABLE key_range (
    cluster INTEGER NOT NULL, first_key INTEGER NOT NULL, last_key INTEGER NOT NULL, row_count INTEGER NOT NULL,
    checksum INTEGER NOT NULL, checked_by INTEGER NOT NULL, PRIMARY KEY (cluster, first_key)
) WITHOUT ROWID;
CREATE TABLE day_checksum (
    cluster INTEGER NOT NULL, day INTEGER NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (cluster, day)
) WITHOUT ROWID;
CREATE TABLE hour_evidence (
    cluster INTEGER NOT NULL, hour INTEGER NOT NULL, sums INTEGER NOT NULL, excess INTEGER NOT NULL,
    job_began INTEGER NOT NULL, job_ran INTEGER NOT NULL, longest_ended INTEGER NOT NULL,
    end_is_unknown INTEGER NOT NULL, PRIMARY KEY (cluster, hour)
) WITHOUT ROWID;
CREATE TABLE lost_window (
    cluster INTEGER NOT NULL, time_from INTEGER NOT NULL, time_to INTEGER NOT NULL CHECK (time_to > time_from),
    PRIMARY KEY (cluster, time_from)
) WITHOUT ROWID;

-- Format 1 kept only the coverage that it concluded from its reads. A finished backfill has read all time.
INSERT INTO read_window (cluster, kind, time_from, time_to)
SELECT id, 0, 0, 7258118400 FROM cluster WHERE backfilled
UNION ALL
SELECT cluster, 0, time_from, time_to FROM coverage WHERE cluster IN (SELECT id FROM cluster WHERE NOT backfilled)
UNION ALL
SELECT cluster, 1, time_from, max(time_to) FROM finding WHERE id = 'purged-unread' GROUP BY cluster, time_from;
INSERT INTO lost_window (cluster, time_from, time_to)
SELECT id, max(jobs_purged_before - 86400, 0), jobs_purged_before FROM cluster WHERE jobs_purged_before > 0;
UPDATE finding_origin SET scope = 7 WHERE finding IN (SELECT number FROM finding WHERE id = 'purged-unread');

-- SQLite 3.26 cannot drop a column.
ALTER TABLE cluster RENAME TO old_cluster;
CREATE TABLE cluster (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, created INTEGER NOT NULL, slurmdbd_release INTEGER NOT NULL,
    controller_release INTEGER NOT NULL, hours_rolled_to INTEGER NOT NULL DEFAULT 0,
    days_rolled_to INTEGER NOT NULL DEFAULT 0, months_rolled_to INTEGER NOT NULL DEFAULT 0,
    horizon INTEGER NOT NULL DEFAULT 0, jobs_purged_before INTEGER NOT NULL DEFAULT 0,
    last_purged_end INTEGER NOT NULL DEFAULT 0, migrated INTEGER NOT NULL DEFAULT 0
);
INSERT INTO cluster (id, name, created, slurmdbd_release, controller_release, hours_rolled_to, days_rolled_to,
                     months_rolled_to, horizon, jobs_purged_before, last_purged_end, migrated)
SELECT id, name, created, slurmdbd_release, controller_release, hours_rolled_to, days_rolled_to, months_rolled_to,
       horizon, jobs_purged_before, jobs_purged_before, 1
  FROM old_cluster;
DROP TABLE old_cluster;

ALTER TABLE day RENAME TO old_day;
CREATE TABLE day (
    cluster INTEGER NOT NULL, time_from INTEGER NOT NULL, time_to INTEGER NOT NULL, stale INTEGER NOT NULL,
    differs_from_replay INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (cluster, time_from)
) WITHOUT ROWID;
INSERT INTO day (cluster, time_from, time_to, stale, differs_from_replay)
SELECT cluster, time_from, time_to, stale, differs_from_replay FROM old_day;
DROP TABLE old_day;
CREATE INDEX day_stale ON day (cluster, time_from) WHERE stale > 0;

DROP INDEX job_by_key;
CREATE INDEX listed_task ON job (cluster, array_id, array_task) WHERE presence = 4 AND array_id != 0;
CREATE INDEX job_by_id ON job (cluster, job_id);
CREATE UNIQUE INDEX job_by_key ON job (cluster, db_inx) WHERE presence = 0;
CREATE INDEX job_by_former_key ON job (cluster, db_inx) WHERE presence != 0;

CREATE TABLE waiting_step (
    cluster INTEGER NOT NULL, db_inx INTEGER NOT NULL, time_start INTEGER NOT NULL, step_id INTEGER NOT NULL,
    het_component INTEGER NOT NULL, time_end INTEGER NOT NULL, tres INTEGER NOT NULL, nodelist TEXT NOT NULL,
    PRIMARY KEY (cluster, db_inx, time_start, step_id, het_component)
) WITHOUT ROWID;
CREATE TABLE archive_file (
    stamp TEXT PRIMARY KEY, digest TEXT NOT NULL, path TEXT NOT NULL, run INTEGER NOT NULL
) WITHOUT ROWID;

-- ledger_pack_account_usage() fills this from slurm_account_usage.
CREATE TABLE account_usage_list (
    cluster INTEGER NOT NULL, grain INTEGER NOT NULL, time_start INTEGER NOT NULL,
    checksum_version INTEGER NOT NULL DEFAULT 1, sums BLOB NOT NULL, UNIQUE (cluster, grain, time_start)
);

-- Whatever format 1 wrote is version 1.
ALTER TABLE job ADD COLUMN checksum_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE closed_job ADD COLUMN checksum_version INT DEFAULT 1;
ALTER TABLE step_list ADD COLUMN checksum_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE closing ADD COLUMN digest_version INTEGER NOT NULL DEFAULT 1;

-- src/periods/freeze.c fills these in for the closes of format 1, and seals them.
ALTER TABLE closing ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;
ALTER TABLE closing ADD COLUMN target INTEGER;
ALTER TABLE closing ADD COLUMN who TEXT;
ALTER TABLE closing ADD COLUMN timezone TEXT;
ALTER TABLE closing ADD COLUMN facility TEXT;
ALTER TABLE closing ADD COLUMN mig_shares TEXT;
ALTER TABLE closing ADD COLUMN last_name INTEGER;
ALTER TABLE closing ADD COLUMN last_tres_set INTEGER;
CREATE TABLE closed_cluster (
    id INTEGER PRIMARY KEY CHECK (id < 0), closing INT, original_id INT, name TEXT, former_names TEXT, created INT,
    slurmdbd_release INT, controller_release INT, hours_rolled_to INT, days_rolled_to INT, months_rolled_to INT,
    horizon INT, jobs_purged_before INT, last_purged_end INT, migrated INT, UNIQUE (closing, original_id)
);
CREATE TABLE closed_figure (
    cluster INTEGER NOT NULL, figure TEXT NOT NULL, subject TEXT NOT NULL, time INTEGER NOT NULL,
    value INTEGER NOT NULL, PRIMARY KEY (cluster, figure, subject, time)
) WITHOUT ROWID;
CREATE TABLE closed_capture (
    cluster INTEGER NOT NULL, number INTEGER NOT NULL, position INT, job_id INT, time_submit INT, began INT,
    nodelist TEXT, sealed INT, node INT, gres INT, type INT, count INT, indexes TEXT,
    PRIMARY KEY (cluster, number, position)
) WITHOUT ROWID;
CREATE TABLE closed_step_list (closing INT, job INT, position INT, steps BLOB);
CREATE INDEX closed_steps_by_job ON closed_step_list (closing, job, position);
ALTER TABLE correction ADD COLUMN checksum INTEGER;
UPDATE correction SET checksum = (found_at + time_from + time_to) % 65521;

ALTER TABLE event ADD COLUMN cpus INTEGER;
ALTER TABLE event ADD COLUMN memory_mb INTEGER;
ALTER TABLE event ADD COLUMN billing INTEGER;
ALTER TABLE reservation ADD COLUMN cpus INTEGER;
CREATE TABLE cpu_window (
    cluster INTEGER NOT NULL, kind INTEGER NOT NULL, time_from INTEGER NOT NULL,
    time_to INTEGER NOT NULL CHECK (time_to > time_from), PRIMARY KEY (cluster, kind, time_from)
) WITHOUT ROWID;
CREATE TABLE closed_suspension (closing INT, job INT, time_start INT, time_end INT);
CREATE INDEX closed_suspension_by_job ON closed_suspension (closing, job, time_start);

DROP INDEX job_by_reach;
DROP INDEX closed_job_by_reach;
ALTER TABLE job RENAME COLUMN reach TO relevant_until;
ALTER TABLE closed_job RENAME COLUMN reach TO relevant_until;
CREATE INDEX long_job ON job (cluster, relevant_until, began) WHERE relevant_until IS NOT NULL;
CREATE INDEX closed_long_job ON closed_job (closing, cluster, relevant_until, began) WHERE relevant_until IS NOT NULL;

ALTER TABLE node_sighting RENAME TO observed_capacity;
ALTER TABLE observed_capacity ADD COLUMN most_seen INTEGER NOT NULL DEFAULT 0;

CREATE TABLE inventory_reading (
    cluster  INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    read_at  INTEGER NOT NULL,
    horizon  INTEGER NOT NULL,
    corrects INTEGER NOT NULL,
    PRIMARY KEY (cluster, number)
) WITHOUT ROWID;

-- Format 1 kept only the time from which a description applied. The run that read it is the first that went beyond that
-- time. One more reading stands for the last run, from whose horizon the next change will date.
INSERT INTO inventory_reading (cluster, number, read_at, horizon, corrects)
SELECT change.cluster, row_number() OVER (PARTITION BY change.cluster ORDER BY since),
       coalesce((SELECT min(started_at) FROM run JOIN run_cluster ON run = run.id
                  WHERE cluster = change.cluster AND horizon > since),
                (SELECT max(started_at) FROM run), 0),
       coalesce((SELECT min(horizon) FROM run_cluster WHERE cluster = change.cluster AND horizon > since),
                (SELECT horizon FROM cluster WHERE id = change.cluster)),
       0
  FROM (SELECT cluster, since FROM node_description UNION SELECT id, horizon + 1 FROM cluster) AS change;

CREATE TABLE new_node_description (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,
    reading    INTEGER NOT NULL,
    time_from  INTEGER NOT NULL,
    time_to    INTEGER NOT NULL,
    is_live    INTEGER NOT NULL,
    since      INTEGER NOT NULL,
    gres       INTEGER NOT NULL,
    partitions TEXT,
    retired    INTEGER NOT NULL,
    PRIMARY KEY (cluster, node, reading, time_from, time_to, is_live)
) WITHOUT ROWID;
INSERT INTO new_node_description (cluster, node, reading, time_from, time_to, is_live, since, gres, partitions, retired)
SELECT cluster, node, dense_rank() OVER (PARTITION BY cluster ORDER BY since), 0, 0, 0, since, gres, partitions, retired
  FROM node_description;
DROP TABLE node_description;
ALTER TABLE new_node_description RENAME TO node_description;

ALTER TABLE node_period ADD COLUMN seen_with_gpus INTEGER NOT NULL DEFAULT 0;
ALTER TABLE node_period ADD COLUMN described_at INTEGER NOT NULL DEFAULT 0;
UPDATE node_period
   SET described_at = coalesce((SELECT min(read_at)
                                  FROM node_description AS described
                                  JOIN inventory_reading AS reading
                                    ON reading.cluster = described.cluster AND reading.number = described.reading
                                 WHERE described.cluster = node_period.cluster AND described.node = node_period.node
                                   AND described.gres = node_period.gres), 0)
 WHERE origin = 0;
