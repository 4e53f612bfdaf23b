-- The hours that start in [:from, :to).
SELECT hour, tres, allocated_min, allocated_max,
       ledger_allocated, ledger_down, ledger_planned_down, ledger_idle, ledger_reported,
       stored_allocated, stored_down, stored_planned_down, stored_idle, stored_reported
  FROM balance_hour
 WHERE cluster = :cluster AND hour >= :from AND hour < :to
 ORDER BY hour, tres;
