-- Associations, the history of the account tree, and QOS.

-- name: associations
SELECT {columns} FROM association WHERE cluster = :cluster ORDER BY id;

-- name: association
SELECT {columns} FROM association WHERE cluster = :cluster AND id = :id;

-- name: parents
SELECT {columns} FROM account_parent WHERE cluster = :cluster ORDER BY account, since;

-- name: latest_parent
SELECT {columns} FROM account_parent WHERE cluster = :cluster AND account = :account ORDER BY since DESC LIMIT 1;

-- name: qos
SELECT {columns} FROM qos WHERE cluster = :cluster;

-- name: find_qos
SELECT {columns} FROM qos WHERE cluster = :cluster AND id = :id;

-- name: former_owners
SELECT {columns} FROM former_owner WHERE cluster = :cluster ORDER BY until;

-- name: add_former_owner
INSERT OR IGNORE INTO former_owner (cluster, is_qos, id, until, name, account)
VALUES (:cluster, :is_qos, :id, :until, :name, :account);
