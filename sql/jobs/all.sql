SELECT * FROM job NOT INDEXED WHERE cluster = :cluster;
