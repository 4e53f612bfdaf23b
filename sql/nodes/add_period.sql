INSERT INTO node_period (cluster, node, time_from, time_to, gres, partitions, origin)
VALUES (:cluster, :node, :from, :to, :gres, :partitions, :origin);
