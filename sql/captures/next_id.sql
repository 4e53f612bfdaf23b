-- The id for a new capture.
SELECT coalesce(max(id), 0) + 1 FROM capture;
