-- Records that every unresolved finding still holds.
UPDATE finding SET last_seen = :now WHERE resolved_at IS NULL AND last_seen < :now;
