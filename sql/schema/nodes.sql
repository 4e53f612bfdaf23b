-- The hardware of each node over time: first the facts, then what is worked out from them.

-- The inventory as each run saw it.
CREATE TABLE node_description (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,  -- name
    since      INTEGER NOT NULL,  -- 0 for the first that was seen
    gres       INTEGER NOT NULL,  -- tres_set; here the untyped count does not include the typed ones
    partitions TEXT,
    retired    INTEGER NOT NULL,
    PRIMARY KEY (cluster, node, since)
) WITHOUT ROWID;

-- The most that a single-node job held on a node. It fills gaps in the inventory.
CREATE TABLE observed_capacity (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,  -- name
    tres       INTEGER NOT NULL,  -- name
    count      INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    PRIMARY KEY (cluster, node, tres)
) WITHOUT ROWID;

-- The GPUs of each node over time, from the inventory, events and single-node jobs.
CREATE TABLE node_period (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,  -- name
    time_from  INTEGER NOT NULL,
    time_to    INTEGER NOT NULL,
    gres       INTEGER NOT NULL,  -- tres_set; here the untyped count does not include the typed ones
    partitions TEXT,
    origin     INTEGER NOT NULL,  -- 0 inventory, 1 a node event, 2 jobs (a lower bound)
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
