SELECT id FROM job WHERE cluster = :cluster AND began >= :from AND began < :to;
