-- The ledger's copy of slurmdbd's own sums, which sreport prints.

-- name: rows
SELECT {columns} FROM slurm_usage JOIN name ON name.id = tres
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to
 ORDER BY time_start, name.text;

-- name: row
SELECT {columns} FROM slurm_usage WHERE cluster = :cluster AND grain = :grain AND time_start = :start AND tres = :tres;

-- name: first_hour
SELECT min(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = :grain;

-- name: last_hour
SELECT max(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = :grain;

-- name: newest_hours
SELECT DISTINCT time_start FROM slurm_usage WHERE cluster = :cluster AND grain = 0 AND time_start <= :time
 ORDER BY time_start DESC LIMIT :count;

-- name: unseen_starts
-- A purge takes whole periods. So a row was deleted if the source still has another of its period. A row that
-- came from an archive was purged in any case.
SELECT time_start FROM slurm_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND seen > 0
 GROUP BY time_start HAVING max(seen) = :run AND min(seen) != :run;

-- name: delete_unseen
DELETE FROM slurm_usage WHERE cluster = :cluster AND grain = :grain AND time_start = :start AND seen NOT IN (0, :run);

-- name: mark_gone
UPDATE slurm_usage SET seen = 0
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND seen NOT IN (0, :run);
