UPDATE day SET stale = 2
 WHERE cluster = :cluster AND time_from > :from - 90000 AND time_from < :to AND time_to > :from
   AND differs_from_replay AND stale < 2;
