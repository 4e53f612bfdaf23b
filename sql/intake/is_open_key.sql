SELECT 1 FROM open_key WHERE cluster = :cluster AND db_inx = :key;
