-- Closed periods, their copies of jobs and holdings, and the corrections that were found later.

-- name: overlapping
SELECT {columns} FROM closing WHERE time_from < :to AND time_to > :from ORDER BY time_from;

-- name: in_order_of_closing
SELECT {columns} FROM closing ORDER BY id;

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
 GROUP BY found_at, closing, cluster.name, db_inx, job, account, user, node, type, gres
HAVING sum(correction.seconds) != 0
 ORDER BY found_at, min(correction.time_from), cluster.name, db_inx, node, type, gres, account, user;

-- name: corrections_of_day
SELECT {columns} FROM correction
 WHERE closing = :closing AND cluster = :cluster AND time_from >= :from AND time_from < :to;

-- name: fill_new_columns
-- A digest of version 1 does not cover these columns, so a period that was closed before they were known can gain them.
UPDATE closed_job
   SET (wckey, comment, billing, requested_tres, requested_memory_mb, requested_nodes, requested_billing) = (
       SELECT wckey, comment, billing, requested_tres, requested_memory_mb, requested_nodes, requested_billing
         FROM job WHERE job.id = closed_job.id AND job.db_inx = closed_job.db_inx AND job.job_id = closed_job.job_id)
 WHERE cluster = :cluster AND billing IS NULL AND closing IN (SELECT id FROM closing WHERE digest_version = 1);
