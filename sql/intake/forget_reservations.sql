UPDATE reservation SET seen = 0
 WHERE cluster = :cluster AND time_end > :from AND time_start < :to AND seen NOT IN (0, :run);
