-- What `scontrol -d show job` showed.

-- name: any
SELECT EXISTS (SELECT 1 FROM capture);

-- name: by_key
SELECT id, sealed FROM capture
 WHERE job_id = :job_id AND time_submit = :submit AND nodelist = :nodelist AND cluster_name = :cluster_name;

-- name: for_job
-- The captures that may belong to a job row, best first. The caller compares the nodes.
SELECT id, nodelist, sealed FROM capture
 WHERE job_id = :job_id AND time_submit = :submit AND cluster_name IN (:cluster_name, '')
 ORDER BY sealed DESC, id;

-- name: has_job
SELECT 1 FROM job
 WHERE cluster = :cluster AND began IN (:began, :other_began) AND job_id = :job_id
   AND time_submit IN (:submit, :other_submit);

-- name: next_id
SELECT coalesce(max(id), 0) + 1 FROM capture;

-- name: put
INSERT OR REPLACE INTO capture (id, job_id, time_submit, nodelist, cluster_name, sealed, captured_at)
VALUES (:capture, :job_id, :submit, :nodelist, :cluster_name, :sealed, :now);

-- name: gres
SELECT {columns} FROM capture_gres WHERE capture = :capture ORDER BY position;

-- name: delete_gres
DELETE FROM capture_gres WHERE capture = :capture;
