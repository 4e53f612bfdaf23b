-- Clusters, how far each has been read, and the record of runs.

-- name: all
-- Leaves out a cluster that has never had figures, such as one without GPUs.
SELECT {columns} FROM cluster WHERE horizon > 0 OR backfill_key != 0 ORDER BY name;

-- name: by_name
SELECT {columns} FROM cluster WHERE name = :name;

-- name: add
INSERT OR IGNORE INTO cluster (name, created, slurmdbd_release, controller_release)
VALUES (:name, :created, :release, :controller_release);

-- name: update
UPDATE cluster
   SET slurmdbd_release = :release, controller_release = :controller_release, hours_rolled_to = :hours,
       days_rolled_to = :days, months_rolled_to = :months, horizon = :horizon, jobs_purged_before = :jobs_purged_before
 WHERE id = :cluster;

-- name: bookmark
SELECT {columns} FROM cluster WHERE id = :cluster;

-- name: set_bookmark
UPDATE cluster
   SET backfilled = :backfilled, backfill_key = :backfill_key, backfill_horizon = :backfill_horizon,
       newest_key = :newest_key, rollup_mark = :rollup_mark, jobs_lack_columns = :jobs_lack_columns
 WHERE id = :cluster;

-- name: coverage
SELECT time_from, time_to FROM coverage WHERE cluster = :cluster ORDER BY time_from;

-- name: clear_coverage
DELETE FROM coverage WHERE cluster = :cluster;

-- name: first_record
-- Before Slurm tracked a GPU TRES, nothing is known of GPU use.
SELECT min(time) FROM (
    SELECT min(time_start) AS time
      FROM event JOIN tres_set ON tres_set.id = event.tres
     WHERE cluster = :cluster AND node = 0 AND state = 0 AND tres_set.text != ''
    UNION ALL
    SELECT began FROM (SELECT began
                         FROM job CROSS JOIN tres_set ON tres_set.id = job.tres
                        WHERE cluster = :cluster AND tres_set.text != ''
                        ORDER BY began LIMIT 1));

-- name: add_run
INSERT INTO run (started_at, version, source, config_digest, time_from, time_to)
VALUES (:now, :version, :source, :config_digest, CASE WHEN :has_window THEN :from END,
        CASE WHEN :has_window THEN :to END);

-- name: last_run
SELECT max(id) FROM run;

-- name: add_revision
INSERT INTO revision (cluster, found_at, subject, earlier_values) VALUES (:cluster, :now, :subject, :earlier_values);
