DELETE FROM node_capacity WHERE cluster = :cluster;
