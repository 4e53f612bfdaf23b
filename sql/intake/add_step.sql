-- The values are in the table's order, as ledger/intake_steps.c binds them.
INSERT OR IGNORE INTO step VALUES (?, ?, ?, ?, ?, ?, ?);
