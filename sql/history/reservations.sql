SELECT id, time_start, time_end, time_force, flags, tres, name, nodelist, associations
  FROM reservation INDEXED BY reservation_by_end
 WHERE cluster = :cluster AND time_end >= :from AND time_start < :to
 ORDER BY time_start, id;
