DELETE FROM node_period WHERE cluster = :cluster;
