-- The audit trail. Apart from finding_origin, no row is deleted once the run that wrote it has ended.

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

-- The chain of digests: closes, reopenings, and the seals that an upgrade adds to closes of format 1.
CREATE TABLE closing (
    id              INTEGER PRIMARY KEY,
    time_from       INTEGER NOT NULL,
    time_to         INTEGER NOT NULL,
    label           TEXT NOT NULL,
    closed_at       INTEGER NOT NULL,
    reason          TEXT,            -- why it was closed though incomplete or in error, or why it was reopened
    version         TEXT NOT NULL,
    terms           TEXT NOT NULL,   -- awards and rates, as JSON; '' unless it is a close
    previous_digest TEXT NOT NULL,   -- '' for the first
    digest          TEXT NOT NULL,
    digest_version  INTEGER NOT NULL DEFAULT 1,
    kind            INTEGER NOT NULL DEFAULT 0,  -- 0 a close, 1 a reopening, 2 a seal
    target          INTEGER,         -- the close that it reopens or seals
    who             TEXT,            -- NULL for a seal, and for a close of format 1
    timezone        TEXT,            -- this and the next two are the settings of a close
    facility        TEXT,
    mig_shares      TEXT,            -- JSON
    last_name       INTEGER,         -- the digest covers the rows of `name` and `tres_set` up to these
    last_tres_set   INTEGER
);

-- A cluster as it was at a close. Its id is negative. The close copies the cluster's rows of other tables, such as
-- `event` and `node_period`, within those tables under this id: see frozen_tables in closings.sql.
CREATE TABLE closed_cluster (
    id INTEGER PRIMARY KEY CHECK (id < 0),
    closing INT,
    original_id INT,  -- in `cluster`, whose columns follow
    name TEXT, former_names TEXT, created INT, slurmdbd_release INT, controller_release INT, hours_rolled_to INT,
    days_rolled_to INT, months_rolled_to INT, horizon INT, jobs_purged_before INT, last_purged_end INT, migrated INT,
    UNIQUE (closing, original_id)
);

-- What a close worked out from records that it does not copy, such as a grant's use before the period.
CREATE TABLE closed_figure (
    cluster INTEGER NOT NULL,  -- closed_cluster
    figure  TEXT NOT NULL,     -- src/periods/figures.h lists them
    subject TEXT NOT NULL,     -- such as an award's id
    time    INTEGER NOT NULL,
    value   INTEGER NOT NULL,
    PRIMARY KEY (cluster, figure, subject, time)
) WITHOUT ROWID;

-- The captures of the jobs in and near a closed period, for its evidence: one row for each row of `capture_gres`.
CREATE TABLE closed_capture (
    cluster INTEGER NOT NULL,  -- closed_cluster
    number  INTEGER NOT NULL,  -- counts the captures
    position INT, job_id INT, time_submit INT, began INT, nodelist TEXT, sealed INT,
    node INT, gres INT, type INT, count INT, indexes TEXT, cpu_ids TEXT, memory_mb INT,
    PRIMARY KEY (cluster, number, position)
) WITHOUT ROWID;

-- Copies of the job and holding rows of a closed period. The columns mean what they mean in `job` and `holding`.
CREATE TABLE closed_job (
    closing,
    span_to,       -- its end, or the horizon at the close
    account_name,  -- this and the next two are rows of `name`, as they were at the close
    user_name,
    qos_name,
    id INT, cluster INT, db_inx INT, began INT, relevant_until INT, presence INT, release INT,
    checksum INT, checksum_version INT DEFAULT 1,
    time_submit INT, time_eligible INT, time_start INT, time_end INT, mod_time INT, tres INT, nodelist TEXT,
    job_name TEXT, account INT, partition_name INT, job_id INT, array_id INT, array_task INT, het_id INT,
    het_offset INT, association INT, uid INT, gid INT, qos INT, reservation INT, state INT, flags INT, exit_code INT,
    time_limit INT, node_count INT, cpus INT, cpus_requested INT, memory_mb INT, request_shape INT,
    wckey TEXT, comment TEXT, billing INT, requested_tres INT, requested_memory_mb INT, requested_nodes INT,
    requested_billing INT, gpu_use TEXT
);
CREATE INDEX closed_job_by_start ON closed_job (closing, cluster, began);
CREATE INDEX closed_job_by_id ON closed_job (job_id, array_task, closing);
CREATE INDEX closed_long_job ON closed_job (closing, cluster, relevant_until, began) WHERE relevant_until IS NOT NULL;

