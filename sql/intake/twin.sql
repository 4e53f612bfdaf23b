-- Since 24.11 a start record can give an existing row a new job_db_inx.
SELECT id FROM job
 WHERE cluster = :cluster AND began >= :submit AND job_id = :id AND time_submit = :submit AND id > :job
 LIMIT 1;
