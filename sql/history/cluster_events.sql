SELECT node, time_start, time_end, state, tres, cluster_nodes, reason
  FROM event
 WHERE cluster = :cluster AND node = 0
 ORDER BY time_start;
