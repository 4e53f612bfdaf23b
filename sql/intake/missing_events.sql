SELECT node, time_start, time_end
  FROM event
 WHERE cluster = :cluster AND (time_end = 0 OR time_end > :from) AND time_start < :to AND seen NOT IN (0, :run);
