-- Adds a capture, or replaces the one with this id.
INSERT OR REPLACE INTO capture (id, job_id, time_submit, nodelist, cluster_name, sealed, captured_at)
VALUES (:capture, :job_id, :time_submit, :nodelist, :cluster_name, :sealed, :captured_at);
