ALTER TABLE learners ADD COLUMN revision INTEGER NOT NULL DEFAULT 1; -- of its algorithm
-- When the clock was found behind the learner's oldest id or episode; else 0.
ALTER TABLE learners ADD COLUMN behind_since REAL NOT NULL DEFAULT 0;

-- The journal entry that a restore could undo; 0 if there is none.
ALTER TABLE replies ADD COLUMN seq INTEGER NOT NULL DEFAULT 0;

-- Version 1 did not record it. A restore goes back to a checkpoint, so it is enough to put each
-- reply of an update or an act between the right two checkpoints. The fields of such a reply tell
-- it from others; `replayed` marks the digest of a long batch.
WITH ends AS MATERIALIZED (SELECT learner, max(seq) AS seq FROM journal_rows GROUP BY learner),
     marks AS MATERIALIZED (SELECT learner, time, seq FROM checkpoints)
UPDATE replies SET seq = (
    SELECT min(1 + coalesce(max(marks.seq) FILTER (WHERE marks.time < replies.time), 0),
               coalesce(min(marks.seq) FILTER (WHERE marks.time >= replies.time), ends.seq, 0))
    FROM ends LEFT JOIN marks USING (learner) WHERE ends.learner = replies.learner)
WHERE learner != 0 AND EXISTS (
    SELECT 1 FROM (SELECT '"loss":' AS field UNION SELECT '"action":' UNION SELECT '"replayed":')
    WHERE instr(CAST(body AS TEXT), field) AND NOT instr(CAST(body AS TEXT), '"algorithm":'));

-- Journal entry `seq` took a learner back to what it was at entry `to_seq`. A row lasts as long as
-- the replies that it undid.
CREATE TABLE restores (
    learner INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    to_seq  INTEGER NOT NULL,
    time    REAL NOT NULL
);
CREATE UNIQUE INDEX restores_order ON restores (learner, seq);

-- Deleted learners and checkpoints whose other rows remain. Those go a few at a time, so that no
-- call waits for all of them. A learner's id is not given out again while it is here.
CREATE TABLE purges (
    learner    INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL, -- 0 for the whole learner
    damaged    INTEGER NOT NULL, -- 1 once all that remains is on damaged pages
    PRIMARY KEY (learner, checkpoint)
) WITHOUT ROWID;

DROP TRIGGER learner_deleted;
CREATE TRIGGER learner_deleted AFTER DELETE ON learners BEGIN
    INSERT OR REPLACE INTO purges VALUES (old.id, 0, 0);
END;

DROP TRIGGER checkpoint_deleted;
CREATE TRIGGER checkpoint_deleted AFTER DELETE ON checkpoints WHEN old.kind != 'auto' BEGIN
    DELETE FROM traces WHERE rowid IN (
        SELECT rowid FROM traces WHERE learner = old.learner AND checkpoint = old.id LIMIT 16);
    DELETE FROM history WHERE learner = old.learner AND checkpoint = old.id AND ordinal IN (
        SELECT ordinal FROM history WHERE learner = old.learner AND checkpoint = old.id LIMIT 16);
    INSERT OR REPLACE INTO purges SELECT old.learner, old.id, 0
        WHERE EXISTS (SELECT 1 FROM traces WHERE learner = old.learner AND checkpoint = old.id)
           OR EXISTS (SELECT 1 FROM history WHERE learner = old.learner AND checkpoint = old.id);
END;

-- A trace lists each expert too, as a feature of the network "expert:NAME".
DROP VIEW utility_traces;
CREATE VIEW utility_traces AS
SELECT learners.name AS learner, traces.step, traces.time,
       json_extract(feature.value, '$[0]') AS feature,
       json_extract(feature.value, '$[1]') AS network,
       json_extract(feature.value, '$[2]') AS slot,
       json_extract(feature.value, '$[3]') AS utility
FROM learners
JOIN traces ON traces.learner = learners.id AND traces.checkpoint = 0
JOIN json_each(traces.features) AS feature
WHERE json_extract(feature.value, '$[1]') NOT GLOB 'expert:*';

CREATE VIEW expert_shares AS
SELECT learners.name AS learner, traces.step, traces.time,
       substr(json_extract(expert.value, '$[1]'), length('expert:') + 1) AS expert,
       json_extract(expert.value, '$[3]') AS share
FROM learners
JOIN traces ON traces.learner = learners.id AND traces.checkpoint = 0
JOIN json_each(traces.features) AS expert
WHERE json_extract(expert.value, '$[1]') GLOB 'expert:*';
