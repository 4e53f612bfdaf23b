SELECT node, time_from, time_to, gres, partitions, origin FROM node_period WHERE cluster = :cluster;
