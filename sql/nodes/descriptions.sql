SELECT node, gres, partitions, since, retired
  FROM node_description JOIN name ON name.id = node
 WHERE cluster = :cluster
 ORDER BY name.text, since;
