-- Findings and their acknowledgements. Neither is ever deleted.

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
    announced   INTEGER NOT NULL,  -- 0 from when it is new, is back or has changed until a run has printed it
    UNIQUE (cluster, id, subject, time_from)
);
CREATE INDEX finding_unresolved ON finding (cluster) WHERE resolved_at IS NULL;

-- The checks that report a finding at present. A long job's can come from several days; it holds while any does.
CREATE TABLE finding_origin (
    cluster INTEGER NOT NULL,
    scope   INTEGER NOT NULL,  -- 0 placement, 1 balance, 2 day and month tables, 3 cluster, 4 a change, 5 a bad row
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

-- Each finding with its state and its latest acknowledgement, which lapses when the amount changes or the severity rises.
CREATE VIEW finding_state AS
SELECT finding.*, ack.time AS acknowledged_at, ack.who AS acknowledged_by, ack.reason, ack.amount AS acknowledged_amount,
       CASE WHEN resolved_at IS NOT NULL THEN 'resolved'
            WHEN (accrues OR ack.amount = finding.amount) AND ack.severity >= finding.severity THEN 'acknowledged'
            ELSE 'open' END AS state
  FROM finding
  LEFT JOIN acknowledgement AS ack
    ON ack.id = (SELECT max(id) FROM acknowledgement WHERE acknowledgement.finding = number);
