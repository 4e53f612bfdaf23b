INSERT OR REPLACE INTO slurm_usage (cluster, grain, time_start, tres, creation_time, mod_time, count, allocated, down,
                                    planned_down, idle, planned, overcommitted, deleted, release, seen)
VALUES (:cluster, :grain, :start, :tres, :created, :modified, :count, :allocated, :down, :planned_down, :idle,
        :planned, :overcommitted, :deleted, :release, :run);
