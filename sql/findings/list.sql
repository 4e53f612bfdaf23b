-- Findings, the gravest first. A NULL parameter matches all. :states has a bit each for open, acknowledged, resolved.
SELECT number, cluster.name, finding.id, subject, time_from, time_to, severity, amount, accrues, message,
       first_seen, last_seen, resolved_at, announced,
       CASE state WHEN 'open' THEN 1 WHEN 'acknowledged' THEN 2 ELSE 4 END AS state_bit,
       acknowledged_at, acknowledged_by, reason, acknowledged_amount
  FROM finding_state AS finding
  JOIN cluster ON cluster.id = finding.cluster
 WHERE state_bit & :states AND severity >= :severity
   AND (:name IS NULL OR cluster.name = :name)
   AND (:id IS NULL OR finding.id = :id)
   AND (:number IS NULL OR number = :number)
   AND (:to IS NULL OR time_to = 0 OR (time_from < :to AND max(time_to, time_from + 1) > :from))
 ORDER BY severity DESC, cluster.name, time_from, finding.id, subject;
