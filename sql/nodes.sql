-- What is known about the nodes, and the history of their GPUs that is worked out from it.

-- name: descriptions
SELECT {columns} FROM node_description JOIN name ON name.id = node WHERE cluster = :cluster ORDER BY name.text, since;

-- name: observed
SELECT {columns}
  FROM observed_capacity JOIN name AS node_name ON node_name.id = node JOIN name AS tres_name ON tres_name.id = tres
 WHERE cluster = :cluster
 ORDER BY node_name.text, tres_name.text;

-- name: observe
INSERT INTO observed_capacity (cluster, node, tres, count, first_seen) VALUES (:cluster, :node, :tres, :count, :time)
    ON CONFLICT (cluster, node, tres) DO UPDATE
   SET count = max(count, excluded.count), first_seen = min(first_seen, excluded.first_seen)
 WHERE count < excluded.count OR first_seen > excluded.first_seen;

-- name: periods
SELECT {columns} FROM node_period WHERE cluster = :cluster;

-- name: clear_periods
DELETE FROM node_period WHERE cluster = :cluster;

-- name: add_capacity
INSERT OR REPLACE INTO node_capacity (cluster, node, time_from, gres, type, count)
VALUES (:cluster, :node, :time, :gres, :type, :count);

-- name: clear_capacity
DELETE FROM node_capacity WHERE cluster = :cluster;
