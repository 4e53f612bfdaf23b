-- Rows that are open or newer than the horizon matter with or without GPUs.
SELECT :columns FROM :table
 WHERE job_db_inx BETWEEN :first AND :last AND (:wanted OR time_end = 0 OR mod_time > :horizon)
