INSERT INTO run_cluster (run, cluster, horizon, jobs_read, jobs_added, jobs_updated, steps_read, events_read,
                         usage_read)
VALUES (:run, :cluster, :horizon, :jobs_read, :jobs_added, :jobs_updated, :steps_read, :events_read, :usage_read);
