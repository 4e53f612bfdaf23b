INSERT INTO run (started_at, version, source, config_digest, time_from, time_to)
VALUES (:now, :version, :source, :config_digest, :from, :to);
