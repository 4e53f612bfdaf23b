SELECT time_start, tres, creation_time, mod_time, count, allocated, down, planned_down, idle, planned, overcommitted,
       deleted, release
  FROM slurm_usage JOIN name ON name.id = tres
 WHERE cluster = :cluster AND grain = :grain AND time_start >= :from AND time_start < :to
 ORDER BY time_start, name.text;
