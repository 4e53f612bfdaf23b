-- Records that a finding was seen.
INSERT INTO finding (cluster, id, subject, time_from, time_to, severity, amount, accrues, message,
                     first_seen, last_seen, announced)
VALUES (:cluster, :id, :subject, :from, :to, :severity, :amount, :accrues, :message, :now, :now, 0)
    ON CONFLICT (cluster, id, subject, time_from) DO UPDATE
   SET announced = announced AND resolved_at IS NULL AND severity >= :severity AND (:accrues OR amount = :amount),
       time_to = :to, severity = :severity, amount = :amount, accrues = :accrues, message = :message,
       last_seen = :now, resolved_at = NULL;
