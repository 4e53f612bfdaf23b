SELECT id, time_from, time_to, label, closed_at, reason, version, terms, previous_digest, digest
  FROM closing
 WHERE time_from < :to AND time_to > :from
 ORDER BY time_from;
