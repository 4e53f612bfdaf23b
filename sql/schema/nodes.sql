-- The hardware of each node over time: first the facts, then what is worked out from them.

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
