SELECT db_inx FROM open_key WHERE cluster = :cluster
UNION
SELECT db_inx FROM job INDEXED BY job_by_reach WHERE cluster = :cluster AND reach >= :open
UNION
-- Slurm files the steps of a resized job under its earlier rows.
SELECT db_inx FROM job INDEXED BY job_resized
 WHERE cluster = :cluster AND state = 8192
   AND job_id IN (SELECT job_id FROM job INDEXED BY job_by_reach WHERE cluster = :cluster AND reach >= :open)
UNION
-- A sample, which shows whether this is still the same database.
SELECT * FROM (SELECT db_inx FROM job WHERE cluster = :cluster ORDER BY began DESC LIMIT 20);
