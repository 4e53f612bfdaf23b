SELECT :columns FROM :table WHERE time_end > 0 ORDER BY time_end LIMIT 100
