-- The file itself: its format, its settings, and the tables of names.
-- In every file of this folder, {columns} stands for the columns of the RowLayout that the caller passes.

-- name: identify
SELECT application_id, user_version AS format, (SELECT count(*) FROM sqlite_master) AS objects
  FROM pragma_application_id, pragma_user_version;

-- name: prepare_to_write
-- The write-ahead log lets reports read during a run. A full sync makes a commit survive a power cut.
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 0;
PRAGMA cache_size = -32768;

-- name: views_and_triggers
-- Views come first, since a trigger can be on one. Such a trigger also goes when its view does.
SELECT name, printf('DROP %s IF EXISTS "%w"', type, name) AS drop_sql, sql AS create_sql FROM sqlite_master
 WHERE type IN ('view', 'trigger') ORDER BY type DESC;

-- name: has_object
SELECT 1 FROM sqlite_master WHERE name = :name;

-- name: timezone
-- This is also asked of a ledger that has not been upgraded, so it must work in every format.
SELECT value FROM setting WHERE key = 'timezone';

-- name: set_timezone
INSERT OR REPLACE INTO setting (key, value) VALUES ('timezone', :zone);

-- name: pseudonym_key
SELECT value FROM setting WHERE key = 'pseudonym_key';

-- name: drop_pseudonym_key
DELETE FROM setting WHERE key = 'pseudonym_key';

-- name: names
SELECT id, text FROM name ORDER BY id;

-- name: add_name
INSERT INTO name (id, text) VALUES (:id, :text);

-- name: tres_sets
SELECT id, text FROM tres_set ORDER BY id;

-- name: add_tres_set
INSERT INTO tres_set (id, text) VALUES (:id, :text);

-- name: faults
-- One line for each fault in the file, or in how its tables refer to each other.
SELECT integrity_check AS fault FROM pragma_integrity_check WHERE integrity_check != 'ok'
UNION ALL
SELECT 'holdings belong to job row ' || job || ', which is missing'
  FROM (SELECT DISTINCT job FROM holding) WHERE job NOT IN (SELECT id FROM job)
UNION ALL
SELECT 'steps belong to job row ' || job || ', which is missing'
  FROM step_list WHERE job NOT IN (SELECT id FROM job)
UNION ALL
SELECT 'closed jobs belong to close ' || closing || ', which is missing'
  FROM (SELECT DISTINCT closing FROM closed_job) WHERE closing NOT IN (SELECT id FROM closing)
UNION ALL
SELECT 'the dates of the correction to job ' || job || ' are not as a run wrote them'
  FROM correction WHERE checksum IS NOT (found_at + time_from + time_to) % 65521
LIMIT 20;

-- name: column_position
SELECT cid FROM pragma_table_info(:table) WHERE name = :column;
