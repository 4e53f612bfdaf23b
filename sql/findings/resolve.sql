-- Resolves the findings of one kind about one subject.
UPDATE finding SET resolved_at = :now
 WHERE cluster = :cluster AND id = :id AND subject = :subject AND resolved_at IS NULL;
