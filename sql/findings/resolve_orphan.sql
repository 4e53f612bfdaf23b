-- Resolves a finding if no check reports it.
UPDATE finding SET resolved_at = :now
 WHERE number = :number AND resolved_at IS NULL AND NOT EXISTS (SELECT 1 FROM finding_origin WHERE finding = :number);
