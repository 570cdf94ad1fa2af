"""Commits that hang, are cancelled, arrive in part, or arrive too late."""

import select
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from clusters import EXAMPLE, keyed
from harness import Client, refused
from nodes import SLOTS, members
from watch import wait_until

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
FENCED = "SELECT pid FROM pg_locks WHERE classid = 'slots'::regclass AND mode = 'ShareLock'"


def update(learner, key, client=None, example=EXAMPLE):
    return (client or learner.client).request("POST", learner.path + "/update", example, keyed(key))


def has_answer(client):
    return bool(select.select([client.connection.sock], [], [], 0)[0])


def test_a_stalled_standby_makes_the_outcome_unknown(cluster, postgres):
    """The server would wait for ever, so the node must give up by itself."""
    node, = cluster.start(1, lease=2)
    learner = node.own_learner()
    for step in range(1, 6):  # on a busy machine, the lease may run out before the call comes
        learner.get()
        with postgres.standby_stalled():
            reply = update(learner, str(step), Client(node.port, timeout=60))
        assert reply.status == 503 and "Retry-After" in reply.headers, reply.body
        assert update(learner, str(step)).json["step"] == learner.get()["step"] == step
        if reply.json["code"] != "cut_off":
            break
    assert refused(reply, 503, "storage_failed")["outcome"] == "unknown"


def test_a_cancelled_wait_is_unknown_and_stays_so_until_the_standby_has_it(cluster, postgres):
    node, = cluster.start(1, lease=10)
    learner = node.own_learner()
    with postgres.standby_stalled(), ThreadPoolExecutor() as pool:
        first = pool.submit(update, learner, "k", Client(node.port, timeout=60))
        wait_until(lambda: cluster.rows(
            f"SELECT pg_cancel_backend(pid) {WAITING} AND pid IN ({FENCED})"))
        assert refused(first.result(), 503, "storage_failed")["outcome"] == "unknown"
        assert cluster.count("replies") == 1  # for all to see, though only the primary has it

        # Whatever the node writes to make sure of the standby is cancelled too, a few times over.
        calls = {Client(node.port): ("POST", learner.path + "/update", EXAMPLE, keyed("k")),
                 Client(node.port): ("GET", learner.path)}
        for client, call in calls.items():
            client.send(*call)

        def retry_and_cancel():
            for client in filter(has_answer, calls):
                assert client.receive().status == 503
                client.send(*calls[client])
            return cluster.rows(f"SELECT pg_cancel_backend(pid) {WAITING}")

        for _ in range(4):
            wait_until(retry_and_cancel)
    wait_until(lambda: all(map(has_answer, calls)))
    reply = update(learner, "k")
    assert reply.json["step"] == 1 and "Idempotency-Replayed" in reply.headers


@pytest.mark.parametrize("midway", [True, False], ids=["half-sent", "held-up"])
def test_a_commit_caught_in_a_partition_neither_blocks_takeover_nor_lands_after_it(cluster, midway):
    """One that is half sent holds its slot's lock. One that is held up meets only the fence."""
    lost, heir = cluster.spawn(lease=1, relayed=True), *cluster.start(1, lease=1)
    relay = lost.to_database[cluster.postgres.servers.index(cluster.postgres.primary)]
    relay.cut_at(b"doomed", midway)
    for number in range(20):  # on a busy machine, a lease may run out and the learner move
        learner, caller = lost.own_learner(f"try{number}-"), Client(lost.port)
        caller.send("POST", learner.path + "/update", {"x": {"doomed": 1}, "y": 1}, keyed("lost"))
        wait_until(lambda: not relay.passing.is_set() or has_answer(caller))
        if not relay.passing.is_set():
            break
    assert not relay.passing.is_set()
    if midway:
        wait_until(lambda: cluster.rows(FENCED))
    else:  # no word comes from the server, so this is the commit's own deadline
        wait_until(lambda: has_answer(caller))
        assert refused(caller.receive(), 503, "storage_failed")["outcome"] == "unknown"
    lost.stop(signal.SIGKILL)

    wait_until(lambda: members(heir).get(heir.url, {}).get("slots") == SLOTS)
    learner = heir.learner(learner.name)
    assert learner.get()["step"] == 0
    relay.heal()
    wait_until(lambda: not relay.ends)  # the server has read all of it, and hung up
    assert not cluster.count(f"replies JOIN learners ON learner = id AND name = '{learner.name}'")
    assert update(learner, "next").json["step"] == 1


def test_a_node_that_keeps_its_lease_but_cannot_write_gives_its_slots_up(cluster, postgres):
    ailing, = cluster.start(1, lease=2, env={**postgres.env, "PGAPPNAME": "ailing"})
    well, = cluster.start(1, lease=2)
    name = ailing.own_learner().name
    cluster.run("CREATE FUNCTION ail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                " IF current_setting('application_name') = 'ailing' THEN RAISE 'ailing'; END IF;"
                " RETURN NULL; END $$;"
                "CREATE TRIGGER ail AFTER INSERT ON journal EXECUTE FUNCTION ail();"
                "CREATE TRIGGER ail AFTER INSERT ON purges EXECUTE FUNCTION ail()")
    assert update(well.learner(name), "once").json["step"] == 1
    wait_until(lambda: not ailing.is_ready())
    assert update(ailing.learner(name), "twice").json["step"] == 2
    cluster.run("DROP FUNCTION ail CASCADE")
    wait_until(ailing.is_ready)
    cluster.level()
