SELECT max(db_inx) FROM job WHERE cluster = :cluster;
