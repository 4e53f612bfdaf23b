-- Job rows, and what is stored under each: steps, suspensions and holdings. State 8192 is RESIZING.
-- Without :every_job, a statement leaves out the rows that only `cpu_jobs` keeps: see job_row_is_only_for_cpus().

-- name: all
SELECT {columns} FROM job NOT INDEXED WHERE cluster = :cluster;

-- name: began
SELECT {columns} FROM job WHERE cluster = :cluster AND began >= :from AND began < :to
   AND (:every_job OR release < 2011 OR tres IS NOT (SELECT id FROM tres_set WHERE text = ''));

-- name: earlier
-- The jobs that began before :time and may still be relevant to it.
SELECT {columns} FROM job INDEXED BY long_job
 WHERE cluster = :cluster AND relevant_until >= :time AND began < :time - 86400
   AND (:every_job OR release < 2011 OR tres IS NOT (SELECT id FROM tres_set WHERE text = ''))
UNION ALL
SELECT {columns} FROM job
 WHERE cluster = :cluster AND began >= :time - 86400 AND began < :time
   AND (relevant_until IS NOT NULL OR max(time_end, mod_time) >= :time)
   AND (:every_job OR release < 2011 OR tres IS NOT (SELECT id FROM tres_set WHERE text = ''));

-- name: running_long
-- The jobs that run at :time and began before :from, which is a day earlier.
SELECT {columns} FROM job INDEXED BY long_job
 WHERE cluster = :cluster AND relevant_until >= :time AND began < :from AND (time_end = 0 OR time_end > :time)
   AND tres IS NOT (SELECT id FROM tres_set WHERE text = '');

-- name: running_since
SELECT {columns} FROM job INDEXED BY job_by_start
 WHERE cluster = :cluster AND began >= :from AND began <= :time AND (time_end = 0 OR time_end > :time)
   AND tres IS NOT (SELECT id FROM tres_set WHERE text = '');

-- name: ids_named
-- The rows of job 17, 17_3 or 17+1. The parts of an array or a heterogeneous job have other job ids.
SELECT id FROM job NOT INDEXED
 WHERE id IN (SELECT id FROM job INDEXED BY job_by_id WHERE :is_whole AND cluster = :cluster AND job_id = :id
              UNION ALL
              SELECT id FROM job INDEXED BY job_by_array
               WHERE cluster = :cluster AND array_id = :id AND array_id != 0 AND array_task BETWEEN :first AND :last
                 AND (:is_whole OR :is_task)
              UNION ALL
              SELECT id FROM job INDEXED BY job_by_het_id
               WHERE cluster = :cluster AND het_id = :id AND het_id != 0 AND het_offset BETWEEN :first AND :last
                 AND NOT :is_task)
 ORDER BY began, db_inx < 0, db_inx;

-- name: by_key
SELECT {columns} FROM job WHERE cluster = :cluster AND db_inx = :key AND presence = 0;

-- name: by_identity
SELECT {columns} FROM job INDEXED BY job_by_id
 WHERE cluster = :cluster AND job_id = :job_id AND time_submit = :submit ORDER BY presence LIMIT 1;

-- name: ids_of_job
SELECT id FROM job INDEXED BY job_by_id WHERE cluster = :cluster AND job_id = :job_id;

-- name: ids_of_task
-- Without JobIDRaw, sacct gives all tasks their array's id.
SELECT id FROM job INDEXED BY job_by_id
 WHERE cluster = :cluster AND job_id = :job_id AND (array_id = 0 OR array_task = :task)
UNION ALL
SELECT id FROM job INDEXED BY job_by_array
 WHERE cluster = :cluster AND array_id = :array_id AND array_task = :task AND presence = 4 AND array_id != 0
UNION ALL
SELECT id FROM job INDEXED BY job_by_start
 WHERE cluster = :cluster AND began = :began AND array_id = :array_id AND array_task = :task;

-- name: open_ids
SELECT id FROM job INDEXED BY long_job WHERE cluster = :cluster AND relevant_until >= :open AND time_end = 0;

-- name: with_made_up_ids
SELECT id FROM job WHERE cluster = :cluster AND presence = 4 AND max(association, reservation) >= :first;

-- name: listed_remainder
SELECT {columns}
  FROM (SELECT coalesce(max(CASE WHEN time_end <= :to THEN time_end END), 0) AS last_end,
               count(CASE WHEN time_end BETWEEN :oldest_end AND :to AND time_submit >= :oldest_submit THEN 1 END)
                   AS unpurged_count,
               count(CASE WHEN time_end = 0 OR time_end > :to THEN 1 END) AS later_count
          FROM job WHERE cluster = :cluster AND presence = 4 AND (time_end = 0 OR time_end > :from));

-- name: shared
SELECT 1 FROM job CROSS JOIN job AS twin INDEXED BY job_by_id
 WHERE job.cluster = :cluster AND twin.cluster = :other AND twin.job_id = job.job_id
   AND twin.time_submit = job.time_submit AND twin.time_start = job.time_start
 LIMIT 1;

