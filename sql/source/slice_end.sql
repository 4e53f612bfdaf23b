SELECT job_db_inx FROM :table WHERE job_db_inx >= :first ORDER BY job_db_inx LIMIT 1 OFFSET :offset
