SELECT ends_with_purged_jobs FROM day WHERE cluster = :cluster AND time_from < :day ORDER BY time_from DESC LIMIT 1;
