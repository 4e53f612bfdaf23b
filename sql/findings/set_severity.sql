-- Changes a finding's severity. A rise is news.
UPDATE finding SET announced = announced AND severity >= :severity, severity = :severity
 WHERE number = :number AND severity <> :severity;
