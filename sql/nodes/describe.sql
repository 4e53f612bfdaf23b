INSERT OR REPLACE INTO node_description (cluster, node, since, gres, partitions, retired)
VALUES (:cluster, :node, :since, :gres, :partitions, :retired);
