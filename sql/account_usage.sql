-- The ledger's copy of slurmdbd's sums for each association.

-- name: list
SELECT sums FROM account_usage_list WHERE cluster = :cluster AND grain = :grain AND time_start = :start;

-- name: lists
SELECT {columns}, sums FROM account_usage_list
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to
 ORDER BY time_start;

-- name: all_lists
SELECT {columns}, sums, checksum_version, datetime(time_start, 'unixepoch') AS utc FROM account_usage_list;

-- name: period_created
SELECT max(creation_time) FROM slurm_usage WHERE cluster = :cluster AND grain = :grain AND time_start = :start;

-- name: period_rolled
SELECT max(mod_time) FROM slurm_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start = :start AND seen = :run;

-- name: association_is_deleted
SELECT 1 FROM association WHERE cluster = :cluster AND id = :id AND deleted;

-- name: format_1_periods
SELECT DISTINCT {columns} FROM slurm_account_usage;

-- name: format_1_rows
SELECT {columns} FROM slurm_account_usage WHERE cluster = :cluster AND grain = :grain AND time_start = :start
 ORDER BY association, tres;

-- name: drop_format_1
DROP TABLE slurm_account_usage;
