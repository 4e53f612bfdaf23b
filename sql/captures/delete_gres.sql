-- Empties a capture that is being replaced.
DELETE FROM capture_gres WHERE capture = :capture;
