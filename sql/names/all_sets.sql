SELECT id, text FROM tres_set ORDER BY id;
