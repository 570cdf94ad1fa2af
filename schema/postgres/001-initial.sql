-- A learner's tables have the columns of SQLite's, which the files in the folder above describe.
-- Whatever a user names is bytea, since text can hold neither a NUL nor a broken character.

CREATE TABLE coppice_version (version bigint NOT NULL);
INSERT INTO coppice_version VALUES (0);

CREATE TABLE learners (
    id           bigint PRIMARY KEY, -- the id of the node that made it, times 2^32, plus a count
    name         text COLLATE "C" NOT NULL UNIQUE,
    task         text NOT NULL,
    algorithm    text NOT NULL,
    revision     bigint NOT NULL,
    frozen       bigint NOT NULL,
    due          float8 NOT NULL,
    behind_since float8 NOT NULL,
    upkeep       float8 NOT NULL,
    checkpoints  bigint NOT NULL,
    slot         bigint NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX learners_by_slot ON learners (slot);

CREATE TABLE journal (
    learner  bigint NOT NULL,
    seq      bigint NOT NULL,
    entries  bigint NOT NULL,
    step     bigint NOT NULL,
    checksum bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (learner, seq)
);

CREATE TABLE kept_journal (
    learner  bigint NOT NULL,
    seq      bigint NOT NULL,
    entries  bigint NOT NULL,
    checksum bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (learner, seq)
);

CREATE TABLE checkpoints (
    learner  bigint NOT NULL,
    id       bigint NOT NULL,
    kind     text NOT NULL,
    label    bytea NOT NULL,
    step     bigint NOT NULL,
    time     float8 NOT NULL,
    seq      bigint NOT NULL,
    checksum bigint NOT NULL,
    state    bytea NOT NULL,
    PRIMARY KEY (learner, id)
);

CREATE TABLE unreadable (
    learner    bigint NOT NULL,
    checkpoint bigint NOT NULL,
    PRIMARY KEY (learner, checkpoint)
);

-- The conditions `ordinal > 0` and `position > 0` always hold. They keep a plan that was made while
-- the table was small from looking for one id or key along all of a learner's.
CREATE TABLE pending (
    ordinal  bigserial,
    learner  bigint NOT NULL,
    id       bytea NOT NULL,
    time     float8 NOT NULL,
    body     bytea NOT NULL,
    labelled bigint NOT NULL,
    PRIMARY KEY (learner, id)
);
CREATE INDEX pending_order ON pending (learner, ordinal) WHERE ordinal > 0;
CREATE INDEX pending_labelled ON pending (learner, ordinal) WHERE labelled = 1;

CREATE TABLE replies (
    learner     bigint NOT NULL,
    key         bytea NOT NULL,
    position    bigint NOT NULL,
    time        float8 NOT NULL,
    fingerprint bigint NOT NULL,
    status      bigint NOT NULL,
    lines       bigint NOT NULL,
    body        bytea NOT NULL,
    seq         bigint NOT NULL,
    PRIMARY KEY (learner, key)
);
CREATE INDEX replies_order ON replies (learner, position) WHERE position > 0;
CREATE INDEX replies_by_age ON replies (time);

CREATE TABLE restores (
    learner bigint NOT NULL,
    seq     bigint NOT NULL,
    to_seq  bigint NOT NULL,
    time    float8 NOT NULL,
    PRIMARY KEY (learner, seq)
);

CREATE TABLE traces (
    learner    bigint NOT NULL,
    checkpoint bigint NOT NULL,
    ordinal    bigint NOT NULL,
    step       bigint NOT NULL,
    time       float8 NOT NULL,
    features   bytea NOT NULL,
    PRIMARY KEY (learner, checkpoint, ordinal)
);

CREATE TABLE history (
    learner     bigint NOT NULL,
    checkpoint  bigint NOT NULL,
    ordinal     bigint NOT NULL,
    step        bigint NOT NULL,
    time        float8 NOT NULL,
    count       float8 NOT NULL,
    score       float8 NOT NULL,
    loss        float8 NOT NULL,
    prior_score float8 NOT NULL,
    prior_loss  float8 NOT NULL,
    last_score  float8 NOT NULL,
    last_loss   float8 NOT NULL,
    extra_score float8 NOT NULL,
    extra_loss  float8 NOT NULL,
    PRIMARY KEY (learner, checkpoint, ordinal)
);

CREATE TABLE turnover (
    learner    bigint NOT NULL,
    checkpoint bigint NOT NULL,
    ordinal    bigint NOT NULL,
    step       bigint NOT NULL,
    network    bytea NOT NULL,
    slot       bigint NOT NULL,
    removed    bigint NOT NULL,
    added      bigint NOT NULL,
    utility    float8 NOT NULL,
    age        bigint NOT NULL,
    PRIMARY KEY (learner, checkpoint, ordinal)
);

CREATE TABLE notices (
    id      bigint PRIMARY KEY,
    learner bigint NOT NULL,
    name    text NOT NULL,
    time    float8 NOT NULL,
    step    bigint NOT NULL,
    kind    bytea NOT NULL,
    subject bytea NOT NULL,
    detail  bytea NOT NULL
);
CREATE INDEX notices_order ON notices (learner, id);

-- Readers follow the ids, so they must rise in order of commit. The lock on this row sees to that,
-- and a sequence would not.
CREATE TABLE last_notice (id bigint NOT NULL);
INSERT INTO last_notice VALUES (0);

CREATE TABLE purges (
    learner    bigint NOT NULL,
    checkpoint bigint NOT NULL, -- 0 for the whole learner; else only its journal that is too old
    PRIMARY KEY (learner, checkpoint)
);

-- Weights hardly compress, and trying would take longer than writing them.
ALTER TABLE journal ALTER body SET STORAGE EXTERNAL;
ALTER TABLE kept_journal ALTER body SET STORAGE EXTERNAL;
ALTER TABLE checkpoints ALTER state SET STORAGE EXTERNAL;

-- Writes that take more than one statement.

CREATE FUNCTION coppice_history_start(own bigint) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT min(seq) FROM checkpoints WHERE learner = own AND kind = 'history'
$$;

CREATE FUNCTION coppice_drop_samples(own bigint, kept bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM traces WHERE learner = own AND checkpoint = kept;
    DELETE FROM history WHERE learner = own AND checkpoint = kept;
    DELETE FROM turnover WHERE learner = own AND checkpoint = kept;
END $$;

CREATE FUNCTION coppice_copy_samples(own bigint, source bigint, target bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM coppice_drop_samples(own, target);
    INSERT INTO traces
        SELECT learner, target, ordinal, step, time, features
        FROM traces WHERE learner = own AND checkpoint = source;
    INSERT INTO history
        SELECT learner, target, ordinal, step, time, count, score, loss, prior_score, prior_loss,
               last_score, last_loss, extra_score, extra_loss
        FROM history WHERE learner = own AND checkpoint = source;
    INSERT INTO turnover
        SELECT learner, target, ordinal, step, network, slot, removed, added, utility, age
        FROM turnover WHERE learner = own AND checkpoint = source;
END $$;

CREATE FUNCTION coppice_drop_checkpoint(own bigint, doomed bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    was text;
BEGIN
    DELETE FROM checkpoints WHERE learner = own AND id = doomed RETURNING kind INTO was;
    IF was != 'auto' THEN
        PERFORM coppice_drop_samples(own, doomed);
    END IF;
    IF was = 'history' THEN
        INSERT INTO purges VALUES (own, doomed) ON CONFLICT DO NOTHING;
    END IF;
END $$;

-- Run i starts at offset starts[i], and becomes lengths[i] times the byte fills[i].
CREATE FUNCTION coppice_edited(stored bytea, starts int[], lengths int[], fills int[]) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    old bytea := stored || ''; -- fetched once, and not for each piece
    pieces bytea[] := '{}';
    done int := 0;
BEGIN
    FOR i IN 1 .. cardinality(starts) LOOP
        IF starts[i] < done OR starts[i] + lengths[i] > length(old) THEN
            RAISE 'an edit does not fit its journal row';
        END IF;
        pieces[i] := substr(old, done + 1, starts[i] - done)
                     || decode(repeat(lpad(to_hex(fills[i]), 2, '0'), lengths[i]), 'hex');
        done := starts[i] + lengths[i];
    END LOOP;
    RETURN coalesce((SELECT string_agg(piece, '' ORDER BY place)
                     FROM unnest(pieces) WITH ORDINALITY AS listed (piece, place)), '')
           || substr(old, done + 1);
END $$;

-- Deletes up to `most` rows for one row of `purges`, and that row too once none is left.
CREATE FUNCTION coppice_purge(own bigint, kept bigint, most bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    place text;
    gone bigint;
BEGIN
    IF kept != 0 THEN
        DELETE FROM kept_journal WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM kept_journal
            WHERE learner = own AND seq <= coalesce(coppice_history_start(own), 1::bigint << 62)
            LIMIT most));
        GET DIAGNOSTICS gone = ROW_COUNT;
        most := most - gone;
    ELSE
        FOREACH place IN ARRAY '{journal, kept_journal, pending, replies, restores, traces, history,
                                 notices, turnover, checkpoints, unreadable}'::text[] LOOP
            EXECUTE format('DELETE FROM %1$I WHERE ctid = ANY (ARRAY('
                           'SELECT ctid FROM %1$I WHERE learner = $1 LIMIT $2))', place)
                USING own, most;
            GET DIAGNOSTICS gone = ROW_COUNT;
            most := most - gone;
            EXIT WHEN most = 0;
        END LOOP;
    END IF;
    DELETE FROM purges WHERE learner = own AND checkpoint = kept AND most > 0;
END $$;

-- These views are for people, and keep their columns from release to release.

CREATE FUNCTION coppice_readable(bytes bytea) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN convert_from(bytes, 'UTF8');
EXCEPTION WHEN data_exception THEN
    RETURN encode(bytes, 'escape');
END $$;

CREATE VIEW utility_traces AS
SELECT name AS learner, step, time, (feature ->> 0)::numeric::bigint AS feature,
       feature ->> 1 AS network, (feature ->> 2)::numeric::bigint AS slot,
       (feature ->> 3)::float8 AS utility
FROM learners JOIN traces ON traces.learner = learners.id AND checkpoint = 0,
     json_array_elements(encode(features, 'escape')::json) AS feature
WHERE feature ->> 1 NOT LIKE 'expert:%';

CREATE VIEW expert_shares AS
SELECT name AS learner, step, time, substr(expert ->> 1, length('expert:') + 1) AS expert,
       (expert ->> 3)::float8 AS share
FROM learners JOIN traces ON traces.learner = learners.id AND checkpoint = 0,
     json_array_elements(encode(features, 'escape')::json) AS expert
WHERE expert ->> 1 LIKE 'expert:%';

CREATE VIEW metric_history AS
SELECT name AS learner, step, time, trunc(count)::bigint AS count,
       CASE task WHEN 'classification' THEN score / nullif(count, 0) END AS accuracy,
       CASE task WHEN 'classification' THEN loss / nullif(count, 0) END AS log_loss,
       CASE task WHEN 'regression' THEN score / nullif(count, 0) END AS mae,
       CASE task WHEN 'regression' THEN loss / nullif(count, 0) END AS mse,
       CASE task WHEN 'control' THEN score / nullif(count, 0) END AS mean_return
FROM learners JOIN history ON history.learner = learners.id AND checkpoint = 0;

CREATE VIEW reward_history AS
SELECT name AS learner, step, time, trunc(count)::bigint AS count,
       score / nullif(count, 0) AS mean_reward,
       prior_score / nullif(prior_loss, 0) AS greedy, prior_loss AS greedy_weight,
       last_score / nullif(last_loss, 0) AS uniform, last_loss AS uniform_weight,
       extra_score / nullif(extra_loss, 0) AS baseline, extra_loss AS baseline_weight
FROM learners JOIN history ON history.learner = learners.id AND checkpoint = 0
WHERE task = 'choice';

CREATE VIEW events AS
SELECT id, name AS learner, time, step, coppice_readable(kind) AS kind,
       coppice_readable(subject) AS subject, coppice_readable(detail) AS detail
FROM notices WHERE notices.learner = 0 OR (SELECT true FROM learners WHERE id = notices.learner);

CREATE VIEW replacements AS
SELECT name AS learner, step, coppice_readable(network) AS network, turnover.slot, removed,
       nullif(added, 0) AS added, utility, age
FROM learners JOIN turnover ON turnover.learner = learners.id AND checkpoint = 0;
