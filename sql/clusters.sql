-- Clusters, what has been read of each, and the record of runs.

-- name: all
-- Unless it is named, this leaves out a cluster that has never had figures, such as one without GPUs.
SELECT {columns}
  FROM cluster LEFT JOIN (SELECT cluster AS id, group_concat(name, char(10)) AS former_names
                            FROM former_name GROUP BY cluster) USING (id)
 WHERE CASE WHEN :name IS NULL THEN horizon > 0 OR id IN (SELECT cluster FROM key_range) ELSE name = :name END
 ORDER BY name;

-- name: add
INSERT OR IGNORE INTO cluster (name, created, slurmdbd_release, controller_release)
VALUES (:name, :created, :release, :controller_release);

-- name: update
UPDATE cluster
   SET created = :created, slurmdbd_release = :release, controller_release = :controller_release,
       hours_rolled_to = :hours, days_rolled_to = :days, months_rolled_to = :months, horizon = :horizon,
       jobs_purged_before = :jobs_purged_before, last_purged_end = :last_purged_end, migrated = :migrated
 WHERE id = :cluster;

-- name: keep_name
INSERT INTO former_name (cluster, name, last_closing)
SELECT id, name, (SELECT coalesce(max(id), 0) FROM closing) FROM cluster WHERE id = :cluster;

-- name: rename_captures
UPDATE OR IGNORE capture SET cluster_name = :name WHERE cluster_name = (SELECT name FROM cluster WHERE id = :cluster);

-- name: rename
UPDATE OR REPLACE cluster SET name = :name WHERE id = :cluster;

-- name: name_at_closing
SELECT name FROM former_name WHERE cluster = :cluster AND last_closing >= :closing ORDER BY rowid LIMIT 1;

-- name: closed
SELECT original_id, {columns} FROM closed_cluster WHERE closing = :closing ORDER BY name;

-- name: next_closed_id
SELECT min(id) - 1 FROM closed_cluster;

-- name: read_windows
SELECT {columns} FROM read_window WHERE cluster = :cluster AND kind = :kind ORDER BY time_from;

-- name: clear_read_windows
DELETE FROM read_window WHERE cluster = :cluster AND kind = :kind;

-- name: coverage
SELECT {columns} FROM coverage WHERE cluster = :cluster ORDER BY time_from;

-- name: clear_coverage
DELETE FROM coverage WHERE cluster = :cluster;

-- name: lost_windows
SELECT {columns} FROM lost_window WHERE cluster = :cluster ORDER BY time_from;

-- name: clear_lost_windows
DELETE FROM lost_window WHERE cluster = :cluster;

-- name: cpu_windows
SELECT {columns} FROM cpu_window WHERE cluster = :cluster AND kind = :kind ORDER BY time_from;

-- name: clear_cpu_windows
DELETE FROM cpu_window WHERE cluster = :cluster AND kind = :kind;

-- name: key_ranges
-- Keys with their top bit set are negative here, and come last.
SELECT {columns} FROM key_range WHERE cluster = :cluster ORDER BY first_key < 0, first_key;

-- name: day_checksums
SELECT {columns} FROM day_checksum WHERE cluster = :cluster ORDER BY day;

-- name: clear_key_ranges
DELETE FROM key_range WHERE cluster = :cluster;

-- name: clear_day_checksums
DELETE FROM day_checksum WHERE cluster = :cluster AND day >= :from AND day < :to;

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

-- name: run_horizons
SELECT horizon FROM run_cluster JOIN run ON run.id = run_cluster.run
 WHERE cluster = :cluster AND time_from IS NULL ORDER BY run;

-- name: horizon_since
-- When the first of the latest runs that all had this horizon started.
SELECT min(started_at) FROM run_cluster JOIN run ON run.id = run_cluster.run
 WHERE cluster = :cluster
   AND run > (SELECT coalesce(max(run), 0) FROM run_cluster WHERE cluster = :cluster AND horizon != :horizon);

-- name: add_revision
INSERT INTO revision (cluster, found_at, subject, earlier_values) VALUES (:cluster, :now, :subject, :earlier_values);
