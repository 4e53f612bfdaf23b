DELETE FROM open_key WHERE cluster = :cluster;
