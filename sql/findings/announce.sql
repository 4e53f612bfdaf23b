-- Records that the news has been printed.
UPDATE finding SET announced = 1 WHERE resolved_at IS NULL AND NOT announced;