CREATE TABLE closed_holding (
    closing,
    job INT, position INT, gres INT, node INT, type INT, basis INT, evidence INT, count INT, count_min INT,
    count_max INT, node_min INT, node_max INT, type_min INT, type_max INT, gpu_share REAL, indexes TEXT,
    total_below INT, total_above INT, is_measured INT, busy_gpus REAL
);
CREATE UNIQUE INDEX closed_holding_by_job ON closed_holding (closing, job, position);

-- Position 0 has a closed job's own steps. Each later one stands for an earlier size of the job, and has that row's.
CREATE TABLE closed_step_list (closing INT, job INT, position INT, steps BLOB);
CREATE INDEX closed_steps_by_job ON closed_step_list (closing, job, position);

CREATE TABLE closed_suspension (closing INT, job INT, time_start INT, time_end INT);
CREATE INDEX closed_suspension_by_job ON closed_suspension (closing, job, time_start);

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
    seconds   INTEGER NOT NULL,      -- signed
    checksum  INTEGER                -- (found_at + time_from + time_to) % 65521; `verify` works the rest out again
);
CREATE INDEX correction_by_time ON correction (closing, cluster, time_from);

CREATE TABLE finding (
    number      INTEGER PRIMARY KEY,
    cluster     INTEGER NOT NULL,
    id          TEXT NOT NULL,     -- its kind, such as held-job
    subject     TEXT NOT NULL,
    time_from   INTEGER NOT NULL,
    time_to     INTEGER NOT NULL,  -- 0 if it is not tied to a time
    severity    INTEGER NOT NULL CHECK (severity BETWEEN 0 AND 2),  -- notice, warning, error
    amount      INTEGER NOT NULL,  -- the GPU-seconds at stake, signed
    accrues     INTEGER NOT NULL,  -- 1 if the amount grows with time alone, so that a change is no news
    message     TEXT NOT NULL,
    first_seen  INTEGER NOT NULL,
    last_seen   INTEGER NOT NULL,
    resolved_at INTEGER,           -- NULL while it holds
    announced   INTEGER NOT NULL,  -- 1 once a run has printed it; 0 again when it comes back or changes
    UNIQUE (cluster, id, subject, time_from)
);
CREATE INDEX finding_unresolved ON finding (cluster) WHERE resolved_at IS NULL;

-- The checks that report a finding at present. A long job's can come from several days; it holds while any does.
CREATE TABLE finding_origin (
    cluster INTEGER NOT NULL,
    scope   INTEGER NOT NULL,  -- 0 placement, 1 balance, 2 day and month tables, 3 cluster, 4 a change, 5 a bad row,
                               -- 6 nodes, 7 coverage, 8 the source, 10 the inventory
    day     INTEGER NOT NULL,  -- the start of the day or month that was checked; 0 if none
    finding INTEGER NOT NULL,
    PRIMARY KEY (cluster, scope, day, finding)
) WITHOUT ROWID;
CREATE INDEX finding_origin_by_finding ON finding_origin (finding);

CREATE TABLE acknowledgement (
    id       INTEGER PRIMARY KEY,
    finding  INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    who      TEXT NOT NULL,
    reason   TEXT NOT NULL,
    -- The finding as it was then:
    amount   INTEGER NOT NULL,
    severity INTEGER NOT NULL
);
CREATE INDEX acknowledgement_by_finding ON acknowledgement (finding);
