-- An id whose `body` holds a label too. The index finds the oldest of these without passing the ids
-- that have none.
ALTER TABLE pending ADD COLUMN labelled INTEGER NOT NULL DEFAULT 0;
CREATE INDEX pending_labelled ON pending (learner) WHERE labelled;
