SELECT node, tres, count, first_seen
  FROM node_sighting JOIN name AS node_name ON node_name.id = node JOIN name AS tres_name ON tres_name.id = tres
 WHERE cluster = :cluster
 ORDER BY node_name.text, tres_name.text;
