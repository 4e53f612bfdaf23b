SELECT time_start, time_end FROM suspension WHERE job = :job ORDER BY time_start;
