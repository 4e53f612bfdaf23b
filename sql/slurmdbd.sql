-- The statements that are sent to slurmdbd's server. None of them writes.
-- :table is one of a cluster's tables, :columns those that source/database/tables.c lists for it, and :tres the ids of
-- the GPU TRES. :wanted is a condition that every job row of interest meets.

-- name: session
-- The server must wait for a reader that is busy with the ledger, and its global limits must not cut a result short.
-- Only MariaDB runs what is in the first comment, and only MySQL what is in the second.
SET SESSION net_write_timeout = 86400, wait_timeout = 86400, sql_select_limit = 18446744073709551615, sql_big_selects = 1
    /*M!100101 , max_statement_time = 0 */ /*!50708 , max_execution_time = 0 */

-- name: isolation
-- Under any weaker level, a consistent snapshot is silently not one.
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ

-- name: begin
-- This also ends the previous snapshot.
START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY

-- name: end
ROLLBACK

-- name: grants
SHOW GRANTS

-- name: columns
-- Only the columns on which the user has some privilege appear.
SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = DATABASE()

-- name: all_rows
SELECT :columns FROM :table

-- name: registrations
SELECT :columns FROM :table WHERE node_name = ''

-- name: jobs_open
SELECT :columns FROM :table WHERE time_end = 0

-- name: jobs_ended_first
SELECT :columns FROM :table WHERE time_end > 0 AND time_end > greatest(time_start, time_submit)
 ORDER BY time_end LIMIT 100

-- name: jobs_ended_last
-- mod_time has no index. The newest one is nearly always on one of these rows, or on an open one.
SELECT :columns FROM :table WHERE time_end > 0 ORDER BY time_end DESC LIMIT 1000

-- name: jobs_first
SELECT :columns FROM :table ORDER BY job_db_inx LIMIT 1000

-- name: jobs_last
SELECT :columns FROM :table ORDER BY job_db_inx DESC LIMIT 1000

-- name: newest_hours
-- The newest row of all shows a time in the future, which the others leave out.
(SELECT :columns FROM :table WHERE id_tres = :id ORDER BY time_start DESC LIMIT 1)
UNION ALL
(SELECT :columns FROM :table WHERE id_tres = :id AND time_start < :clock ORDER BY time_start DESC LIMIT :count)

-- name: range_checksum
-- The separator is binary, so that the columns' character sets play no part. key_range_add_row() must agree.
SELECT count(*), max(job_db_inx), sum(checksum)
  FROM (SELECT job_db_inx, crc32(concat_ws(0x1f, char(:numbers), :others)) AS checksum FROM :table
         WHERE job_db_inx BETWEEN :first AND :last ORDER BY job_db_inx LIMIT :limit) AS summed

-- name: full_range_checksum
-- Quicker, for a range that is expected to have no more rows than the limit.
SELECT count(*), max(job_db_inx), sum(crc32(concat_ws(0x1f, char(:numbers), :others))) FROM :table
 WHERE job_db_inx BETWEEN :first AND :last

-- name: day_checksums
-- Events or reservations.
SELECT least(time_start, :latest) DIV 86400 * 86400 AS day, sum(crc32(concat_ws(0x1f, :columns))) FROM :table GROUP BY day

-- name: usage_day_checksums
SELECT least(time_start, :latest) DIV 86400 * 86400 AS day, sum(crc32(concat_ws(0x1f, :columns))) FROM :table
 WHERE id_tres IN (:tres) GROUP BY day

-- name: key_extent
SELECT min(job_db_inx), max(job_db_inx) FROM :table

-- name: jobs_in_range
-- Rows that are open or newer than the horizon matter with or without GPUs.
SELECT :columns FROM :table
 WHERE job_db_inx BETWEEN :first AND :last AND (:wanted OR time_end = 0 OR mod_time > :horizon)

-- name: first_jobs_in_range
-- With the rows that have no GPUs, since sending those costs the server less than another pass for the checksum.
SELECT :columns FROM :table WHERE job_db_inx BETWEEN :first AND :last ORDER BY job_db_inx LIMIT :limit

-- name: jobs_ended_in_window
SELECT :columns FROM :table WHERE time_end >= :from AND time_start < :to AND :wanted

-- name: jobs_ended_by_key
-- Leaves out the rows of jobs_ended_in_window. The cast keeps the server on the primary key.
SELECT :columns FROM :table
 WHERE job_db_inx IN (:keys) AND CAST(time_end AS UNSIGNED) > 0 AND (time_end < :from OR time_start >= :to)

-- name: rows_of_key_range
SELECT :columns FROM :table WHERE job_db_inx BETWEEN :first AND :last ORDER BY job_db_inx

-- name: rows_of_keys
SELECT :columns FROM :table WHERE job_db_inx IN (:keys) ORDER BY job_db_inx

-- name: rows_touching
-- Events or reservations.
SELECT :columns FROM :table WHERE (time_end = 0 OR time_end >= :from) AND time_start < :to

-- name: usage
SELECT :columns FROM :table WHERE id_tres IN (:tres) AND time_start >= :from AND time_start < :to

-- name: first_usage
SELECT coalesce(min(time_start), :otherwise) FROM :table WHERE id_tres IN (:tres) AND time_start >= :from

-- name: usage_associations
-- Skips through the primary key, one look-up for each association.
SELECT id FROM :table GROUP BY id

-- name: account_usage
-- Naming the associations and TRES makes these ranges of the primary key, which hold only the rows that are wanted.
SELECT :columns FROM :table WHERE id IN (:keys) AND id_tres IN (:tres) AND time_start >= :from AND time_start < :to
