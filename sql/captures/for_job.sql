-- The captures that may belong to a job row, best first. The caller compares the nodes.
SELECT id, nodelist, sealed
  FROM capture
 WHERE job_id = :job_id AND time_submit = :time_submit AND cluster_name IN (:cluster_name, '')
 ORDER BY sealed DESC, id;
