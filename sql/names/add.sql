INSERT INTO name (id, text) VALUES (:id, :text);
