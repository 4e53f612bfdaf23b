-- What was read from slurmdbd's archive files. A row that came from one has `seen` = 0, or the presence 1.

-- name: files
SELECT {columns} FROM archive_file;

-- name: forget_files
DELETE FROM archive_file;

-- name: run_from_other_source
SELECT 1 FROM run WHERE source != :source LIMIT 1;

-- name: jobs_by_key
-- The two halves each have an index.
SELECT {columns} FROM job WHERE cluster = :cluster AND db_inx >= :key AND presence = 0
UNION ALL
SELECT {columns} FROM job WHERE cluster = :cluster AND db_inx >= :key AND presence != 0
ORDER BY db_inx LIMIT :limit;

-- name: waiting_steps
SELECT {columns} FROM waiting_step
 WHERE cluster = :cluster AND db_inx IN (SELECT db_inx FROM job WHERE id BETWEEN :first AND :last);

-- name: any_waiting_step
SELECT 1 FROM waiting_step WHERE cluster = :cluster LIMIT 1;

-- name: delete_waiting_step
DELETE FROM waiting_step
 WHERE cluster = :cluster AND db_inx = :key AND time_start = :start AND step_id = :id AND het_component = :component;

-- name: reservation_is_in_source
SELECT 1 FROM reservation WHERE cluster = :cluster AND id = :id AND time_start = :start AND seen > 0;

-- name: undated_usage
SELECT {columns} FROM slurm_usage WHERE cluster = :cluster AND creation_time = 0 AND seen = 0 ORDER BY grain, time_start;
