-- Clears the causes of the hours that start in [:from, :to).
DELETE FROM balance_cause WHERE cluster = :cluster AND hour >= :from AND hour < :to;
