-- A severity without findings is 0, not absent.
SELECT column1, (SELECT count(*) FROM findings
                  WHERE cluster = :name AND resolved_at IS NULL AND state = 'open' AND severity = column1)
  FROM (VALUES ('notice'), ('warning'), ('error'));
