DELETE FROM node_day WHERE cluster = :cluster AND day = :day;
