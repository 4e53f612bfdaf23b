SELECT coalesce(sum(seconds), 0), :to - :from FROM coverage_daily WHERE cluster = :name AND time >= :from AND time < :to;
