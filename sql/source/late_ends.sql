-- mod_time has no index. Keys that arrive out of order, as they can since 24.11, are among the newest.
SELECT min(time_end)
  FROM (SELECT time_end, mod_time FROM :table WHERE job_db_inx <= :key ORDER BY job_db_inx DESC LIMIT 1000) AS newest
 WHERE mod_time >= :since AND time_end > 0
