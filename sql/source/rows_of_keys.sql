SELECT :columns FROM :table WHERE job_db_inx IN (:keys) ORDER BY job_db_inx
