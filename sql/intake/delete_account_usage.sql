DELETE FROM slurm_account_usage
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to AND mod_time >= :modified
   AND seen != :run;
