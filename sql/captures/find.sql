-- The capture with exactly this key.
SELECT id, sealed
  FROM capture
 WHERE job_id = :job_id AND time_submit = :time_submit AND nodelist = :nodelist AND cluster_name = :cluster_name;
