-- The values are in the table's order, as ledger/intake_usage.c binds them.
INSERT OR REPLACE INTO slurm_account_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?);
