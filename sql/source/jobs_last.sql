SELECT :columns FROM :table ORDER BY job_db_inx DESC LIMIT 1000
