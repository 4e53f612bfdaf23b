SELECT step_list.*, job_id FROM step_list CROSS JOIN job ON job.id = step_list.job WHERE cluster = :cluster;
