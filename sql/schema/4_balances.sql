-- The reconciliation, hour by hour. It is derived. For every hour, TRES and column,
--     stored - ledger = sum of causes + unexplained
-- Amounts are seconds of the TRES.

CREATE TABLE balance_hour (
    cluster             INTEGER NOT NULL,
    hour                INTEGER NOT NULL,  -- its start
    tres                INTEGER NOT NULL,  -- name
    ledger_allocated    INTEGER NOT NULL,
    ledger_down         INTEGER NOT NULL,
    ledger_planned_down INTEGER NOT NULL,
    ledger_idle         INTEGER NOT NULL,
    ledger_reported     INTEGER NOT NULL,
    -- What slurmdbd's hour table holds:
    stored_allocated    INTEGER NOT NULL,
    stored_down         INTEGER NOT NULL,
    stored_planned_down INTEGER NOT NULL,
    stored_idle         INTEGER NOT NULL,
    stored_reported     INTEGER NOT NULL,
    -- Proved bounds of ledger_allocated, which for a type can be an estimate:
    allocated_min       INTEGER NOT NULL,
    allocated_max       INTEGER NOT NULL,
    PRIMARY KEY (cluster, hour, tres)
) WITHOUT ROWID;

-- One row holds what a job, reservation or event does to all five columns.
CREATE TABLE balance_cause (
    cluster      INTEGER NOT NULL,
    hour         INTEGER NOT NULL,
    tres         INTEGER NOT NULL,  -- name
    cause        INTEGER NOT NULL,  -- name, such as held-job
    subject      TEXT NOT NULL,     -- job 17, reservation course, node a02; '' for the rest when there are many
    allocated    INTEGER NOT NULL,
    down         INTEGER NOT NULL,
    planned_down INTEGER NOT NULL,
    idle         INTEGER NOT NULL,
    reported     INTEGER NOT NULL,
    PRIMARY KEY (cluster, hour, tres, cause, subject)
) WITHOUT ROWID;
