SELECT id, text FROM name ORDER BY id;
