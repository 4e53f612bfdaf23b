SELECT node, type, sum(gpu_seconds), sum(gpu_seconds_min), sum(gpu_seconds_max),
       nullif(sum(shard_seconds), 0), nullif(sum(mps_seconds), 0)
  FROM usage_daily
 WHERE cluster = :name AND time >= :from AND time < :to
 GROUP BY node, type
 ORDER BY node, type;