-- name: by_id
SELECT {columns} FROM job WHERE id = :job;

-- name: ids_in_window
SELECT id FROM job INDEXED BY long_job
 WHERE cluster = :cluster AND relevant_until >= :from AND began < min(:from - 86400, :to)
UNION ALL
SELECT id FROM job WHERE cluster = :cluster AND began >= :from - 86400 AND began < :to;

-- name: ids_in_range
SELECT id FROM job WHERE cluster = :cluster AND db_inx BETWEEN :first AND :last AND presence = 0;

-- name: vanished_ids
SELECT id FROM job WHERE cluster = :cluster AND presence = 2;

-- name: ids_from_key
SELECT db_inx, id FROM job WHERE cluster = :cluster AND db_inx >= :key AND presence = 0 ORDER BY db_inx LIMIT 500;

-- name: times_before
-- Leaves out the rows that last no time, since a runaway fix can end one long before the last purge.
SELECT {columns} FROM job WHERE cluster = :cluster AND began < :time AND time_end > began
   AND (:every_job OR release < 2011 OR tres IS NOT (SELECT id FROM tres_set WHERE text = ''));

-- name: newest_times
SELECT {columns} FROM job WHERE cluster = :cluster AND began <= :time ORDER BY began DESC LIMIT 1000;

-- name: in_future
SELECT {columns} FROM job INDEXED BY long_job
 WHERE cluster = :cluster AND relevant_until > :time AND relevant_until < :open AND began <= :time AND presence = 0
UNION ALL
SELECT {columns} FROM job WHERE cluster = :cluster AND began > :time AND presence = 0
LIMIT 10;

-- name: set_presence
UPDATE job SET presence = :presence WHERE id = :job;

-- name: last_id
SELECT max(id) FROM job;

-- name: largest_key
SELECT max(db_inx) FROM job WHERE cluster = :cluster AND presence = 0;

-- name: resized_job_ids
SELECT job_id FROM job INDEXED BY job_resized WHERE cluster = :cluster AND state = 8192;

-- name: resized_at
SELECT {columns} FROM job INDEXED BY job_resized
 WHERE cluster = :cluster AND job_id = :job_id AND time_end = :time AND state = 8192 AND time_submit < :time;

-- name: continued_at
SELECT {columns} FROM job WHERE cluster = :cluster AND began = :time AND time_submit = :time AND job_id = :job_id;

-- name: delete
DELETE FROM job WHERE id = :job;

-- name: add_open_key
INSERT OR IGNORE INTO open_key (cluster, db_inx) VALUES (:cluster, :key);

-- name: open_keys
SELECT db_inx FROM open_key WHERE cluster = :cluster ORDER BY db_inx < 0, db_inx;

-- name: clear_open_keys
DELETE FROM open_key WHERE cluster = :cluster;

-- name: unsettled_keys
SELECT db_inx FROM open_key WHERE cluster = :cluster
UNION
SELECT db_inx FROM job INDEXED BY long_job WHERE cluster = :cluster AND relevant_until >= :open
UNION
-- Slurm files the steps of a resized job under its earlier rows.
SELECT db_inx FROM job INDEXED BY job_resized
 WHERE cluster = :cluster AND state = 8192
   AND job_id IN (SELECT job_id FROM job INDEXED BY long_job WHERE cluster = :cluster AND relevant_until >= :open)
UNION
SELECT db_inx FROM (SELECT db_inx FROM job WHERE cluster = :cluster ORDER BY began DESC LIMIT :newest);

-- name: steps
SELECT job, steps FROM step_list WHERE job BETWEEN :first AND :last ORDER BY job;

-- name: all_steps
SELECT job, steps, step_list.checksum, step_list.checksum_version, job_id
  FROM step_list CROSS JOIN job ON job.id = step_list.job
 WHERE cluster = :cluster;

-- name: last_with_steps
SELECT max(job) FROM step_list;

-- name: delete_steps
DELETE FROM step_list WHERE job = :job;

-- name: suspensions
SELECT {columns} FROM suspension WHERE job = :job AND time_start != 1 ORDER BY time_start;

-- name: raise_suspended_seconds
INSERT INTO suspension (job, time_start, time_end) VALUES (:job, 1, 1 + :seconds)
    ON CONFLICT (job, time_start) DO UPDATE SET time_end = max(time_end, excluded.time_end);

-- name: suspensions_of_jobs
SELECT job, {columns} FROM suspension WHERE job BETWEEN :first AND :last ORDER BY job, time_start;

-- name: delete_suspensions
DELETE FROM suspension WHERE job = :job;

-- name: holdings
SELECT job, {columns} FROM holding WHERE job BETWEEN :first AND :last ORDER BY job, position;

-- name: delete_holdings
DELETE FROM holding WHERE job = :job;
