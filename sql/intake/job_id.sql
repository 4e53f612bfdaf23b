SELECT id FROM job WHERE cluster = :cluster AND db_inx = :key;
