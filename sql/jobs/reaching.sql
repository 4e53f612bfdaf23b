-- The jobs that began before :time and may still bear on it.
SELECT * FROM job INDEXED BY job_by_reach WHERE cluster = :cluster AND reach >= :time AND began < :time - 86400
UNION ALL
SELECT * FROM job WHERE cluster = :cluster AND began >= :time - 86400 AND began < :time
   AND (reach IS NOT NULL OR max(time_end, mod_time) >= :time);
