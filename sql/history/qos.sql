SELECT id, name FROM qos WHERE cluster = :cluster;
