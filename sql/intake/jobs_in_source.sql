-- The rows that a read of [:from, :to) should have delivered.
SELECT id FROM job INDEXED BY job_by_reach
 WHERE cluster = :cluster AND reach >= :from AND began < min(:from - 86400, :to)
UNION ALL
SELECT id FROM job WHERE cluster = :cluster AND began >= :from - 86400 AND began < :to;
