"""Proxies, shared domains, signals, wrong clocks and the memory limit."""

import concurrent.futures
import json
import signal
import socket

import pytest

from harness import NDJSON, Client, Learner, refused, sql
from measure import counter, cpu_seconds
from watch import wait_until

EXAMPLE = {"x": {"n": 1}, "y": 2}
SMALL = {"algorithm": "generate_and_test", "params": {"features": 8}}


def send(daemon, target, *headers, method="POST", body=json.dumps(EXAMPLE)):
    """The status of a request that goes as it is written."""
    lines = [f"{method} {target} HTTP/1.1", *headers, f"Content-Length: {len(body)}", "", body]
    with socket.create_connection(("127.0.0.1", daemon.port), timeout=60) as link:
        link.sendall("\r\n".join(lines).encode())
        return int(link.makefile("rb").readline().split()[1])


def cookies(size, count):
    return ["Cookie: " + "; ".join(f"c{n}=".ljust(size // count - 2, "v") for n in range(count))]


def padding(size, count):
    return [f"X-{n}: ".ljust(size // count - 2, "v") for n in range(count)]


@pytest.mark.parametrize("make, count", [(cookies, 1), (cookies, 40), (cookies, 200), (padding, 1),
                                         (padding, 40), (padding, 200)])
def test_large_headers_are_answered_or_refused_and_never_learned_unanswered(create, make, count):
    learner = create("regression", **SMALL)
    statuses = {size: send(learner.client, learner.path + "/update", "Host: localhost",
                           f"Idempotency-Key: {size}", *make(size, count))
                for size in [*range(2048, 15000, 256), *range(15000, 17000, 32), 30000]}
    assert set(statuses.values()) == {200, 431}
    assert learner.get()["step"] == list(statuses.values()).count(200)
    assert count > 40 or all(statuses[size] == 200 for size in statuses if size <= 12 * 1024)


def test_headers_over_the_limit_get_a_coded_error(create):
    reply = create("regression").request("POST", "/update", EXAMPLE, {"X-Trace": "v" * 15000})
    refused(reply, 431, "headers_too_large", "12 KB")


def test_a_whole_url_is_served_and_its_host_is_the_one_that_counts(daemon, create):
    learner = create("regression", **SMALL)
    for start in ("http://localhost", "HTTPS://127.0.0.1:8470", "http://[::1]:1"):
        assert send(daemon, f"{start}{learner.path}/update?on_error=skip", "Host: other") == 200
    assert send(daemon, f"http://other{learner.path}/update", "Host: localhost") == 403
    assert send(daemon, "http://localhost", "Host: localhost", method="GET", body="") == 200
    assert learner.get()["step"] == 3


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2])
def test_a_signal_that_is_no_stop_is_survived(daemon, number):
    daemon.process.send_signal(number)
    assert daemon.call("GET", "/healthz")["status"] == "ok"
    assert daemon.stop() == 0 and "stopping on SIGTERM" in daemon.log


def test_ids_expire_after_the_clock_has_been_years_ahead(daemon, create):
    learner = create("regression", params={"pending_ttl": 1000})
    learner.predict({"n": 1}, id="from the future")
    daemon.stop()
    sql(daemon.db, "UPDATE pending SET time = time + 1e8")
    sql(daemon.db, "UPDATE learners SET due = due + 1e8")
    daemon.start()
    learner.predict({"n": 1}, id="from the present")
    assert learner.get("/metrics")["pending"] == 2
    learner.patch(params={"pending_ttl": 0.05})
    assert learner.metrics_once(lambda metrics: metrics["pending"] == 0)["expired"] == 2


def test_a_stop_gives_up_a_batch_that_would_take_long(daemon, create):
    learner = create("classification", algorithm="generate_and_test", classes=list(range(500)),
                     params={"features": 4096, "trace_every": 10**9})
    learner.update({"n": 1}, 1)
    rows = b'{"x":{"n":2},"y":1}\n' * 30000
    before = cpu_seconds(daemon.process.pid)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        batch = pool.submit(Client(daemon.port).request, "POST", learner.path + "/update", rows,
                            NDJSON)
        wait_until(lambda: cpu_seconds(daemon.process.pid) > before + 0.3)
        assert daemon.stop() == 0
        refused(batch.result(), 503, "shutting_down")
    daemon.start()
    assert learner.get()["step"] == 1


def test_unloading_a_learner_cuts_its_journal_short(start_daemon):
    daemon = start_daemon("--memory", "4M")
    busy = Learner(daemon, "busy").create({"task": "regression", **SMALL})
    busy.learn([{"x": {"n": n}, "y": n} for n in range(3000)])
    said = busy.predict({"n": 1})
    for n in range(12):
        Learner(daemon, f"n{n}").create(
            {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 4096}}
        ).update(list(range(8)), 1)
    assert counter(daemon, "unloads_total") > 0
    assert [each["step"] for each in busy.get("/checkpoints")["checkpoints"]][-1:] == [3000]
    assert busy.predict({"n": 1}) == said


def widening(first, count=16):
    return {"x": {f"i{n}": 1 for n in range(first, first + count)}, "y": 1}


def test_a_learner_at_the_memory_limit_stays_in_service(start_daemon):
    daemon = start_daemon("--memory", "6M")
    learner = Learner(daemon, "a").create(
        {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 512}})
    steps = 0
    while learner.request("POST", "/update", widening(16 * steps)).status == 200:
        steps += 1
    said, loads = learner.predict({"i1": 1}), counter(daemon, "loads_total")
    for n in range(10):
        refused(learner.request("POST", "/update", widening(16 * (steps + n))), 507, "memory_full")
        assert learner.predict({"i1": 1}) == said
    assert counter(daemon, "loads_total") == loads

    for how in (signal.SIGKILL, signal.SIGTERM):
        assert learner.post("/update", widening(0))["step"] == (steps := steps + 1)
        said = learner.predict({"i1": 1}, explain=True)
        daemon.restart(how)
        assert learner.predict({"i1": 1}, explain=True) == said
        assert len(learner.get("/features")["features"]) == 512
    copy = Learner(start_daemon(), "copy")
    assert copy.request("PUT", "/snapshot", learner.snapshot()).status == 201
    assert copy.predict({"i1": 1}, explain=True) == said
    learner.patch(inputs=[{"name": f"i{n}", "type": "ignore"} for n in range(16, 16 * steps)])
    assert learner.post("/update", widening(16 * (steps - 3)))["step"] == steps + 1


def test_a_learner_with_too_many_episodes_is_pruned(start_daemon):
    daemon = start_daemon("--memory", "1M")
    agent = Learner(daemon, "a").create({"task": "control", "actions": [0, 1]})

    def begin(episode):
        return agent.request("POST", "/act", {"episode": episode, "x": list(range(40))}).status

    full = next(n for n in range(10000) if begin(n) != 200)
    agent.get()
    loads = counter(daemon, "loads_total")
    assert {begin(full + n) for n in range(5)} == {507}
    assert counter(daemon, "loads_total") == loads
    daemon.restart()
    agent.patch(params={"pending_max": 2})
    agent.metrics_once(lambda metrics: metrics["pending"] == 2)
    assert begin(full) == 200
