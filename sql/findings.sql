-- Findings, the checks that report them, and their acknowledgements.

-- name: list
-- A filter that is NULL or 0 matches all. :states has a bit each for open, acknowledged and resolved.
SELECT number, cluster.name AS cluster_name, finding.id, subject, time_from, time_to, severity, amount, accrues, message,
       first_seen, last_seen, resolved_at, NOT announced AS unannounced,
       CASE state WHEN 'open' THEN 1 WHEN 'acknowledged' THEN 2 ELSE 4 END AS state_bit,
       acknowledged_at, acknowledged_by, reason, acknowledged_amount
  FROM finding_state AS finding
  JOIN cluster ON cluster.id = finding.cluster
 WHERE state_bit & :states AND severity >= :severity
   AND (:name IS NULL OR cluster.name = :name)
   AND (:id IS NULL OR finding.id = :id)
   AND :number IN (0, number)
   AND (:to = 0 OR time_to = 0 OR (time_from < :to AND max(time_to, time_from + 1) > :from))
 ORDER BY severity DESC, cluster.name, time_from, finding.id, subject;

-- name: put
-- A finding is news again if it had been resolved, has become graver, or has another amount. A cause never is, so that
-- the ledger remembers which kinds it has announced.
INSERT INTO finding (cluster, id, subject, time_from, time_to, severity, amount, accrues, message,
                     first_seen, last_seen, announced)
VALUES (:cluster, :id, :subject, :from, :to, :severity, :amount, :accrues, :message, :now, :now, 0)
    ON CONFLICT (cluster, id, subject, time_from) DO UPDATE
   SET announced = announced AND (:is_cause OR (resolved_at IS NULL AND severity >= :severity
                                                AND (:accrues OR :recurs_daily OR amount = :amount))),
       time_to = :to, severity = :severity, amount = :amount, accrues = :accrues, message = :message,
       last_seen = :now, resolved_at = NULL;

-- name: number
SELECT number FROM finding WHERE cluster = :cluster AND id = :id AND subject = :subject AND time_from = :from;

-- name: set_severity
UPDATE finding SET announced = announced AND severity >= :severity, severity = :severity
 WHERE number = :number AND severity <> :severity;

-- name: touch
UPDATE finding SET last_seen = :now WHERE resolved_at IS NULL AND last_seen < :now;

-- name: drop_passing
DELETE FROM finding
 WHERE number > :after AND resolved_at IS NOT NULL AND number NOT IN (SELECT finding FROM finding_origin);

-- name: last_number
SELECT max(number) FROM finding;

-- name: announce
UPDATE finding SET announced = 1 WHERE number = :number;

-- name: announced_of_kind
SELECT 1 FROM finding WHERE cluster = (SELECT id FROM cluster WHERE name = :name) AND id = :id AND announced LIMIT 1;

-- name: announced_of_subject
SELECT 1 FROM finding
 WHERE cluster = (SELECT id FROM cluster WHERE name = :name) AND id = :id AND subject = :subject AND announced
   AND resolved_at IS NULL AND severity >= :severity
 LIMIT 1;

-- name: resolve
UPDATE finding SET resolved_at = :now
 WHERE cluster = :cluster AND id = :id AND subject = :subject AND resolved_at IS NULL;

-- name: resolve_if_unreported
UPDATE finding SET resolved_at = :now
 WHERE number = :number AND resolved_at IS NULL AND NOT EXISTS (SELECT 1 FROM finding_origin WHERE finding = :number);

-- name: origins
SELECT finding FROM finding_origin WHERE cluster = :cluster AND scope = :scope AND day = :day;

-- name: daily_origins
SELECT DISTINCT finding FROM finding_origin WHERE day != 0;

-- name: add_origin
INSERT OR IGNORE INTO finding_origin (cluster, scope, day, finding) VALUES (:cluster, :scope, :day, :number);

-- name: clear_origins
DELETE FROM finding_origin WHERE cluster = :cluster AND scope = :scope AND day = :day;

-- name: clear_daily_origins
DELETE FROM finding_origin WHERE day != 0;

-- name: clear_origins_of_subject
DELETE FROM finding_origin
 WHERE finding IN (SELECT number FROM finding WHERE cluster = :cluster AND id = :id AND subject = :subject);

-- name: acknowledge
INSERT INTO acknowledgement (finding, time, who, reason, amount, severity)
SELECT number, :now, :who, :reason, amount, severity FROM finding WHERE number = :number;

-- name: acknowledgements
SELECT {columns} FROM acknowledgement WHERE finding = :number ORDER BY id;
