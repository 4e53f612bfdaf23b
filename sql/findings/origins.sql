-- What one check reported last time.
SELECT finding FROM finding_origin WHERE cluster = :cluster AND scope = :scope AND day = :day;
