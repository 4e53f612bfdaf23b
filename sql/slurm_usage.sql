-- The ledger's copy of slurmdbd's own sums, which sreport prints.

-- name: rows
SELECT {columns} FROM slurm_usage JOIN name ON name.id = tres
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to
 ORDER BY time_start, name.text;

-- name: row
SELECT {columns} FROM slurm_usage WHERE cluster = :cluster AND grain = :grain AND time_start = :start AND tres = :tres;

-- name: account_rows
SELECT {columns} FROM slurm_account_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to
 ORDER BY time_start, association;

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

-- name: delete_unseen_of_accounts
-- Likewise, or if its period has been rolled up again without it. Since 24.11 a purge also takes the rows of deleted
-- associations, whatever their age. A row that came from an archive goes only if its period was rolled up anew.
DELETE FROM slurm_account_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND seen != :run
   AND (seen > 0 OR EXISTS (SELECT 1 FROM slurm_usage AS total
                             WHERE total.cluster = :cluster AND total.grain = :grain
                               AND total.time_start = slurm_account_usage.time_start
                               AND total.creation_time > slurm_account_usage.mod_time + 3600))
   AND association NOT IN (SELECT id FROM association WHERE cluster = :cluster AND deleted)
   AND (EXISTS (SELECT 1 FROM slurm_account_usage AS other
                 WHERE other.cluster = :cluster AND other.grain = :grain
                   AND other.time_start = slurm_account_usage.time_start AND other.seen = :run)
        OR EXISTS (SELECT 1 FROM slurm_usage AS total
                    WHERE total.cluster = :cluster AND total.grain = :grain
                      AND total.time_start = slurm_account_usage.time_start AND total.seen = :run
                      AND total.mod_time > slurm_account_usage.mod_time));
