SELECT (SELECT min(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = 0),
       (SELECT max(time_start) FROM slurm_usage WHERE cluster = :cluster AND grain = 0);
