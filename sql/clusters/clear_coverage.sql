DELETE FROM coverage WHERE cluster = :cluster;
