-- What one capture showed.
SELECT node, type, indexes, gres, count
  FROM capture_gres
 WHERE capture = :capture
 ORDER BY position;
