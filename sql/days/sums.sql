SELECT day, node, gres, type, seconds, seconds_min, seconds_max, gpu_share_seconds, unknown_share_seconds
  FROM node_day
 WHERE cluster = :cluster AND day >= :from AND day < :to
 ORDER BY day;
