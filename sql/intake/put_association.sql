INSERT OR REPLACE INTO association (cluster, id, account, user, partition_name, parent, lineage, lft, rgt, deleted)
VALUES (:cluster, :id, :account, :user, :partition, :parent, :lineage, :left, :right, :deleted);
