-- Local days: which of them are stale, their sums for each node, and their reconciliation hour by hour.

-- name: stale
-- The condition `stale > 0` lets SQLite use the index of stale days, which it would not choose by itself.
SELECT time_from, time_to FROM day INDEXED BY day_stale
 WHERE cluster = :cluster AND stale > 0 AND stale >= :stale ORDER BY time_from;

-- name: mark_stale
INSERT INTO day (cluster, time_from, time_to, stale) VALUES (:cluster, :from, :to, :stale)
    ON CONFLICT (cluster, time_from) DO UPDATE SET stale = excluded.stale WHERE stale < excluded.stale;

-- name: mark_differing_stale
-- No day is longer than 90,000 seconds.
UPDATE day SET stale = 2
 WHERE cluster = :cluster AND time_from > :from - 90000 AND time_from < :to AND time_to > :from
   AND differs_from_replay AND stale < 2;

-- name: mark_placed
UPDATE day SET stale = 0 WHERE cluster = :cluster AND time_from = :from AND time_to = :to;

-- name: mark_balanced
INSERT OR REPLACE INTO day (cluster, time_from, time_to, stale, differs_from_replay)
VALUES (:cluster, :from, :to, 0, :differs_from_replay);

-- name: mark_all_stale
UPDATE day SET stale = 2 WHERE cluster = :cluster;

-- name: evidence
SELECT {columns} FROM hour_evidence WHERE cluster = :cluster AND hour > :from - 3600 AND hour < :to ORDER BY hour;

-- name: clear_evidence
DELETE FROM hour_evidence WHERE cluster = :cluster AND hour >= :from AND hour < :to;

-- name: clear_all
-- The rows of a negative cluster belong to a closed period.
DELETE FROM day;
DELETE FROM hour_evidence;
DELETE FROM node_day;
DELETE FROM balance_hour WHERE cluster > 0;
DELETE FROM balance_cause WHERE cluster > 0;

-- name: sums
SELECT {columns} FROM node_day WHERE cluster = :cluster AND day >= :from AND day < :to ORDER BY day;

-- name: clear_sums
DELETE FROM node_day WHERE cluster = :cluster AND day = :day;

-- name: hours
SELECT {columns} FROM balance_hour WHERE cluster = :cluster AND hour >= :from AND hour < :to ORDER BY hour, tres;

-- name: clear_hours
DELETE FROM balance_hour WHERE cluster = :cluster AND hour >= :from AND hour < :to;

-- name: causes
SELECT {columns} FROM balance_cause
 WHERE cluster = :cluster AND hour >= :from AND hour < :to
 ORDER BY hour, tres, cause, subject;

-- name: clear_causes
DELETE FROM balance_cause WHERE cluster = :cluster AND hour >= :from AND hour < :to;
