-- The stable interface for sqlite3 and Grafana: see docs/reference/views.md. finding_state and the views named
-- internal_* are not part of it. A migration makes all views anew from this file.
--
-- CROSS JOIN fixes the order of the loops, so that a condition on `time` is tested before any job is read.
-- A unary + keeps the planner from trading an equality for a range that it infers from the other side.
-- CAST gives a computed time integer affinity, so that it compares with the text that strftime('%s') returns.

-- The covered parts of each local day. A day that a run has yet to work out is not covered.
CREATE VIEW internal_covered_day AS
SELECT cluster.id AS cluster_id, cluster.name AS cluster, day.time_from AS day,
       max(day.time_from, coverage.time_from) AS time_from,
       min(day.time_to, coverage.time_to, cluster.horizon) AS time_to,
       coverage.time_from <= day.time_from AND coverage.time_to >= min(day.time_to, cluster.horizon) AS whole
  FROM cluster
 CROSS JOIN day ON day.cluster = cluster.id AND day.stale = 0
 CROSS JOIN coverage ON coverage.cluster = cluster.id AND coverage.time_from < min(day.time_to, cluster.horizon)
                    AND coverage.time_to > day.time_from AND cluster.horizon > day.time_from;

-- Counting from local midnight suits half-hour zones, and days of 23 and 25 hours.
CREATE VIEW internal_covered_hour AS
WITH RECURSIVE hour (start) AS (VALUES (0) UNION ALL SELECT start + 3600 FROM hour WHERE start < 25 * 3600)
SELECT cluster_id, cluster, day, whole, CAST(day + start AS INTEGER) AS hour,
       max(day + start, time_from) AS time_from, min(day + start + 3600, time_to) AS time_to
  FROM internal_covered_day
 CROSS JOIN hour
 WHERE day + start < time_to AND day + start + 3600 > time_from;

CREATE VIEW internal_holding_hour AS
SELECT part.cluster, part.day, part.whole, part.hour, holding.gres, holding.node, holding.type,
       coalesce((SELECT text FROM name WHERE id = job.account),
                (SELECT account FROM former_owner
                  WHERE cluster = job.cluster AND is_qos = 0 AND id = job.association AND job.time_end BETWEEN 1 AND until
                  ORDER BY until LIMIT 1),
                (SELECT account FROM association WHERE cluster = job.cluster AND id = job.association)) AS account,
       holding.count, coalesce(count_min, count) AS count_min, coalesce(count_max, count) AS count_max,
       min(coalesce(nullif(job.time_end, 0), part.time_to), part.time_to) - max(job.began, part.time_from) AS seconds
  FROM internal_covered_hour AS part
 CROSS JOIN job ON job.id IN (
           SELECT id FROM job
            WHERE cluster = part.cluster_id AND began >= part.time_from - 86400 AND began < part.time_to
              AND (time_end = 0 OR time_end > part.time_from)
           UNION ALL
           SELECT id FROM job INDEXED BY long_job
            WHERE cluster = part.cluster_id AND relevant_until >= part.time_from AND began < part.time_from - 86400)
 CROSS JOIN holding ON holding.job = job.id
 WHERE job.time_end = 0 OR job.time_end > max(job.began, part.time_from);

CREATE VIEW usage_hourly AS
SELECT cluster, hour AS time, day,
       (SELECT text FROM name WHERE id = node) AS node, (SELECT text FROM name WHERE id = type) AS type, account,
       sum((gres = 0) * count * seconds) AS gpu_seconds,
       sum((gres = 0) * count_min * seconds) AS gpu_seconds_min,
       sum((gres = 0) * count_max * seconds) AS gpu_seconds_max,
       sum((gres = 1) * count * seconds) AS shard_seconds,
       sum((gres = 2) * count * seconds) AS mps_seconds
  FROM internal_holding_hour AS held
 GROUP BY cluster, day, hour, held.node, held.type, account;

-- Whole days come from the stored sums; a day that is covered in part comes from its jobs.
CREATE VIEW usage_daily AS
SELECT part.cluster, part.day AS time,
       (SELECT text FROM name WHERE id = node) AS node, (SELECT text FROM name WHERE id = type) AS type,
       sum((gres = 0) * seconds) AS gpu_seconds,
       sum((gres = 0) * seconds_min) AS gpu_seconds_min,
       sum((gres = 0) * seconds_max) AS gpu_seconds_max,
       sum((gres = 1) * seconds) AS shard_seconds,
       sum((gres = 2) * seconds) AS mps_seconds
  FROM internal_covered_day AS part
 CROSS JOIN node_day ON node_day.cluster = part.cluster_id AND node_day.day = +part.day
 WHERE whole
 GROUP BY part.cluster, part.day, node_day.node, node_day.type
