SELECT node, time_start, time_end, state, tres, cluster_nodes, reason
  FROM (SELECT * FROM event INDEXED BY event_by_end WHERE cluster = :cluster AND time_end = 0
        UNION ALL
        SELECT * FROM event INDEXED BY event_by_end WHERE cluster = :cluster AND time_end >= max(:from, 1))
 WHERE time_start < :to;
