INSERT OR REPLACE INTO qos (cluster, id, name) VALUES (:cluster, :id, :name);
