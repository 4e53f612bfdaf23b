SELECT (SELECT max(id) FROM job), (SELECT max(db_inx) FROM job WHERE cluster = :cluster);
