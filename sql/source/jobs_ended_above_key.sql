-- Less the rows of jobs_ended_in_window. The cast keeps the server on the primary key.
SELECT :columns FROM :table
 WHERE job_db_inx > :above AND CAST(time_end AS UNSIGNED) > 0 AND (time_end < :from OR time_start >= :to) AND :wanted
