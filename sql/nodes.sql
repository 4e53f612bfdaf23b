-- What is known about the nodes, and the history of their GPUs that is worked out from it.

-- name: readings
SELECT {columns} FROM inventory_reading WHERE cluster = :cluster ORDER BY number;

-- name: last_reading
SELECT {columns} FROM inventory_reading WHERE cluster = :cluster ORDER BY number DESC LIMIT 1;

-- name: descriptions
SELECT {columns}
  FROM node_description JOIN name ON name.id = node
 WHERE cluster = :cluster
 ORDER BY name.text, reading, time_from, time_to;

-- name: observed
SELECT {columns}
  FROM observed_capacity JOIN name AS node_name ON node_name.id = node JOIN name AS tres_name ON tres_name.id = tres
 WHERE cluster = :cluster
 ORDER BY node_name.text, tres_name.text;

-- name: observe
INSERT INTO observed_capacity (cluster, node, tres, count, first_seen, most_seen)
VALUES (:cluster, :node, :tres, :count, :time, :time)
    ON CONFLICT (cluster, node, tres) DO UPDATE
   SET count = max(count, excluded.count), first_seen = min(first_seen, excluded.first_seen),
       most_seen = CASE WHEN count < excluded.count THEN excluded.most_seen ELSE most_seen END
 WHERE count < excluded.count OR first_seen > excluded.first_seen;

-- name: clear_observed
DELETE FROM observed_capacity WHERE cluster = :cluster;

-- name: single_node_jobs
SELECT nodelist, tres, min(began) AS began FROM job WHERE cluster = :cluster AND node_count <= 1 GROUP BY nodelist, tres;

-- name: single_node_jobs_at
SELECT nodelist, tres, began
  FROM job
 WHERE cluster = :cluster AND began = :time AND nodelist = :node AND node_count <= 1;

-- name: periods
SELECT {columns} FROM node_period WHERE cluster = :cluster;

-- name: clear_periods
DELETE FROM node_period WHERE cluster = :cluster;

-- name: add_capacity
INSERT OR REPLACE INTO node_capacity (cluster, node, time_from, gres, type, count)
VALUES (:cluster, :node, :time, :gres, :type, :count);

-- name: clear_capacity
DELETE FROM node_capacity WHERE cluster = :cluster;
