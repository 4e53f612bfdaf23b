SELECT :columns FROM :table WHERE job_db_inx BETWEEN :first AND :last ORDER BY job_db_inx
