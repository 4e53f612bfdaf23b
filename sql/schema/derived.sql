-- Derived tables: worked out from the facts. `gpuledger verify` works them out again.

-- What a job row held of one GRES and type on one node. A job's counts add up to its total of each GRES, or to
-- less if its row has the total of a larger size.
CREATE TABLE holding (
    job       INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    gres      INTEGER NOT NULL,  -- 0 gpu, 1 shard, 2 mps
    node      INTEGER NOT NULL,  -- name; 0 if the job's node list cannot be read
    type      INTEGER NOT NULL,  -- name; 0 if untyped or unknown
    basis     INTEGER NOT NULL,  -- 0 single-node, 1 captured, 2 deduced, 3 estimated
    evidence  INTEGER NOT NULL,  -- bits; `gpuledger explain` puts them in words
    count     INTEGER NOT NULL,  -- the best count
    -- Proved bounds, NULL where equal to `count`: of this node and type, of the whole node, and of the whole type.
    count_min INTEGER,
    count_max INTEGER,
    node_min  INTEGER,
    node_max  INTEGER,
    type_min  INTEGER,
    type_max  INTEGER,
    gpu_share REAL,              -- one shard's or MPS unit's share of a GPU; NULL for GPUs or if unknown
    indexes   TEXT,              -- Slurm's device indexes, from a capture
    -- Added up over the job's holdings of a GRES: how far its true total may lie below and above their counts.
    total_below INTEGER,
    total_above INTEGER,
    is_measured INTEGER,         -- 1 if jobstats recorded how busy these GPUs were, else NULL
    busy_gpus   REAL,            -- `count` times their mean utilisation; NULL for 0
    PRIMARY KEY (job, position)
) WITHOUT ROWID;

-- The GPUs of each node over time, from the inventory, events and single-node jobs.
CREATE TABLE node_period (
    cluster        INTEGER NOT NULL,
    node           INTEGER NOT NULL,  -- name
    time_from      INTEGER NOT NULL,
    time_to        INTEGER NOT NULL,
    gres           INTEGER NOT NULL,  -- tres_set; here the untyped count does not include the typed ones
    partitions     TEXT,
    origin         INTEGER NOT NULL,  -- 0 inventory, 1 a node event, 2 jobs (a lower bound), 3 a contradicted inventory
    seen_with_gpus INTEGER NOT NULL,  -- only with origin 3: jobs or events show that the node had some
    described_at   INTEGER NOT NULL,  -- when an undated inventory first showed these GPUs; else 0
    PRIMARY KEY (cluster, node, time_from)
) WITHOUT ROWID;

-- node_period.gres, one row for each GRES and type.
CREATE TABLE node_capacity (
    cluster   INTEGER NOT NULL,
    node      INTEGER NOT NULL,
    time_from INTEGER NOT NULL,
    gres      INTEGER NOT NULL,  -- 0 gpu, 1 shard, 2 mps
    type      INTEGER NOT NULL,  -- name
    count     INTEGER NOT NULL,
    PRIMARY KEY (cluster, node, time_from, gres, type)
) WITHOUT ROWID;

-- Local days: the unit of work. An interrupted backfill goes on with the stale ones.
CREATE TABLE day (
    cluster             INTEGER NOT NULL,
    time_from           INTEGER NOT NULL,
    time_to             INTEGER NOT NULL,
    stale               INTEGER NOT NULL,  -- 0 up to date, 1 its jobs need placing, 2 its sums and balance as well
    differs_from_replay INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (cluster, time_from)
) WITHOUT ROWID;
CREATE INDEX day_stale ON day (cluster, time_from) WHERE stale > 0;

-- What each hour shows of whether its jobs are all there.
CREATE TABLE hour_evidence (
    cluster        INTEGER NOT NULL,
    hour           INTEGER NOT NULL,  -- its start
    sums           INTEGER NOT NULL,  -- slurmdbd's usage rows: 0 none, 1 written on time, 2 written again later, 3 first written late
    excess         INTEGER NOT NULL,  -- the seconds in them that nothing in the ledger accounts for
    job_began      INTEGER NOT NULL,
    job_ran        INTEGER NOT NULL,
    longest_ended  INTEGER NOT NULL,  -- the longest time from submit to end of a job that ended in it; 0 if none did
    end_is_unknown INTEGER NOT NULL,  -- a job that was purged before its end was read may have run in it
    PRIMARY KEY (cluster, hour)
) WITHOUT ROWID;

-- The time for which a cluster's figures are complete. Rows neither overlap nor touch.
CREATE TABLE coverage (
    cluster   INTEGER NOT NULL,
    time_from INTEGER NOT NULL,
    time_to   INTEGER NOT NULL CHECK (time_to > time_from),
    PRIMARY KEY (cluster, time_from)
) WITHOUT ROWID;

-- Likewise, the time that was read but lacks jobs.
CREATE TABLE lost_window (
    cluster   INTEGER NOT NULL,
    time_from INTEGER NOT NULL,
    time_to   INTEGER NOT NULL CHECK (time_to > time_from),
    PRIMARY KEY (cluster, time_from)
) WITHOUT ROWID;

CREATE TABLE node_day (
    cluster               INTEGER NOT NULL,
    day                   INTEGER NOT NULL,  -- day.time_from
    node                  INTEGER NOT NULL,  -- name
    gres                  INTEGER NOT NULL,
    type                  INTEGER NOT NULL,  -- name
    seconds               INTEGER NOT NULL,
    seconds_min           INTEGER NOT NULL,
    seconds_max           INTEGER NOT NULL,
    gpu_share_seconds     REAL NOT NULL,     -- shards and MPS as GPU-seconds
    unknown_share_seconds INTEGER NOT NULL,  -- the part of `seconds` that gpu_share_seconds leaves out
    total_below           INTEGER NOT NULL DEFAULT 0,  -- this and the next as in `holding`, in seconds
    total_above           INTEGER NOT NULL DEFAULT 0,
    measured_seconds      INTEGER NOT NULL DEFAULT 0,  -- the part of `seconds` whose utilisation is known
    busy_seconds          REAL NOT NULL DEFAULT 0,     -- that part times its utilisation
    PRIMARY KEY (cluster, day, node, gres, type)
) WITHOUT ROWID;

-- When nodes were down, for the view occupancy_hourly: SQL cannot read the node list of a maintenance reservation.
CREATE TABLE down_day (
    cluster INTEGER NOT NULL,
    day     INTEGER NOT NULL,  -- day.time_from
    node    INTEGER NOT NULL,  -- name
    hours   INTEGER NOT NULL,  -- bit N is set if the node was down at day + N * 3600
    PRIMARY KEY (cluster, day, node)
) WITHOUT ROWID;

-- The reconciliation, hour by hour. For every hour, TRES and column,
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
    -- Proved bounds of ledger_allocated, which can be an estimate:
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
