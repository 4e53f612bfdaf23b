ALTER TABLE node_sighting RENAME TO observed_capacity;
ALTER TABLE observed_capacity ADD COLUMN most_seen INTEGER NOT NULL DEFAULT 0;

CREATE TABLE inventory_reading (
    cluster  INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    read_at  INTEGER NOT NULL,
    horizon  INTEGER NOT NULL,
    corrects INTEGER NOT NULL,
    PRIMARY KEY (cluster, number)
) WITHOUT ROWID;

-- Format 1 kept only the time from which a description applied. The run that read it is the first that went beyond that
-- time. One more reading stands for the last run, from whose horizon the next change will date.
INSERT INTO inventory_reading (cluster, number, read_at, horizon, corrects)
SELECT change.cluster, row_number() OVER (PARTITION BY change.cluster ORDER BY since),
       coalesce((SELECT min(started_at) FROM run JOIN run_cluster ON run = run.id
                  WHERE cluster = change.cluster AND horizon > since),
                (SELECT max(started_at) FROM run), 0),
       coalesce((SELECT min(horizon) FROM run_cluster WHERE cluster = change.cluster AND horizon > since),
                (SELECT horizon FROM cluster WHERE id = change.cluster)),
       0
  FROM (SELECT cluster, since FROM node_description UNION SELECT id, horizon + 1 FROM cluster) AS change;

CREATE TABLE new_node_description (
    cluster    INTEGER NOT NULL,
    node       INTEGER NOT NULL,
    reading    INTEGER NOT NULL,
    time_from  INTEGER NOT NULL,
    time_to    INTEGER NOT NULL,
    is_live    INTEGER NOT NULL,
    since      INTEGER NOT NULL,
    gres       INTEGER NOT NULL,
    partitions TEXT,
    retired    INTEGER NOT NULL,
    PRIMARY KEY (cluster, node, reading, time_from, time_to, is_live)
) WITHOUT ROWID;
INSERT INTO new_node_description (cluster, node, reading, time_from, time_to, is_live, since, gres, partitions, retired)
SELECT cluster, node, dense_rank() OVER (PARTITION BY cluster ORDER BY since), 0, 0, 0, since, gres, partitions, retired
  FROM node_description;
DROP TABLE node_description;
ALTER TABLE new_node_description RENAME TO node_description;

ALTER TABLE node_period ADD COLUMN seen_with_gpus INTEGER NOT NULL DEFAULT 0;
ALTER TABLE node_period ADD COLUMN described_at INTEGER NOT NULL DEFAULT 0;
UPDATE node_period
   SET described_at = coalesce((SELECT min(read_at)
                                  FROM node_description AS described
                                  JOIN inventory_reading AS reading
                                    ON reading.cluster = described.cluster AND reading.number = described.reading
                                 WHERE described.cluster = node_period.cluster AND described.node = node_period.node
                                   AND described.gres = node_period.gres), 0)
 WHERE origin = 0;
