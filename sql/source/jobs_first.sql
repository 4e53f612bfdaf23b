SELECT :columns FROM :table ORDER BY job_db_inx LIMIT 1000
