-- The state of a large checkpoint is these, by `ordinal`, and then the `state` of its own row.
-- Parts that have no checkpoint are of one that is being taken, or was cut short; they go when the
-- learner has its next.
CREATE TABLE parts (
    learner    INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    ordinal    INTEGER NOT NULL,
    bytes      BLOB NOT NULL
);
CREATE UNIQUE INDEX parts_order ON parts (learner, checkpoint, ordinal);

CREATE TRIGGER parts_dropped AFTER DELETE ON checkpoints
WHEN EXISTS (SELECT 1 FROM parts WHERE learner = old.learner AND checkpoint = old.id) BEGIN
    INSERT OR REPLACE INTO purges VALUES (old.learner, old.id, 0);
END;
