-- An id whose `body` holds a label too. The index finds the oldest of these without passing the ids
-- that have none.
ALTER TABLE pending ADD COLUMN labelled INTEGER NOT NULL DEFAULT 0;
CREATE INDEX pending_labelled ON pending (learner) WHERE labelled;

-- What the API calls events. Learner 0 holds deletions, which must outlive the learner.
CREATE TABLE notices (
    id      INTEGER PRIMARY KEY AUTOINCREMENT, -- never given out again, for readers follow it
    learner INTEGER NOT NULL,
    name    TEXT NOT NULL,
    time    REAL NOT NULL,
    step    INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL, -- the input or challenger that it is about, or empty
    detail  TEXT NOT NULL
);
CREATE INDEX notices_order ON notices (learner);

CREATE VIEW events AS
SELECT id, name AS learner, time, step, kind, subject, detail FROM notices
WHERE notices.learner = 0 OR notices.learner IN (SELECT id FROM learners);

-- A choice has one more pair of sums. Its `score` is the reward and its `loss` counts the decisions
-- that named a baseline. The other pairs are the weighted rewards and the weights of the greedy, the
-- uniform and the baseline policy.
ALTER TABLE history ADD COLUMN extra_score REAL NOT NULL DEFAULT 0;
ALTER TABLE history ADD COLUMN extra_loss REAL NOT NULL DEFAULT 0;

DROP TRIGGER checkpoint_added;
CREATE TRIGGER checkpoint_added AFTER INSERT ON checkpoints BEGIN
    UPDATE learners SET checkpoints = new.id WHERE id = new.learner;
    INSERT INTO traces
        SELECT learner, new.id, ordinal, step, time, features
        FROM traces WHERE new.kind != 'auto' AND learner = new.learner AND checkpoint = 0;
    INSERT INTO history
        SELECT learner, new.id, ordinal, step, time, count, score, loss, prior_score, prior_loss,
               last_score, last_loss, extra_score, extra_loss
        FROM history WHERE new.kind != 'auto' AND learner = new.learner AND checkpoint = 0;
END;

CREATE VIEW reward_history AS
SELECT name AS learner, step, time, CAST(count AS INTEGER) AS count, score / count AS mean_reward,
       prior_score / prior_loss AS greedy, prior_loss AS greedy_weight,
       last_score / last_loss AS uniform, last_loss AS uniform_weight,
       extra_score / extra_loss AS baseline, extra_loss AS baseline_weight
FROM learners JOIN history ON history.learner = learners.id AND history.checkpoint = 0
WHERE task = 'choice';

-- Replaced features. As with traces, checkpoint 0 marks the live rows.
CREATE TABLE turnover (
    learner    INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    ordinal    INTEGER NOT NULL,
    step       INTEGER NOT NULL,
    network    TEXT NOT NULL,
    slot       INTEGER NOT NULL,
    removed    INTEGER NOT NULL,
    added      INTEGER NOT NULL, -- 0 if the slot was left empty
    utility    REAL NOT NULL,
    age        INTEGER NOT NULL,
    PRIMARY KEY (learner, checkpoint, ordinal)
) WITHOUT ROWID;

CREATE TRIGGER turnover_kept AFTER INSERT ON checkpoints WHEN new.kind != 'auto' BEGIN
    INSERT OR REPLACE INTO turnover
        SELECT learner, new.id, ordinal, step, network, slot, removed, added, utility, age
        FROM turnover WHERE learner = new.learner AND checkpoint = 0;
END;

CREATE TRIGGER turnover_dropped AFTER DELETE ON checkpoints WHEN old.kind != 'auto' BEGIN
    DELETE FROM turnover WHERE learner = old.learner AND checkpoint = old.id;
END;

CREATE VIEW replacements AS
SELECT name AS learner, step, network, slot, removed, nullif(added, 0) AS added, utility, age
FROM learners JOIN turnover ON turnover.learner = learners.id AND turnover.checkpoint = 0;

-- When the learner next needs a history or scheduled checkpoint taken or dropped; 0 for never.
ALTER TABLE learners ADD COLUMN upkeep REAL NOT NULL DEFAULT 0;

-- Two more kinds of checkpoint. This is SQLite's own way to widen a CHECK without copying a table.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, '''undo'')', '''undo'', ''history'', ''scheduled'')')
WHERE name = 'checkpoints';
PRAGMA writable_schema = RESET;

-- The journal rows that recovery no longer needs, back to the oldest history checkpoint.
CREATE TABLE kept_journal (
    learner  INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    entries  INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    body     BLOB NOT NULL
);
CREATE UNIQUE INDEX kept_journal_order ON kept_journal (learner, seq);

CREATE TRIGGER history_dropped AFTER DELETE ON checkpoints WHEN old.kind = 'history' BEGIN
    INSERT OR REPLACE INTO purges VALUES (old.learner, old.id, 0);
END;

-- What is left to do before the files hold nothing but their rows.
CREATE TABLE scrubbing (
    wanted   INTEGER NOT NULL,
    littered INTEGER NOT NULL -- pages have been freed without being zeroed, as earlier versions did
);
INSERT INTO scrubbing
SELECT 0, freelist_count > 0 OR EXISTS (SELECT 1 FROM learners) FROM pragma_freelist_count;
