-- Only the columns on which the user has some privilege appear.
SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = DATABASE()
