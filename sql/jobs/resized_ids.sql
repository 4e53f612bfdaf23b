SELECT job_id FROM job INDEXED BY job_resized WHERE cluster = :cluster AND state = 8192;
