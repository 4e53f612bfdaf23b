SELECT db_inx, job, account, user, node, type, gres, seconds
  FROM correction
 WHERE closing = :closing AND cluster = :cluster AND time_from >= :from AND time_from < :to;
