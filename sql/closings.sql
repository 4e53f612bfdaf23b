-- Closed periods, their copies of jobs and holdings, and the corrections that were found later.

-- name: overlapping
-- The closes that were in force once the chain had reached the link :last.
SELECT {columns} FROM closing
 WHERE time_from < :to AND time_to > :from AND kind = 0 AND id <= :last
   AND NOT EXISTS (SELECT 1 FROM closing AS later WHERE later.kind = 1 AND later.target = closing.id AND later.id <= :last)
 ORDER BY time_from;

-- name: reopenings
SELECT {columns} FROM closing WHERE time_from < :to AND time_to > :from AND kind = 1 ORDER BY id;

-- name: in_order_of_closing
SELECT {columns} FROM closing ORDER BY id;

-- name: set_settings
UPDATE closing SET timezone = :timezone, facility = :facility, mig_shares = :mig_shares WHERE id = :closing;

-- name: note_dictionaries
UPDATE closing SET last_name = (SELECT max(id) FROM name), last_tres_set = (SELECT max(id) FROM tres_set)
 WHERE id = :closing;

-- name: set_digest
UPDATE closing SET digest = :digest WHERE id = :closing;

-- name: frozen_tables
-- The tables of which a close copies a cluster's rows, with all their columns, and the rows that it takes for the
-- period [:from, :to). For reports of closed periods to read one more table, add it here.
SELECT column1 AS name, column2 AS condition FROM (VALUES
    ('account_parent', '1'),
    ('cpu_window', 'kind = 5 AND time_from < :to AND time_to > :from'),
    ('node_period', '1'),
    ('event', 'time_start < :to AND (node = 0 OR time_end = 0 OR time_end >= :from)'),
    ('reservation', 'time_start < :to AND time_end >= :from'),
    -- Which time rests on sacct, and with which doubts.
    ('read_window', '(kind = 3 OR kind >= 6) AND time_from < :to AND time_to > :from'),
    ('balance_hour', 'hour > :from - 3600 AND hour < :to'),
    ('balance_cause', 'hour > :from - 3600 AND hour < :to'),
    ('slurm_usage', 'grain IN (0, 1, 2) AND time_start > :from - 3600 AND time_start < :to'),
    -- The first hour tells sums that were purged from sums that are missing.
    ('slurm_usage', 'grain = 0 AND time_start <= :from - 3600 AND
                     time_start = (SELECT min(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = 0)'));

-- name: other_columns
SELECT group_concat(printf('"%w"', name), ', ') AS list FROM pragma_table_info(:table) WHERE name != 'cluster';

-- name: sealed_tables
-- Each table that can hold rows of the close :closing, and how to find them.
SELECT name, 'closing = :closing' AS condition FROM sqlite_master AS t
 WHERE type = 'table' AND name GLOB 'closed_*' AND 'closing' IN (SELECT name FROM pragma_table_info(t.name))
UNION ALL
SELECT name, 'cluster IN (SELECT id FROM closed_cluster WHERE closing = :closing)' FROM sqlite_master AS t
 WHERE type = 'table' AND 'cluster' IN (SELECT name FROM pragma_table_info(t.name))
   AND NOT (name GLOB 'closed_*' AND 'closing' IN (SELECT name FROM pragma_table_info(t.name)))
 ORDER BY name;

-- name: sealed_columns
SELECT name, pk FROM pragma_table_info(:table) ORDER BY name;

-- name: figures
SELECT {columns} FROM closed_figure WHERE cluster = :cluster AND figure = :figure ORDER BY subject, time;

-- name: captures
SELECT position, {columns} FROM closed_capture WHERE cluster = :cluster ORDER BY number, position;

-- name: copy_steps
-- Slurm files the steps of a resized job under its earlier rows. State 8192 is RESIZING.
INSERT INTO closed_step_list (closing, job, position, steps)
WITH RECURSIVE size (job, position, job_row, job_id, submit) AS (
    SELECT id, 0, id, job_id, time_submit FROM closed_job WHERE closing = :closing AND cluster = :cluster
    UNION ALL
    SELECT size.job, position + 1, earlier.id, size.job_id, earlier.time_submit
      FROM size CROSS JOIN job AS earlier INDEXED BY job_resized
     WHERE earlier.cluster = :cluster AND earlier.job_id = size.job_id AND earlier.time_end = submit
       AND earlier.state = 8192 AND earlier.time_submit < submit)
SELECT :closing, size.job, position, steps FROM size LEFT JOIN step_list ON step_list.job = job_row
 WHERE position > 0 OR steps IS NOT NULL;

-- name: steps
SELECT job, position, steps FROM closed_step_list
 WHERE closing = :closing AND job BETWEEN :first AND :last
 ORDER BY job, position;

-- name: copy_suspensions
INSERT INTO closed_suspension (closing, job, time_start, time_end)
SELECT :closing, job, suspension.time_start, suspension.time_end
  FROM closed_job CROSS JOIN suspension ON suspension.job = closed_job.id
 WHERE closing = :closing AND cluster = :cluster;

-- name: suspensions
SELECT job, {columns} FROM closed_suspension
 WHERE closing = :closing AND job BETWEEN :first AND :last
 ORDER BY job, time_start;

-- name: copy_job
INSERT INTO closed_job (closing, span_to, account_name, user_name, qos_name, {columns})
SELECT :closing, :span_to, :account_name, :user_name, :qos_name, {columns} FROM job WHERE id = :job;

-- name: copy_holdings
INSERT INTO closed_holding (closing, job, position, {columns})
SELECT :closing, job, position, {columns} FROM holding WHERE job = :job;

-- name: jobs_began
SELECT span_to, account_name, user_name, qos_name, {columns} FROM closed_job
 WHERE closing = :closing AND cluster = :cluster AND began >= :from AND began < :to;

-- name: earlier_jobs
SELECT span_to, account_name, user_name, qos_name, {columns} FROM closed_job INDEXED BY closed_long_job
 WHERE closing = :closing AND cluster = :cluster AND relevant_until >= :time AND began < :time - 86400
UNION ALL
SELECT span_to, account_name, user_name, qos_name, {columns} FROM closed_job
 WHERE closing = :closing AND cluster = :cluster AND began >= :time - 86400 AND began < :time AND span_to >= :time;

-- name: holdings
SELECT job, {columns} FROM closed_holding
 WHERE closing = :closing AND job BETWEEN :first AND :last
 ORDER BY job, position;

-- name: corrections
-- The days of one job that one run corrected are joined into one line.
SELECT closing, found_at, cluster.name AS cluster_name, db_inx, job, account, user, node, type, gres,
       sum(seconds) AS seconds, max(min(correction.time_from), :from) AS time_from, min(max(time_to), :to) AS time_to
  FROM correction JOIN cluster ON cluster.id = correction.cluster
 WHERE correction.time_from < :to AND correction.time_to > :from
   AND NOT EXISTS (SELECT 1 FROM closing AS later WHERE later.kind = 1 AND later.target = correction.closing)
 GROUP BY found_at, closing, cluster.name, db_inx, job, account, user, node, type, gres
HAVING sum(correction.seconds) != 0
 ORDER BY found_at, min(correction.time_from), cluster.name, db_inx, node, type, gres, account, user;

-- name: corrections_of_day
SELECT {columns} FROM correction
 WHERE closing = :closing AND cluster = :cluster AND time_from >= :from AND time_from < :to;

-- name: fill_new_columns
-- A digest of version 1 does not cover these columns, so a close of format 1 can gain them until it is sealed.
UPDATE closed_job
   SET (wckey, comment, billing, requested_tres, requested_memory_mb, requested_nodes, requested_billing) = (
       SELECT wckey, comment, billing, requested_tres, requested_memory_mb, requested_nodes, requested_billing
         FROM job WHERE job.id = closed_job.id AND job.db_inx = closed_job.db_inx AND job.job_id = closed_job.job_id)
 WHERE cluster = :cluster AND billing IS NULL AND closing IN (SELECT id FROM closing WHERE digest_version = 1)
   AND closing NOT IN (SELECT target FROM closing WHERE kind = 2);

-- name: checked_terms
SELECT 1 FROM setting WHERE key = 'checked_terms' AND value = :checksum;

-- name: set_checked_terms
INSERT OR REPLACE INTO setting (key, value) VALUES ('checked_terms', :checksum);
