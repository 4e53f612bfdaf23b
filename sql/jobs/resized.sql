SELECT id, db_inx, time_submit FROM job INDEXED BY job_resized
 WHERE cluster = :cluster AND job_id = :id AND time_end = :time AND state = 8192 AND time_submit < :time;
