-- An open event that has left the source is known to have lasted only until the run before.
UPDATE event SET seen = 0, time_end = CASE time_end WHEN 0 THEN max(time_start, :horizon) ELSE time_end END
 WHERE cluster = :cluster AND (time_end = 0 OR time_end > :from) AND time_start < :to AND seen NOT IN (0, :run);
