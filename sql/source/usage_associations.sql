-- Skips through the primary key, one look-up for each association.
SELECT id FROM :table GROUP BY id
