SELECT id, account, user, partition_name, parent, lineage, lft, rgt, deleted
  FROM association
 WHERE cluster = :cluster
 ORDER BY id;
