SELECT time_end FROM event WHERE cluster = :cluster AND time_end > 0 AND node <> 0 ORDER BY time_end LIMIT 1;
