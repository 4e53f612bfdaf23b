INSERT OR REPLACE INTO suspension (job, time_start, time_end) VALUES (:job, :start, :end);
