INSERT INTO day (cluster, time_from, time_to, stale) VALUES (:cluster, :from, :to, :stale)
    ON CONFLICT (cluster, time_from) DO UPDATE SET stale = excluded.stale WHERE stale < excluded.stale;
