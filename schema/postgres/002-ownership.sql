-- Which node owns which learners. docs/storage.md gives the reasoning.

-- A daemon gets a new row whenever it joins. One lease covers all of its slots.
CREATE TABLE nodes (
    id        serial PRIMARY KEY,
    token     bigint NOT NULL, -- drawn by the daemon when it starts
    url       text COLLATE "C" NOT NULL UNIQUE,
    lease_end timestamptz NOT NULL,
    draining  boolean NOT NULL DEFAULT false,
    evicted   boolean NOT NULL DEFAULT false -- its lease ran out, and cannot be renewed
) WITH (fillfactor = 20);

CREATE TABLE slots (
    id    int PRIMARY KEY,
    owner int,
    epoch bigint NOT NULL DEFAULT 0 -- rises whenever the slot is taken
);
INSERT INTO slots SELECT generate_series(0, 1023);

-- Nodes and slots are locked by advisory locks, which write nothing and whose holders can be found.
-- The first key is the table's own number, so clusters in other schemas are not touched.

-- A transaction whose sender was paused or cut off halfway would hold its locks for good. No
-- timeout of the server's ends that, nor a wait for a standby.
CREATE FUNCTION coppice_end_holders(place regclass, ids int[]) RETURNS void LANGUAGE plpgsql
SET client_min_messages = error AS $$
BEGIN
    PERFORM pg_terminate_backend(pid) FROM (
        SELECT DISTINCT pid FROM pg_locks
        WHERE locktype = 'advisory' AND classid = place AND objid::int = ANY (ids) AND objsubid = 2
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND pid != pg_backend_pid()) AS holders;
END $$;

-- Starts every transaction that writes. It sets what safety rests on, whatever the server's
-- defaults are, and whichever session a pooler has given it.
CREATE FUNCTION coppice_enter(node bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_isolation') != 'read committed' THEN
        RAISE 'default_transaction_isolation must be read committed';
    END IF;
    PERFORM pg_advisory_xact_lock_shared('nodes'::regclass::int, node::int),
            set_config('client_min_messages', 'warning', true),
            CASE WHEN current_setting('synchronous_commit') = 'off'
                 THEN set_config('synchronous_commit', 'on', true) END;
END $$;

-- Fails unless the node still has these slots at these epochs, and keeps it so until the commit.
CREATE FUNCTION coppice_fence(node bigint, ids int[], epochs bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM coppice_enter(node);
    PERFORM pg_advisory_xact_lock_shared('slots'::regclass::int, id) FROM unnest(ids) AS id;
    IF (SELECT count(*) FROM slots
        WHERE id = ANY (ids) AND owner = node AND epoch = epochs[array_position(ids, id)])
       != cardinality(ids) THEN
        RAISE 'the slot has moved' USING ERRCODE = 'CP001';
    END IF;
END $$;

CREATE FUNCTION coppice_leave(node bigint, own_token bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM coppice_end_holders('nodes', ARRAY[id]) FROM nodes WHERE id = node AND token = own_token;
    PERFORM coppice_enter(node);
    DELETE FROM nodes WHERE id = node AND token = own_token;
    IF FOUND THEN
        UPDATE slots SET owner = NULL WHERE owner = node;
    END IF;
END $$;

-- Frees the slots of every node whose lease has run out.
CREATE FUNCTION coppice_evict(node bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    lapsed int[] := ARRAY(SELECT id FROM nodes WHERE NOT evicted AND lease_end < clock_timestamp());
BEGIN
    PERFORM coppice_enter(node), coppice_end_holders('nodes', lapsed);
    -- A renewal may have come since, so the lease is looked at again under the row's lock.
    lapsed := ARRAY(SELECT id FROM nodes WHERE id = ANY (lapsed) AND lease_end < clock_timestamp()
                    FOR UPDATE SKIP LOCKED);
    UPDATE nodes SET evicted = true WHERE id = ANY (lapsed);
    UPDATE slots SET owner = NULL WHERE owner = ANY (lapsed);
    DELETE FROM nodes WHERE id IN (
        SELECT id FROM nodes WHERE evicted AND lease_end < clock_timestamp() - interval '1 hour'
        FOR UPDATE SKIP LOCKED);
END $$;

-- Gives the node's new id, or 0 while another node has its URL. `former` is its last id, or 0.
CREATE FUNCTION coppice_join(former bigint, own_token bigint, own_url text, seconds float8)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    fresh bigint := 0;
BEGIN
    PERFORM coppice_leave(former, own_token), coppice_evict(former);
    DELETE FROM nodes WHERE url = own_url AND evicted;
    IF EXISTS (SELECT FROM nodes WHERE url = own_url) THEN
        -- It may be from an earlier try, whose answer was lost.
        UPDATE nodes SET lease_end = clock_timestamp() + seconds * interval '1s'
        WHERE url = own_url AND token = own_token AND id > former AND NOT evicted
        RETURNING id INTO fresh;
        RETURN coalesce(fresh, 0);
    END IF;
    -- A database that was restored from a backup would give out old ids again.
    WHILE fresh <= former LOOP
        fresh := nextval('nodes_id_seq');
    END LOOP;
    INSERT INTO nodes VALUES (fresh, own_token, own_url, clock_timestamp() + seconds * interval '1s');
    RETURN fresh;
END $$;

-- Gives the node's id, or 0 if it has been evicted.
CREATE FUNCTION coppice_renew(node bigint, own_token bigint, seconds float8, leaving boolean,
                              lapsed boolean) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    IF lapsed THEN
        PERFORM coppice_end_holders('nodes', ARRAY[node::int]);
    END IF;
    PERFORM coppice_enter(node);
    UPDATE nodes SET lease_end = clock_timestamp() + seconds * interval '1s', draining = leaving
    WHERE id = node AND token = own_token AND NOT evicted;
    RETURN CASE WHEN FOUND THEN node ELSE 0 END;
END $$;

-- Takes, of the `wanted` slots, those that are the node's already, and up to `most` free ones. Once
-- this is committed, all that was written for them before is as durable as it is, and nothing that
-- is still on its way can be.
CREATE FUNCTION coppice_claim(node bigint, wanted int[], most bigint)
RETURNS TABLE (slot bigint, new_epoch bigint) LANGUAGE plpgsql AS $$
DECLARE
    taken int[];
BEGIN
    PERFORM coppice_enter(node);
    -- The lock keeps an eviction from missing these slots.
    PERFORM FROM nodes WHERE id = node AND NOT evicted FOR KEY SHARE;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    taken := ARRAY(SELECT id FROM slots WHERE id = ANY (wanted) AND owner = node)
             || ARRAY(SELECT id FROM slots WHERE id = ANY (wanted) AND owner IS NULL
                      LIMIT most FOR UPDATE SKIP LOCKED);
    PERFORM coppice_end_holders('slots', taken);
    PERFORM pg_advisory_xact_lock('slots'::regclass::int, id) FROM unnest(taken) AS id;
    RETURN QUERY UPDATE slots SET owner = node, epoch = epoch + 1
                 WHERE id = ANY (taken) AND coalesce(owner, node) = node RETURNING id::bigint, epoch;
END $$;
