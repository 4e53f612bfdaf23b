SELECT * FROM closed_job INDEXED BY closed_job_by_reach
 WHERE closing = :closing AND cluster = :cluster AND reach >= :time AND began < :time - 86400
UNION ALL
SELECT * FROM closed_job
 WHERE closing = :closing AND cluster = :cluster AND began >= :time - 86400 AND began < :time AND span_to >= :time;
