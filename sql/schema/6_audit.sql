-- The audit trail. Rows are only ever added.

CREATE TABLE run (
    id            INTEGER PRIMARY KEY,
    started_at    INTEGER NOT NULL,
    version       TEXT NOT NULL,
    source        TEXT NOT NULL,     -- never holds a password
    config_digest TEXT NOT NULL,     -- SHA-256
    time_from     INTEGER,           -- the window that was asked for, if any
    time_to       INTEGER
);

CREATE TABLE run_cluster (
    run          INTEGER NOT NULL,
    cluster      INTEGER NOT NULL,
    horizon      INTEGER NOT NULL,
    jobs_read    INTEGER NOT NULL,
    jobs_added   INTEGER NOT NULL,
    jobs_updated INTEGER NOT NULL,
    steps_read   INTEGER NOT NULL,
    events_read  INTEGER NOT NULL,   -- with reservations
    usage_read   INTEGER NOT NULL,
    PRIMARY KEY (run, cluster)
) WITHOUT ROWID;

-- The earlier values of a row that changed in the source after it had ended, or that left it.
CREATE TABLE revision (
    id             INTEGER PRIMARY KEY,
    cluster        INTEGER NOT NULL,
    found_at       INTEGER NOT NULL,
    subject        TEXT NOT NULL,    -- job 17 (row 31)
    earlier_values TEXT NOT NULL     -- column=value, between spaces
);

CREATE TABLE closing (
    id              INTEGER PRIMARY KEY,
    time_from       INTEGER NOT NULL,
    time_to         INTEGER NOT NULL,
    label           TEXT NOT NULL,
    closed_at       INTEGER NOT NULL,
    reason          TEXT,            -- why it was closed though incomplete or in error
    version         TEXT NOT NULL,
    terms           TEXT NOT NULL,   -- awards and rates, as JSON
    previous_digest TEXT NOT NULL,   -- '' for the first
    digest          TEXT NOT NULL
);

-- Copies of the job and holding rows of a closed period. The account, user and QOS are rows of `name`.
CREATE TABLE closed_job AS
SELECT *, 0 AS span_to, 0 AS account_name, 0 AS user_name, 0 AS qos_name, 0 AS closing FROM job;
CREATE INDEX closed_job_by_start ON closed_job (closing, cluster, began);
CREATE INDEX closed_job_by_reach ON closed_job (closing, cluster, reach, began) WHERE reach IS NOT NULL;

CREATE TABLE closed_holding AS SELECT *, 0 AS closing FROM holding;
CREATE UNIQUE INDEX closed_holding_by_job ON closed_holding (closing, job, position);

-- Closed figures plus their corrections are today's figures. One row covers at most one day.
CREATE TABLE correction (
    id        INTEGER PRIMARY KEY,
    closing   INTEGER NOT NULL,
    cluster   INTEGER NOT NULL,
    found_at  INTEGER NOT NULL,
    time_from INTEGER NOT NULL,
    time_to   INTEGER NOT NULL,
    db_inx    INTEGER NOT NULL,
    job       TEXT NOT NULL,         -- as sacct prints it
    account   TEXT,
    user      TEXT,
    node      TEXT,
    type      TEXT,
    gres      INTEGER NOT NULL,      -- 0 gpu, 1 shard, 2 mps
    seconds   INTEGER NOT NULL       -- signed
);
CREATE INDEX correction_by_time ON correction (closing, cluster, time_from);
