-- As in SQLite: the state of a large checkpoint is these, and then the `state` of its own row.
CREATE TABLE parts (
    learner    bigint NOT NULL,
    checkpoint bigint NOT NULL,
    ordinal    bigint NOT NULL,
    bytes      bytea NOT NULL,
    PRIMARY KEY (learner, checkpoint, ordinal)
);
ALTER TABLE parts ALTER bytes SET STORAGE EXTERNAL;

CREATE FUNCTION coppice_drop_parts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'checkpoints' THEN
        DELETE FROM parts WHERE learner = old.learner AND checkpoint = old.id;
    ELSE
        DELETE FROM parts WHERE learner = old.learner;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER parts_dropped AFTER DELETE ON checkpoints
FOR EACH ROW EXECUTE FUNCTION coppice_drop_parts();

-- The end of a deleted learner's purge takes those that never had a checkpoint.
CREATE TRIGGER parts_purged AFTER DELETE ON purges
FOR EACH ROW WHEN (old.checkpoint = 0) EXECUTE FUNCTION coppice_drop_parts();
