SELECT DISTINCT scope, day FROM finding_origin WHERE cluster = :cluster AND day != 0;
