INSERT OR REPLACE INTO day (cluster, time_from, time_to, stale, differs_from_replay, ends_with_purged_jobs)
VALUES (:cluster, :from, :to, 0, :differs, :ends_with_purged_jobs);
