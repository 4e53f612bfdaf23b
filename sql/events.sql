-- Events and reservations. A row whose `seen` is above 0 and is not :run was not delivered by this run.

-- name: touching
SELECT {columns} FROM event INDEXED BY event_by_end WHERE cluster = :cluster AND time_end = 0 AND time_start < :to
UNION ALL
SELECT {columns} FROM event INDEXED BY event_by_end
 WHERE cluster = :cluster AND time_end >= max(:from, 1) AND time_start < :to
UNION ALL
SELECT {columns} FROM event INDEXED BY event_ended_late
 WHERE cluster = :cluster AND open_until >= :from AND time_end < :from AND node <> 0;

-- name: of_cluster
SELECT {columns} FROM event WHERE cluster = :cluster AND node = 0 ORDER BY time_start;

-- name: by_start
SELECT {columns} FROM event WHERE cluster = :cluster AND node = :node AND time_start = :start AND seen >= 0;

-- name: oldest_end
SELECT time_end FROM event WHERE cluster = :cluster AND time_end > 0 AND node <> 0 ORDER BY time_end LIMIT 1;

-- name: first_power_downs
-- 4096 is the flag POWERED_DOWN. With min(), SQLite takes the other columns from the row that has the minimum.
SELECT {columns}, min(time_start) FROM event WHERE cluster = :cluster AND node <> 0 AND state & 4096 GROUP BY node;

-- name: first_to_end_in_source
SELECT time_start, time_end FROM event INDEXED BY event_by_end
 WHERE cluster = :cluster AND time_end > 0 AND seen > 0 ORDER BY time_end, time_start LIMIT 1;

-- name: first_reservation_to_end_in_source
SELECT time_start, time_end FROM reservation INDEXED BY reservation_by_end
 WHERE cluster = :cluster AND seen > 0 ORDER BY time_end, time_start LIMIT 1;

-- name: unseen
SELECT {columns} FROM event
 WHERE cluster = :cluster AND (time_end = 0 OR time_end > :from) AND time_start < :to AND seen > 0 AND seen != :run;

-- name: reservations
SELECT {columns} FROM reservation INDEXED BY reservation_by_end
 WHERE cluster = :cluster AND time_end >= :from AND time_start < :to
 ORDER BY time_start, id;

-- name: reservation_by_start
SELECT {columns} FROM reservation WHERE cluster = :cluster AND id = :id AND time_start = :start;

-- name: unseen_reservations
SELECT {columns} FROM reservation
 WHERE cluster = :cluster AND time_end > :from AND time_start < :to AND seen > 0 AND seen != :run;

-- name: delete_reservations_from
DELETE FROM reservation WHERE cluster = :cluster AND time_end >= :time AND time_start >= :time;
