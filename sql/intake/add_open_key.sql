INSERT OR IGNORE INTO open_key (cluster, db_inx) VALUES (:cluster, :key);
