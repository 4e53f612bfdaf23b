UPDATE day SET stale = 0 WHERE cluster = :cluster AND time_from = :from AND time_to = :to;
