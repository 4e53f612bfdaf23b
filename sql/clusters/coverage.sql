SELECT time_from, time_to FROM coverage WHERE cluster = :cluster ORDER BY time_from;
