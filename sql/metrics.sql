-- Sums over the views, for the metrics file. :name is the cluster, and [:from, :to) is whole local days.
-- report/metrics.c names the columns that become labels and values.

-- name: usage
SELECT node, type, sum(gpu_seconds) AS gpu_seconds, sum(gpu_seconds_min) AS gpu_min_seconds,
       sum(gpu_seconds_max) AS gpu_max_seconds, nullif(sum(shard_seconds), 0) AS shard_seconds,
       nullif(sum(mps_seconds), 0) AS mps_seconds
  FROM usage_daily
 WHERE cluster = :name AND time >= :from AND time < :to
 GROUP BY node, type
 ORDER BY node, type;

-- name: capacity
SELECT node, type, sum(gpu_seconds) AS capacity_seconds
  FROM capacity_daily
 WHERE cluster = :name AND time >= :from AND time < :to
 GROUP BY node, type
 ORDER BY node, type;

-- name: coverage
SELECT coalesce(sum(seconds), 0) AS covered_seconds, :to - :from AS window_seconds
  FROM coverage_daily
 WHERE cluster = :name AND time >= :from AND time < :to;

-- name: balance
-- What is unexplained is added up without its sign, so that one hour's excess cannot hide another's shortfall.
SELECT tres, sreport_column AS "column", sum(ledger) AS ledger_seconds, sum(sreport) AS sreport_seconds,
       sum(abs(unexplained)) AS unexplained_seconds
  FROM balance
 WHERE cluster = :name AND day >= :from AND day < :to
 GROUP BY tres, sreport_column
 ORDER BY tres, sreport_column;

-- name: causes
SELECT tres, sreport_column AS "column", cause, sum(seconds) AS difference_seconds
  FROM differences
 WHERE cluster = :name AND day >= :from AND day < :to
 GROUP BY tres, sreport_column, cause
 ORDER BY tres, sreport_column, cause;

-- name: findings
-- A severity without findings is 0, not absent.
SELECT column1 AS severity,
       (SELECT count(*) FROM findings
         WHERE cluster = :name AND resolved_at IS NULL AND state = 'open' AND severity = column1) AS open_findings
  FROM (VALUES ('notice'), ('warning'), ('error'));

-- name: progress
SELECT horizon AS horizon_timestamp_seconds, rolled_up_to AS rollup_timestamp_seconds FROM clusters WHERE cluster = :name;
