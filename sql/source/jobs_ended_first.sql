SELECT :columns FROM :table WHERE time_end > 0 AND time_end > greatest(time_start, time_submit)
 ORDER BY time_end LIMIT 100
