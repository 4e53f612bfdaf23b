SELECT * FROM closed_job WHERE closing = :closing AND cluster = :cluster AND began >= :from AND began < :to;
