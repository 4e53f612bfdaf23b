-- mod_time has no index. The newest one is nearly always on one of these rows, or on an open one.
SELECT :columns FROM :table WHERE time_end > 0 ORDER BY time_end DESC LIMIT 1000
