SELECT node, type, sum(gpu_seconds)
  FROM capacity_daily
 WHERE cluster = :name AND time >= :from AND time < :to
 GROUP BY node, type
 ORDER BY node, type;
