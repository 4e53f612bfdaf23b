SELECT time_end, printf('state=%d tres="%s" cluster_nodes="%s"', state, tres_set.text, cluster_nodes)
  FROM event JOIN tres_set ON tres_set.id = tres
 WHERE cluster = :cluster AND node = :node AND time_start = :start;
