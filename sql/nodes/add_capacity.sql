INSERT OR REPLACE INTO node_capacity (cluster, node, time_from, gres, type, count)
VALUES (:cluster, :node, :time, :gres, :type, :count);
