-- Captures: facts from `scontrol -d show job`. One can arrive before its job row, so it names the row by what both
-- know. Requeues, resizes and recycled ids differ in time_submit.

CREATE TABLE capture (
    id           INTEGER PRIMARY KEY,
    job_id       INTEGER NOT NULL,
    time_submit  INTEGER NOT NULL,  -- ResizeTime, else SubmitTime. A time in a repeated hour makes two captures
    nodelist     TEXT NOT NULL,     -- sorted, then compressed
    cluster_name TEXT NOT NULL,     -- '' for any cluster
    sealed       INTEGER NOT NULL,  -- 1 if gpuledger ran scontrol and proved that no user wrote the text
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
