-- The causes of the hours that start in [:from, :to).
SELECT hour, tres, cause, subject, allocated, down, planned_down, idle, reported
  FROM balance_cause
 WHERE cluster = :cluster AND hour >= :from AND hour < :to
 ORDER BY hour, tres, cause, subject;
