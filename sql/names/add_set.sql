INSERT INTO tres_set (id, text) VALUES (:id, :text);
