SELECT time_start, association, tres, mod_time, allocated
  FROM slurm_account_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to
 ORDER BY time_start, association;
