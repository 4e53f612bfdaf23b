-- Clears the hours that start in [:from, :to).
DELETE FROM balance_hour WHERE cluster = :cluster AND hour >= :from AND hour < :to;
