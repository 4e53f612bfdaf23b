SELECT min(job_db_inx), max(job_db_inx) FROM :table
