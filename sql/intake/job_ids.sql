SELECT db_inx, id FROM job WHERE cluster = :cluster AND db_inx >= :key ORDER BY db_inx LIMIT 500;
