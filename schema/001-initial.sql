-- docs/storage.md describes these tables and the bytes in their blobs.
-- A learner's rows are tied to it by `learner`, which is learners.id. Times are Unix seconds.

CREATE TABLE learners (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    task        TEXT NOT NULL,
    algorithm   TEXT NOT NULL,
    frozen      INTEGER NOT NULL,
    due         REAL NOT NULL,    -- no id or episode expires before this
    checkpoints INTEGER NOT NULL  -- the last checkpoint id given out
);

-- The calls since the older automatic checkpoint. A row holds the entries up to `seq`.
CREATE TABLE journal (
    position INTEGER PRIMARY KEY, -- rises with each row, whichever learner's it is
    learner  INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    entries  INTEGER NOT NULL,
    step     INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    body     BLOB NOT NULL
);

-- An index of SQLite's own would add a page to each commit for every learner in it. This one is
-- filled in bulk, as far as journal_mark, and the few rows after the mark are found by a scan.
CREATE TABLE journal_index (
    learner  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    step     INTEGER NOT NULL,
    PRIMARY KEY (learner, position)
) WITHOUT ROWID;

CREATE TABLE journal_mark (position INTEGER NOT NULL);
INSERT INTO journal_mark VALUES (0);

CREATE VIEW journal_tail AS
SELECT learner, position, seq, step FROM journal
WHERE position > (SELECT position FROM journal_mark);

CREATE VIEW journal_rows AS
SELECT * FROM journal_index UNION ALL SELECT * FROM journal_tail;

CREATE TABLE checkpoints (
    learner  INTEGER NOT NULL,
    id       INTEGER NOT NULL,
    kind     TEXT NOT NULL CHECK (kind IN ('auto', 'user', 'undo')),
    label    TEXT NOT NULL,
    step     INTEGER NOT NULL,
    time     REAL NOT NULL,
    seq      INTEGER NOT NULL,    -- the last journal entry that it reflects
    checksum INTEGER NOT NULL,
    state    BLOB NOT NULL
);
CREATE UNIQUE INDEX checkpoints_order ON checkpoints (learner, id);

-- Automatic checkpoints with a damaged page. SQLite can neither read nor delete such a row.
CREATE TABLE unreadable (
    learner    INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    PRIMARY KEY (learner, checkpoint)
) WITHOUT ROWID;

-- Predictions that wait for their labels, oldest first by `ordinal`.
CREATE TABLE pending (
    ordinal INTEGER PRIMARY KEY,
    learner INTEGER NOT NULL,
    id      TEXT NOT NULL,
    time    REAL NOT NULL,
    body    BLOB NOT NULL
);
CREATE UNIQUE INDEX pending_by_id ON pending (learner, id);
CREATE INDEX pending_order ON pending (learner);

-- Replies by Idempotency-Key. Learner 0 holds those of imports and deletions, which must outlive
-- the learner; their keys start with its name and a space.
CREATE TABLE replies (
    learner     INTEGER NOT NULL,
    key         TEXT NOT NULL,
    position    INTEGER NOT NULL, -- a running total of bytes, which bounds what is kept
    time        REAL NOT NULL,
    fingerprint INTEGER NOT NULL,
    status      INTEGER NOT NULL,
    lines       INTEGER NOT NULL, -- 1 for NDJSON
    body        BLOB NOT NULL
);
CREATE UNIQUE INDEX replies_by_key ON replies (learner, key);
CREATE INDEX replies_order ON replies (learner, position);

-- In the next two tables, checkpoint 0 marks the live samples. A user or undo checkpoint keeps a
-- copy under its own id, so that it can be restored after the learner has taken another course.

CREATE TABLE traces (
    learner    INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    ordinal    INTEGER NOT NULL,
    step       INTEGER NOT NULL,
    time       REAL NOT NULL,
    features   TEXT NOT NULL      -- JSON: [[id, network, slot, utility], ...]
);
CREATE UNIQUE INDEX traces_order ON traces (learner, checkpoint, ordinal);

-- Sums over the interval since the row before. A score is a hit, an absolute error or a return;
-- a loss is a cross-entropy or a squared error.
CREATE TABLE history (
    learner     INTEGER NOT NULL,
    checkpoint  INTEGER NOT NULL,
    ordinal     INTEGER NOT NULL,
    step        INTEGER NOT NULL,
    time        REAL NOT NULL,
    count       REAL NOT NULL,
    score       REAL NOT NULL,
    loss        REAL NOT NULL,
    prior_score REAL NOT NULL,
    prior_loss  REAL NOT NULL,
    last_score  REAL NOT NULL,
    last_loss   REAL NOT NULL,
    PRIMARY KEY (learner, checkpoint, ordinal)
) WITHOUT ROWID;

CREATE TRIGGER checkpoint_added AFTER INSERT ON checkpoints BEGIN
    UPDATE learners SET checkpoints = new.id WHERE id = new.learner;
    INSERT INTO traces
        SELECT learner, new.id, ordinal, step, time, features
        FROM traces WHERE new.kind != 'auto' AND learner = new.learner AND checkpoint = 0;
    INSERT INTO history
        SELECT learner, new.id, ordinal, step, time, count, score, loss, prior_score, prior_loss,
               last_score, last_loss
        FROM history WHERE new.kind != 'auto' AND learner = new.learner AND checkpoint = 0;
END;

CREATE TRIGGER checkpoint_deleted AFTER DELETE ON checkpoints BEGIN
    DELETE FROM traces WHERE learner = old.learner AND checkpoint = old.id;
    DELETE FROM history WHERE learner = old.learner AND checkpoint = old.id;
END;

CREATE TRIGGER learner_deleted AFTER DELETE ON learners BEGIN
    DELETE FROM journal
        WHERE position IN (SELECT position FROM journal_rows WHERE learner = old.id);
    DELETE FROM journal_index WHERE learner = old.id;
    DELETE FROM checkpoints WHERE learner = old.id;
    DELETE FROM unreadable WHERE learner = old.id;
    DELETE FROM pending WHERE learner = old.id;
    DELETE FROM replies WHERE learner = old.id;
    DELETE FROM traces WHERE learner = old.id;
    DELETE FROM history WHERE learner = old.id;
END;

-- These views are for people, and keep their columns from release to release.

CREATE VIEW utility_traces AS
SELECT learners.name AS learner, traces.step, traces.time,
       json_extract(feature.value, '$[0]') AS feature,
       json_extract(feature.value, '$[1]') AS network,
       json_extract(feature.value, '$[2]') AS slot,
       json_extract(feature.value, '$[3]') AS utility
FROM learners
JOIN traces ON traces.learner = learners.id AND traces.checkpoint = 0
JOIN json_each(traces.features) AS feature;

CREATE VIEW metric_history AS
SELECT name AS learner, step, time, CAST(count AS INTEGER) AS count,
       CASE task WHEN 'classification' THEN score / count END AS accuracy,
       CASE task WHEN 'classification' THEN loss / count END AS log_loss,
       CASE task WHEN 'regression' THEN score / count END AS mae,
       CASE task WHEN 'regression' THEN loss / count END AS mse,
       CASE task WHEN 'control' THEN score / count END AS mean_return
FROM learners JOIN history ON history.learner = learners.id AND history.checkpoint = 0;
