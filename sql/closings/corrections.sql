SELECT db_inx, job, account, user, node, type, gres, sum(seconds), closing, found_at, cluster.name,
       max(min(time_from), :from), min(max(time_to), :to)
  FROM correction JOIN cluster ON cluster.id = correction.cluster
 WHERE time_from < :to AND time_to > :from
 GROUP BY found_at, closing, cluster.name, db_inx, job, account, user, node, type, gres
HAVING sum(seconds) != 0
 ORDER BY found_at, min(time_from), cluster.name, db_inx, node, type, gres, account, user;
