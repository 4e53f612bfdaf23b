-- Facts: what was read from slurmdbd, the inventory and captures. They outlive slurmdbd's purges and cannot be
-- rebuilt. Times are Unix seconds and windows are [from, to). As in Slurm, an end of 0 means "not yet".

CREATE TABLE setting (
    key   TEXT PRIMARY KEY,  -- timezone; pseudonym_key, which is a secret
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO setting (key, value) VALUES ('pseudonym_key', lower(hex(randomblob(32))));

-- Nodes, GPU types, accounts, partitions and TRES. A column that refers to a name holds 0 for "none".
CREATE TABLE name (
    id   INTEGER PRIMARY KEY CHECK (id > 0),
    text TEXT NOT NULL UNIQUE
);

-- The GPU, shard and MPS part of a TRES string, by name: gres/gpu=4,gres/gpu:a100=4.
CREATE TABLE tres_set (
    id   INTEGER PRIMARY KEY CHECK (id > 0),
    text TEXT NOT NULL UNIQUE
);

CREATE TABLE cluster (
    id                 INTEGER PRIMARY KEY,
    name               TEXT NOT NULL UNIQUE,
    created            INTEGER NOT NULL,            -- in slurmdbd; a rebuilt database has another. 0 if only sacct was read
    slurmdbd_release   INTEGER NOT NULL,            -- 2205 for 22.05
    controller_release INTEGER NOT NULL,
    hours_rolled_to    INTEGER NOT NULL DEFAULT 0,  -- last_ran_table
    days_rolled_to     INTEGER NOT NULL DEFAULT 0,
    months_rolled_to   INTEGER NOT NULL DEFAULT 0,
    horizon            INTEGER NOT NULL DEFAULT 0,  -- how far slurmdbd has got; open jobs count up to it
    jobs_purged_before INTEGER NOT NULL DEFAULT 0,  -- how far any run has found that a purge reached unread time
    last_purged_end    INTEGER NOT NULL DEFAULT 0,  -- the latest end of a job that has been purged since it was read
    migrated           INTEGER NOT NULL DEFAULT 0   -- 1 from a migration until a run has read and worked out all again
);

-- The names that a cluster had before it was renamed.
CREATE TABLE former_name (
    cluster      INTEGER NOT NULL,
    name         TEXT NOT NULL,
    last_closing INTEGER NOT NULL  -- the digests of the closes up to this one have that name
);

-- What runs have looked at. Rows of one kind neither overlap nor touch.
CREATE TABLE read_window (
    cluster   INTEGER NOT NULL,
    kind      INTEGER NOT NULL,  -- 0 a run read this time; before any did, 1 a purge or 2 a restore may have reached it;
                                 -- 3 its jobs are from sacct; 4 sacct was asked for it, 5 under PrivateData;
                                 -- 6 a job's name could forge rows; from 7 on, it is free of a doubt of src/model/listing.h
    time_from INTEGER NOT NULL,
    time_to   INTEGER NOT NULL CHECK (time_to > time_from),
    PRIMARY KEY (cluster, kind, time_from)
) WITHOUT ROWID;

-- How far the jobs without GPUs have been read. Rows of one kind neither overlap nor touch.
CREATE TABLE cpu_window (
    cluster   INTEGER NOT NULL,
    kind      INTEGER NOT NULL,  -- see src/ledger/facts/cpu_windows.h
    time_from INTEGER NOT NULL,
    time_to   INTEGER NOT NULL CHECK (time_to > time_from),
    PRIMARY KEY (cluster, kind, time_from)
) WITHOUT ROWID;

-- Checksums that the server worked out when these rows were last read. They only spare reading them again.
CREATE TABLE key_range (
    cluster    INTEGER NOT NULL,
    first_key  INTEGER NOT NULL,  -- job_db_inx, as in `job`
    last_key   INTEGER NOT NULL,
    row_count  INTEGER NOT NULL,  -- -1 if the range has to be read at each run, since it has a bad row
    checksum   INTEGER NOT NULL,
    checked_by INTEGER NOT NULL,  -- the last run that checked it; 0 if it had changed then
    PRIMARY KEY (cluster, first_key)
) WITHOUT ROWID;

CREATE TABLE day_checksum (
    cluster  INTEGER NOT NULL,
    day      INTEGER NOT NULL,  -- a midnight of UTC
    checksum INTEGER NOT NULL,  -- of the events, reservations and usage rows that start in that day
    PRIMARY KEY (cluster, day)
) WITHOUT ROWID;

CREATE TABLE job (
    id                  INTEGER PRIMARY KEY,
    cluster             INTEGER NOT NULL,
    db_inx              INTEGER NOT NULL,  -- job_db_inx; its 64 bits read as signed
    began               INTEGER NOT NULL,  -- max(time_start, time_submit)
    relevant_until      INTEGER,           -- its end, or when that was recorded; NULL if within a day of `began`
    presence            INTEGER NOT NULL,  -- 0 in the source when last looked for, 1 purged, 2 vanished, 3 restored away,
                                           -- 4 known from sacct; without DBIndex its db_inx is made up
    release             INTEGER NOT NULL,  -- of the controller when the row was first read
    checksum            INTEGER NOT NULL,  -- of the columns from Slurm; shows an edit, though not a careful one
    checksum_version    INTEGER NOT NULL DEFAULT 1,
    time_submit         INTEGER NOT NULL,
    time_eligible       INTEGER NOT NULL,
    time_start          INTEGER NOT NULL,
    time_end            INTEGER NOT NULL,
    mod_time            INTEGER NOT NULL,
    tres                INTEGER NOT NULL,  -- tres_set
    nodelist            TEXT NOT NULL,
    job_name            TEXT NOT NULL,
    account             INTEGER NOT NULL,  -- name; 0 means the association's
    partition_name      INTEGER NOT NULL,  -- name
    job_id              INTEGER NOT NULL,
    array_id            INTEGER NOT NULL,
    array_task          INTEGER NOT NULL,
    het_id              INTEGER NOT NULL,
    het_offset          INTEGER NOT NULL,
    association         INTEGER NOT NULL,
    uid                 INTEGER NOT NULL,
    gid                 INTEGER NOT NULL,
    qos                 INTEGER NOT NULL,
    reservation         INTEGER NOT NULL,
    state               INTEGER NOT NULL,
    flags               INTEGER NOT NULL,
    exit_code           INTEGER NOT NULL,
    time_limit          INTEGER NOT NULL,  -- minutes; 0 if unlimited
    node_count          INTEGER NOT NULL,
    cpus                INTEGER NOT NULL,
    cpus_requested      INTEGER NOT NULL,
    memory_mb           INTEGER NOT NULL,
    request_shape       INTEGER NOT NULL,  -- GPUs were asked for: 0 unknown, 1 per node, 2 per job, 3 per task
    -- In the rest, NULL means unknown: format 1 did not store them, and slurmdbd may have purged the row since.
    wckey               TEXT,              -- '' for none; a leading * means that Slurm assigned it
    comment             TEXT,              -- '' for none
    billing             INTEGER,           -- the billing TRES of the allocation
    requested_tres      INTEGER,           -- tres_set; this and the next three are from tres_req
    requested_memory_mb INTEGER,
    requested_nodes     INTEGER,
    requested_billing   INTEGER,
    gpu_use             TEXT               -- from jobstats: each node, its GPUs and how many were busy on average
);
-- A row is known by its job id and submit time. Its key is its own only while the source has it.
CREATE INDEX job_by_id ON job (cluster, job_id);
CREATE UNIQUE INDEX job_by_key ON job (cluster, db_inx) WHERE presence = 0;
CREATE INDEX job_by_former_key ON job (cluster, db_inx) WHERE presence != 0;  -- for the steps in archives
-- The jobs of a window [from, to) either began in [from - 86400, to), or are long ones that are relevant until `from`.
CREATE INDEX job_by_start ON job (cluster, began);
CREATE INDEX long_job ON job (cluster, relevant_until, began) WHERE relevant_until IS NOT NULL;
CREATE INDEX listed_task ON job (cluster, array_id, array_task) WHERE presence = 4 AND array_id != 0;
CREATE INDEX job_resized ON job (cluster, job_id, time_end) WHERE state = 8192;

-- A job's steps, packed: a row for each would take a third of the ledger. Each step is five numbers, as differences
-- from the step before: its id (-4 extern, -5 batch, -6 interactive), heterogeneous component (-1 for none), start, end
-- and tres_set. Then comes 0 for the node list of the step before, or 1 and a node list that ends in a zero byte.
-- Numbers are signed varints, as in Protocol Buffers' sint64.
CREATE TABLE step_list (
    job              INTEGER PRIMARY KEY,
    checksum         INTEGER NOT NULL,
    checksum_version INTEGER NOT NULL DEFAULT 1,
    steps            BLOB NOT NULL
);

-- A time_start of 1 stands for all of a job's suspensions together, of which sacct gives only the length.
CREATE TABLE suspension (
    job        INTEGER NOT NULL,
    time_start INTEGER NOT NULL,
    time_end   INTEGER NOT NULL,
    PRIMARY KEY (job, time_start)
) WITHOUT ROWID;

-- Steps with GPUs, and suspensions, from archives whose job has not come yet.
CREATE TABLE waiting_step (
    cluster       INTEGER NOT NULL,
    db_inx        INTEGER NOT NULL,
    time_start    INTEGER NOT NULL,
    step_id       INTEGER NOT NULL,  -- as in step_list; -2147483648 for a suspension
    het_component INTEGER NOT NULL,
    time_end      INTEGER NOT NULL,
    tres          INTEGER NOT NULL,  -- tres_set
    nodelist      TEXT NOT NULL,
    PRIMARY KEY (cluster, db_inx, time_start, step_id, het_component)
) WITHOUT ROWID;

-- The archive files that have been read. They only spare reading them again.
CREATE TABLE archive_file (
    stamp  TEXT PRIMARY KEY,  -- the file's inode, size and times
    digest TEXT NOT NULL,     -- of its unpacked content; '' for a kind of archive that is not needed
    path   TEXT NOT NULL,
    run    INTEGER NOT NULL
) WITHOUT ROWID;

-- Job rows that had no end at the last run, with GPUs or not. A runaway fix or a late record is found through them.
CREATE TABLE open_key (
    cluster INTEGER NOT NULL,
    db_inx  INTEGER NOT NULL,
    PRIMARY KEY (cluster, db_inx)
) WITHOUT ROWID;

CREATE TABLE event (
    cluster       INTEGER NOT NULL,
    node          INTEGER NOT NULL,  -- name; 0 for the cluster's registrations and outages
    time_start    INTEGER NOT NULL,
    time_end      INTEGER NOT NULL,
    state         INTEGER NOT NULL,
    tres          INTEGER NOT NULL,  -- tres_set
    cluster_nodes TEXT NOT NULL,
    reason        TEXT NOT NULL,
    seen          INTEGER NOT NULL,  -- the last run that found the row in the source; 0 once it is gone, -1 if it went
                                     -- while open, so that time_end is only when it was last seen
    open_until    INTEGER,           -- if a run saw it open after its end: how long slurmdbd may have counted it
    cpus          INTEGER,           -- this and the next two are NULL if the row has none, or format 1 read it
    memory_mb     INTEGER,
    billing       INTEGER,
    PRIMARY KEY (cluster, node, time_start)
) WITHOUT ROWID;
CREATE INDEX event_by_end ON event (cluster, time_end);
CREATE INDEX event_ended_late ON event (cluster, open_until) WHERE open_until IS NOT NULL;

CREATE TABLE reservation (
    cluster      INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    time_start   INTEGER NOT NULL,
    time_end     INTEGER NOT NULL,
    time_force   INTEGER NOT NULL,
    flags        INTEGER NOT NULL,
    tres         INTEGER NOT NULL,  -- tres_set
    name         TEXT NOT NULL,
    nodelist     TEXT NOT NULL,
    associations TEXT NOT NULL,
    seen         INTEGER NOT NULL,  -- as in event
    cpus         INTEGER,           -- likewise
    PRIMARY KEY (cluster, id, time_start)
) WITHOUT ROWID;
CREATE INDEX reservation_by_end ON reservation (cluster, time_end);

CREATE TABLE association (
    cluster        INTEGER NOT NULL,
    id             INTEGER NOT NULL,
    account        TEXT NOT NULL,
    user           TEXT,  -- NULL on an account's own row
    partition_name TEXT,
    parent         TEXT,
    lineage        TEXT,
    lft            INTEGER NOT NULL,
    rgt            INTEGER NOT NULL,
    deleted        INTEGER NOT NULL,
    PRIMARY KEY (cluster, id)
) WITHOUT ROWID;

-- The account tree as each run saw it, so that moving an account does not rewrite the past.
CREATE TABLE account_parent (
    cluster INTEGER NOT NULL,
    account TEXT NOT NULL,
    since   INTEGER NOT NULL,  -- 0 for the first that was seen
    parent  TEXT,
    PRIMARY KEY (cluster, account, since)
) WITHOUT ROWID;

CREATE TABLE qos (
    cluster INTEGER NOT NULL,
    id      INTEGER NOT NULL,
    name    TEXT NOT NULL,
    PRIMARY KEY (cluster, id)
) WITHOUT ROWID;

-- What the id of an association or a QOS stood for before a restored or rebuilt database gave it out again.
CREATE TABLE former_owner (
    cluster INTEGER NOT NULL,
    is_qos  INTEGER NOT NULL,
    id      INTEGER NOT NULL,
    until   INTEGER NOT NULL,  -- it applies to the jobs that had ended by then
    name    TEXT,              -- the QOS, or the association's user
    account TEXT,
    PRIMARY KEY (cluster, is_qos, id, until)
) WITHOUT ROWID;

-- slurmdbd's own sums, which sreport prints.
CREATE TABLE slurm_usage (
    cluster       INTEGER NOT NULL,
    grain         INTEGER NOT NULL,  -- 0 hour, 1 day, 2 month; 3 to 5 the same for CPUs, memory and billing
    time_start    INTEGER NOT NULL,
    tres          INTEGER NOT NULL,  -- name
    creation_time INTEGER NOT NULL,
    mod_time      INTEGER NOT NULL,
    count         INTEGER NOT NULL,
    allocated     INTEGER NOT NULL,
    down          INTEGER NOT NULL,
    planned_down  INTEGER NOT NULL,
    idle          INTEGER NOT NULL,
    planned       INTEGER NOT NULL,
    overcommitted INTEGER NOT NULL,
    deleted       INTEGER NOT NULL,
    release       INTEGER NOT NULL,  -- of slurmdbd when these values were first read
    seen          INTEGER NOT NULL,  -- the last run that found the row in the source; 0 if it is gone or archived
    PRIMARY KEY (cluster, grain, time_start, tres)
) WITHOUT ROWID;

-- Its sums for each association in one period, packed like step_list, in order of association and TRES. Each is six
-- numbers, as differences from the sum before: association, TRES (a name), mod_time, alloc_secs, `seen` as above, and a
-- checksum. Version 1 of that is the total of time_start and the first four, modulo 127.
CREATE TABLE account_usage_list (
    cluster          INTEGER NOT NULL,
    grain            INTEGER NOT NULL,
    time_start       INTEGER NOT NULL,
    checksum_version INTEGER NOT NULL DEFAULT 1,
    sums             BLOB NOT NULL,
    UNIQUE (cluster, grain, time_start)
);

-- Each run's look at the inventory. Rows are only added.
CREATE TABLE inventory_reading (
    cluster  INTEGER NOT NULL,
    number   INTEGER NOT NULL,  -- counts up
    read_at  INTEGER NOT NULL,  -- by the clock
    horizon  INTEGER NOT NULL,  -- as that run had it
    corrects INTEGER NOT NULL,  -- the run had --correct-inventory
    PRIMARY KEY (cluster, number)
) WITHOUT ROWID;

-- What a reading said of a node, where that differs from the reading before. Rows are only added.
CREATE TABLE node_description (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,  -- name
    reading    INTEGER NOT NULL,
    time_from  INTEGER NOT NULL,  -- the entry's dates; both are 0 if it has none
    time_to    INTEGER NOT NULL,
    is_live    INTEGER NOT NULL,  -- the entry is a command with no `to`; time_to is then its first reading
    since      INTEGER NOT NULL,  -- the horizon up to which the earlier description held; 0 if there is none
    gres       INTEGER NOT NULL,  -- tres_set; here the untyped count does not include the typed ones
    partitions TEXT,
    retired    INTEGER NOT NULL,  -- the node is no longer listed
    PRIMARY KEY (cluster, node, reading, time_from, time_to, is_live)
) WITHOUT ROWID;

-- The most that a single-node job held on a node. It fills gaps in the inventory.
CREATE TABLE observed_capacity (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,  -- name
    tres       INTEGER NOT NULL,  -- name
    count      INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,  -- the start of the first job that held any
    most_seen  INTEGER NOT NULL,  -- the start of one that held `count`
    PRIMARY KEY (cluster, node, tres)
) WITHOUT ROWID;

-- What `scontrol -d show job` showed. A capture can arrive before its job's row, so it names the row by values that
-- both have. Requeues, resizes and recycled ids differ in time_submit.
CREATE TABLE capture (
    id           INTEGER PRIMARY KEY,
    job_id       INTEGER NOT NULL,
    time_submit  INTEGER NOT NULL,  -- ResizeTime, else SubmitTime. A time in a repeated hour makes two captures
    nodelist     TEXT NOT NULL,     -- sorted, then compressed
    cluster_name TEXT NOT NULL,     -- '' for any cluster
    sealed       INTEGER NOT NULL,  -- 1 if no user can have written it: JSON, or text that gpuledger had sealed
    captured_at  INTEGER NOT NULL,
    UNIQUE (job_id, time_submit, nodelist, cluster_name)
);

CREATE TABLE capture_gres (
    capture  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    node     INTEGER NOT NULL,  -- name
    gres     INTEGER NOT NULL CHECK (gres BETWEEN 0 AND 2),  -- 0 gpu, 1 shard, 2 mps
    type     INTEGER NOT NULL,  -- name; 0 if not shown
    count    INTEGER NOT NULL,  -- -1 if not shown
    indexes  TEXT,              -- Slurm's device indexes, such as 0-1,3; NULL if not shown
    PRIMARY KEY (capture, position)
) WITHOUT ROWID;
