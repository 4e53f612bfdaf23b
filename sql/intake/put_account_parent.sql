INSERT OR REPLACE INTO account_parent (cluster, account, since, parent) VALUES (:cluster, :account, :since, :parent);
