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
SELECT min(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = 0;

-- name: last_hour
SELECT max(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = 0;

-- name: unseen_starts
SELECT DISTINCT time_start FROM slurm_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND mod_time >= :modified
   AND seen != :run;

-- name: delete_unseen
DELETE FROM slurm_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND mod_time >= :modified
   AND seen != :run;

-- name: delete_unseen_of_accounts
DELETE FROM slurm_account_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND mod_time >= :modified
   AND seen != :run;
