SELECT time_from, time_to, stale FROM day WHERE cluster = :cluster AND stale > 0 ORDER BY time_from;
