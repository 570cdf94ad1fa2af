"""Nodes that join, leave, die, sleep and lose the database."""

import itertools
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from clusters import EXAMPLE, LINEAR, keyed
from harness import Client, refused
from measure import counter, resident_bytes
from nodes import SLOTS, cut, members
from watch import is_sanitised, wait_until


def learn(learner, key):
    return learner.client.call("POST", learner.path + "/update", EXAMPLE, keyed(key))["step"]


def test_on_sqlite_one_node_has_every_slot(daemon, create):
    create("regression")
    assert daemon.call("GET", "/readyz") == {"status": "ready"}
    assert members(daemon) == {
        daemon.url: {"url": daemon.url, "alive": True, "slots": SLOTS, "learners": 1}}


def test_nodes_level_out_as_they_come_and_go(cluster):
    first, = cluster.start(1, lease=1)
    names = [f"n{number:02}" for number in range(24)]
    for name in names:
        first.learner(name).client.call("PUT", f"/v1/learners/{name}", LINEAR)
        learn(first.learner(name), "k")
    second, third = cluster.start(2, lease=1)

    def accounts_agree():
        known, owners = members(second), [first.owner_of(name) for name in names]
        return list(known) == sorted(node.url for node in cluster.nodes) and all(
            0 < known[node.url]["learners"] == owners.count(node.url) == counter(node, "learners")
            and known[node.url]["slots"] == counter(node, "slots") for node in cluster.nodes)

    wait_until(accounts_agree)
    assert second.stop() == 0
    third.stop(signal.SIGKILL)
    cluster.level()
    wait_until(lambda: members(first) == {
        first.url: {"url": first.url, "alive": True, "slots": SLOTS, "learners": len(names)},
        third.url: {"url": third.url, "alive": False, "slots": 0, "learners": 0}})
    assert [learn(first.learner(name), "again") for name in names] == [2] * len(names)


def test_a_paused_node_wakes_to_answer_nothing_stale_and_write_nothing(cluster):
    """It wakes cut off from the database, so only its own clock can warn it."""
    sleeper, other = cluster.spawn(lease=1, relayed=True), *cluster.start(1, lease=1)
    learner = sleeper.own_learner()
    assert learn(learner, "before") == 1
    calls = [("GET", "", None), ("GET", "/metrics", None), ("POST", "/predict", EXAMPLE),
             ("POST", "/update", EXAMPLE, keyed("late"))]
    clients = [Client(sleeper.port) for _ in calls]
    with cut(sleeper.to_database):
        with sleeper.paused():
            wait_until(lambda: members(other).get(other.url, {}).get("slots") == SLOTS)
            assert [learn(other.learner(learner.name), key) for key in "ab"] == [2, 3]
            for client, (method, route, *rest) in zip(clients, calls):
                client.send(method, learner.path + route, *rest)
        for client in clients:
            refused(client.receive(), 503, "cut_off")
    cluster.level()
    assert cluster.count("replies") == 3
    assert learn(learner, "late") == 4
    other.stop(signal.SIGKILL)
    assert learner.get()["step"] == cluster.count("replies") == 4


def test_a_rolling_restart_fails_no_keyed_call(cluster):
    """As a load balancer would, callers leave out the node that is restarting. None retries."""
    ring = cluster.start(3, lease=3)
    learners = [node.own_learner() for node in ring]
    serving, turns = list(ring), [threading.Lock() for _ in learners]

    def feed(learner, turn):
        for step in itertools.count(1):
            with turn:
                if not serving:
                    return step - 1
                reply = Client(serving[step % len(serving)].port).request(
                    "POST", learner.path + "/update", EXAMPLE, keyed(str(step)))
            assert (reply.status, reply.json.get("step")) == (200, step), reply.body
            time.sleep(0.005)

    def serve_from(nodes):
        with turns[0], turns[1], turns[2]:
            serving[:] = nodes

    with ThreadPoolExecutor() as pool:
        feeds = [pool.submit(feed, *pair) for pair in zip(learners, turns)]
        try:
            for node in ring:
                serve_from([each for each in ring if each is not node])
                assert node.stop() == 0
                node.start()
                wait_until(node.is_ready)
        finally:
            serve_from([])
    assert [learner.get()["step"] for learner in learners] == [each.result() for each in feeds]


def test_with_the_database_away_calls_are_refused_and_service_returns(cluster, postgres):
    node, = cluster.start(1, lease=1)
    learner = node.own_learner()
    assert learn(learner, "before") == 1
    large = b'{"x": {"size": 1}, "y": 1}' + b" " * 2**19

    def refuse(count):
        for number in range(count):
            reply = node.request("POST", learner.path + "/update", large, keyed(f"away-{number}"))
            assert "outcome" not in refused(reply, 503, "cut_off")
            assert int(reply.headers["Retry-After"]) > 0
        return counter(node, "memory_used_bytes"), resident_bytes(node.process.pid)

    postgres.primary.stop()
    try:
        wait_until(lambda: not node.is_ready())
        for path in "/readyz", learner.path, "/v1/learners":
            reply = node.request("GET", path)
            assert reply.status == 503 and "Retry-After" in reply.headers, reply.body
        assert node.call("GET", "/healthz")["status"] == "degraded"
        assert counter(node, "lease_held") == 0
        before, after = refuse(10), refuse(200)
        assert after[0] < before[0] + 2 * len(large)
        assert after[1] < before[1] + 40 * len(large) or is_sanitised(node)  # it delays each free
    finally:
        postgres.primary.start()
        postgres.wait_for_standby()
    assert learn(learner, "after") == 2
    wait_until(lambda: node.call("GET", "/healthz")["status"] == "ok")


def test_an_id_expires_on_the_new_owner_with_no_call(cluster):
    first, heir = cluster.start(2, lease=1)
    learner = first.own_learner(
        definition={**LINEAR, "params": {"pending_ttl": 2, "default_y": 0}})
    learner.predict(EXAMPLE["x"], id="order")
    first.stop(signal.SIGKILL)
    wait_until(lambda: cluster.count("pending") == 0)
    metrics = heir.learner(learner.name).get("/metrics")
    assert (metrics["step"], metrics["expired"], metrics["pending"]) == (1, 1, 0)