UNION ALL
SELECT cluster, day, (SELECT text FROM name WHERE id = node), (SELECT text FROM name WHERE id = type),
       sum((gres = 0) * count * seconds), sum((gres = 0) * count_min * seconds), sum((gres = 0) * count_max * seconds),
       sum((gres = 1) * count * seconds), sum((gres = 2) * count * seconds)
  FROM internal_holding_hour
 WHERE NOT whole
 GROUP BY cluster, day, node, type;

CREATE VIEW capacity AS
SELECT cluster.name AS cluster, (SELECT text FROM name WHERE id = period.node) AS node,
       (SELECT text FROM name WHERE id = item.type) AS type, period.time_from, period.time_to,
       sum((item.gres = 0) * count) AS gpus, sum((item.gres = 1) * count) AS shards,
       sum((item.gres = 2) * count) AS mps, partitions,
       CASE origin WHEN 0 THEN 'inventory' WHEN 1 THEN 'event' WHEN 2 THEN 'jobs' ELSE 'hint' END AS origin
  FROM cluster
  JOIN node_period AS period ON period.cluster = cluster.id
  JOIN node_capacity AS item ON item.cluster = cluster.id AND item.node = period.node
                            AND item.time_from = period.time_from
 GROUP BY cluster.name, period.node, period.time_from, item.type;

CREATE VIEW capacity_daily AS
SELECT part.cluster, part.day AS time, (SELECT text FROM name WHERE id = period.node) AS node,
       (SELECT text FROM name WHERE id = item.type) AS type,
       sum(count * (min(period.time_to, part.time_to) - max(period.time_from, part.time_from))) AS gpu_seconds
  FROM internal_covered_day AS part
 CROSS JOIN node_period AS period ON period.cluster = part.cluster_id
                                 AND period.time_from < part.time_to AND period.time_to > part.time_from
 CROSS JOIN node_capacity AS item ON item.cluster = period.cluster AND item.node = period.node
                                 AND item.time_from = +period.time_from AND item.gres = 0
 GROUP BY part.cluster, part.day, period.node, item.type;

-- As each covered hour began: a row for each GRES and type that a node had, and one for each holding of a running job.
-- Shards and MPS go without a type. A UNION ALL would be plainer, but SQLite would not take a condition on the time into
-- it through a GROUP BY. So each side of the join looks for cluster 0, which does not exist, when it is the other's turn.
CREATE VIEW internal_hour_start AS
SELECT part.cluster_id, part.cluster, part.day, part.hour, coalesce(item.node, holding.node) AS node,
       coalesce(item.gres, holding.gres) AS gres,
       coalesce((item.gres = 0) * item.type, (holding.gres = 0) * holding.type) AS type,
       coalesce((period.origin IN (0, 1)) * item.count, 0) AS installed, coalesce(holding.count, 0) AS held,
       coalesce(count_min, holding.count, 0) AS held_min, coalesce(count_max, holding.count, 0) AS held_max
  FROM internal_covered_hour AS part
 CROSS JOIN (SELECT 1 AS of_nodes, 0 AS of_jobs UNION SELECT 0, 1) AS turn
  LEFT JOIN node_period AS period ON period.cluster = of_nodes * part.cluster_id
                                 AND period.time_from <= part.time_from AND period.time_to > part.time_from
  LEFT JOIN node_capacity AS item ON item.cluster = +period.cluster AND item.node = period.node
                                 AND item.time_from = +period.time_from
  LEFT JOIN holding ON holding.job IN (
           SELECT id FROM job
            WHERE cluster = of_jobs * part.cluster_id AND began >= part.time_from - 86400 AND began <= part.time_from
              AND (time_end = 0 OR time_end > part.time_from)
           UNION ALL
           SELECT id FROM job INDEXED BY long_job
            WHERE cluster = of_jobs * part.cluster_id AND relevant_until >= part.time_from
              AND began < part.time_from - 86400 AND (time_end = 0 OR time_end > part.time_from))
 WHERE part.time_from = part.hour AND coalesce(item.count > 0, holding.job IS NOT NULL);

