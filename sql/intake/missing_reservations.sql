SELECT name, time_start, time_end
  FROM reservation
 WHERE cluster = :cluster AND time_end > :from AND time_start < :to AND seen NOT IN (0, :run);