-- After a migration, down_day is incomplete until a run has filled it.
CREATE VIEW occupancy_hourly AS
SELECT cluster, time, day, (SELECT text FROM name WHERE id = node) AS node,
       (SELECT partitions FROM node_period
         WHERE cluster = cluster_id AND node = sums.node AND time_from <= time AND time_to > time) AS partitions,
       CASE gres WHEN 0 THEN 'gpu' WHEN 1 THEN 'shard' ELSE 'mps' END AS gres,
       (SELECT text FROM name WHERE id = type) AS type, held, held_min,
       CASE WHEN installed >= max(held, 1) THEN min(held_max, installed) ELSE held_max END AS held_max,
       is_down * max(installed - held, 0) AS down, (1 - is_down) * max(nullif(installed, 0) - held, 0) AS free,
       nullif(installed, 0) AS capacity
  FROM (SELECT cluster_id, cluster, hour AS time, day, node, gres, type, sum(installed) AS installed, sum(held) AS held,
               sum(held_min) AS held_min, sum(held_max) AS held_max,
               (SELECT coalesce((SELECT (hours >> (start.hour - start.day) / 3600) & 1 FROM down_day
                                  WHERE cluster = cluster_id AND day = start.day AND node = start.node), 0)
                  FROM cluster WHERE id = cluster_id AND NOT migrated) AS is_down
          FROM internal_hour_start AS start
         GROUP BY cluster_id, cluster, day, hour, node, gres, type) AS sums;

CREATE VIEW coverage_daily AS
SELECT cluster, day AS time, sum(time_to - time_from) AS seconds
  FROM internal_covered_day
 GROUP BY cluster, day;

CREATE VIEW clusters AS
SELECT name AS cluster, (SELECT value FROM setting WHERE key = 'timezone') AS timezone, horizon,
       hours_rolled_to AS rolled_up_to
  FROM cluster;

CREATE VIEW jobs AS
SELECT cluster.name AS cluster, job.job_id AS job, job.db_inx AS job_db_inx, job.job_name AS name,
       coalesce((SELECT text FROM name WHERE id = job.account), former.account, association.account) AS account,
       coalesce(former.name, association.user, CAST(job.uid AS TEXT)) AS user,
       (SELECT text FROM name WHERE id = job.partition_name) AS "partition",
       coalesce((SELECT name FROM former_owner
                  WHERE cluster = job.cluster AND is_qos = 1 AND id = job.qos AND job.time_end BETWEEN 1 AND until
                  ORDER BY until LIMIT 1),
                (SELECT name FROM qos WHERE cluster = job.cluster AND id = job.qos)) AS qos,
       job.nodelist, job.began AS time_from, nullif(job.time_end, 0) AS time_to,
       (SELECT sum((gres = 0) * count) FROM holding WHERE holding.job = job.id) AS gpus,
       (SELECT sum((gres = 0) * count) FROM holding WHERE holding.job = job.id)
           * max(coalesce(nullif(job.time_end, 0), cluster.horizon) - job.began, 0) AS gpu_seconds,
       (SELECT sum((gres = 0) * (count - coalesce(total_below, 0))) FROM holding WHERE holding.job = job.id)
           * max(coalesce(nullif(job.time_end, 0), cluster.horizon) - job.began, 0) AS gpu_seconds_min,
       (SELECT sum((gres = 0) * (count + coalesce(total_above, 0))) FROM holding WHERE holding.job = job.id)
           * max(coalesce(nullif(job.time_end, 0), cluster.horizon) - job.began, 0) AS gpu_seconds_max
  FROM cluster
 CROSS JOIN job ON job.cluster = cluster.id
  LEFT JOIN association ON association.cluster = job.cluster AND association.id = job.association
  LEFT JOIN former_owner AS former
    ON former.cluster = job.cluster AND former.is_qos = 0 AND former.id = job.association
   AND former.until = (SELECT min(until) FROM former_owner
                        WHERE cluster = job.cluster AND is_qos = 0 AND id = job.association
                          AND job.time_end BETWEEN 1 AND until)
 WHERE EXISTS (SELECT 1 FROM holding WHERE holding.job = job.id);

-- Each finding with its state and its latest acknowledgement, which lapses when the amount changes or the severity rises.
CREATE VIEW finding_state AS
SELECT number, cluster, finding.id, subject, time_from, time_to, finding.severity, finding.amount, accrues, message,
       first_seen, last_seen, resolved_at, announced,
       ack.time AS acknowledged_at, ack.who AS acknowledged_by, ack.reason, ack.amount AS acknowledged_amount,
       CASE WHEN resolved_at IS NOT NULL THEN 'resolved'
            WHEN (accrues OR ack.amount = finding.amount) AND ack.severity >= finding.severity THEN 'acknowledged'
            ELSE 'open' END AS state
  FROM finding
  LEFT JOIN acknowledgement AS ack
    ON ack.id = (SELECT max(id) FROM acknowledgement WHERE acknowledgement.finding = number);

CREATE VIEW findings AS
SELECT cluster.name AS cluster, number, finding_state.id,
       CASE severity WHEN 0 THEN 'notice' WHEN 1 THEN 'warning' ELSE 'error' END AS severity,
       state, subject, nullif(time_from, 0) AS time_from, nullif(time_to, 0) AS time_to, amount, message,
       first_seen, last_seen, resolved_at, acknowledged_at, acknowledged_by, reason
  FROM finding_state
  JOIN cluster ON cluster.id = finding_state.cluster;

CREATE VIEW internal_column (position, name) AS
VALUES (0, 'allocated'), (1, 'down'), (2, 'planned_down'), (3, 'idle'), (4, 'reported');

-- Each hour that has a balance and is covered, wholly or in part.
CREATE VIEW internal_balanced_hour AS
SELECT cluster.name AS cluster_name, day.time_from AS day, sums.cluster, hour, tres,
       ledger_allocated, ledger_down, ledger_planned_down, ledger_idle, ledger_reported,
       stored_allocated, stored_down, stored_planned_down, stored_idle, stored_reported
  FROM cluster
 CROSS JOIN day ON day.cluster = cluster.id AND day.stale = 0
 CROSS JOIN balance_hour AS sums ON sums.cluster = cluster.id AND hour >= day.time_from AND hour < day.time_to
 WHERE EXISTS (SELECT 1 FROM coverage WHERE cluster = sums.cluster AND time_from < hour + 3600 AND time_to > hour);

CREATE VIEW balance AS
SELECT cluster, time, day, tres, sreport_column, ledger, sreport, explained, sreport - ledger - explained AS unexplained
  FROM (SELECT cluster_name AS cluster, hour AS time, day, (SELECT text FROM name WHERE id = sums.tres) AS tres,
               internal_column.name AS sreport_column,
               CASE position WHEN 0 THEN ledger_allocated WHEN 1 THEN ledger_down WHEN 2 THEN ledger_planned_down
                             WHEN 3 THEN ledger_idle ELSE ledger_reported END AS ledger,
               CASE position WHEN 0 THEN stored_allocated WHEN 1 THEN stored_down WHEN 2 THEN stored_planned_down
                             WHEN 3 THEN stored_idle ELSE stored_reported END AS sreport,
               (SELECT coalesce(sum(CASE position WHEN 0 THEN allocated WHEN 1 THEN down WHEN 2 THEN planned_down
                                                  WHEN 3 THEN idle ELSE reported END), 0)
                  FROM balance_cause
                 WHERE cluster = sums.cluster AND hour = sums.hour AND tres = sums.tres) AS explained
          FROM internal_balanced_hour AS sums
         CROSS JOIN internal_column);

CREATE VIEW differences AS
SELECT cluster, time, day, tres, sreport_column, cause, subject, seconds
  FROM (SELECT cluster_name AS cluster, sums.hour AS time, day, (SELECT text FROM name WHERE id = sums.tres) AS tres,
               internal_column.name AS sreport_column, (SELECT text FROM name WHERE id = cause) AS cause, subject,
               CASE position WHEN 0 THEN allocated WHEN 1 THEN down WHEN 2 THEN planned_down
                             WHEN 3 THEN idle ELSE reported END AS seconds
          FROM internal_balanced_hour AS sums
         CROSS JOIN balance_cause AS item ON item.cluster = sums.cluster AND item.hour = +sums.hour
                                         AND item.tres = sums.tres
         CROSS JOIN internal_column)
 WHERE seconds != 0;
