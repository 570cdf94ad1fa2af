"""Limits on requests, memory and connections, fairness between clients, and stopping."""

import concurrent.futures
import contextlib
import http.client
import json
import resource
import select
import signal
import socket
import struct

import pytest

from harness import NDJSON, Learner, plain, refused
from measure import counter, resident_bytes
from watch import is_sanitised, wait_until

MIB = 1 << 20
EXAMPLE = {"x": {"n": 1}, "y": 2}
SMALL = {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 8}}


def make(daemon, name="a", **changes):
    return Learner(daemon, name).create({**SMALL, **changes})


def head(path, length):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


def post(path, body):
    data = json.dumps(body).encode()
    return head(path, len(data)) + data


def receive(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


def is_readable(connection):
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


@pytest.fixture
def connect():
    """connect(daemon, first_bytes) gives a socket, which is closed after the test."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as stack:
        def open_one(daemon, data=b""):
            connection = socket.create_connection(("127.0.0.1", daemon.port), timeout=120)
            stack.enter_context(connection).sendall(data)
            return connection
        yield open_one


def excesses():
    """Routes, bodies just over a limit or far over it, and the refusal of each."""
    yield "update", b" " * (32 * MIB + 1), 413, "body_too_large"
    yield "update", b'{"x":' + b"[" * 16 + b"]" * 16 + b"}", 422, "too_deep"
    yield "update", b"[" * (30 * MIB), 422, "too_deep"
    yield "update", {"x": {f"i{n}": 1 for n in range(10001)}, "y": 1}, 422, "too_many_inputs"
    yield "predict", {"x": [0] * 10001}, 422, "too_many_inputs"
    yield "update", b'{"x":[' + b"0," * (15 * MIB) + b'0],"y":1}', 422, "too_many_values"
    yield "update", b'{"x":{},"y":[' + b"0," * (15 * MIB) + b"0]}", 422, "too_many_values"
    yield "update", {"x": {"n" * 257: 1}, "y": 1}, 422, "name_too_long"
    yield "update", [{"x": {}, "y": n} for n in range(1001)], 422, "too_many_classes"
    yield "update", [{"x": {f"i{n}": 1}, "y": 1} for n in range(10001)], 422, "too_many_inputs"
    yield "predict", b"[" + b'{"x":{}},' * 1000000 + b'{"x":{}}]', 413, "batch_too_large"
    yield "", {**SMALL, "params": {"features": 4097}}, 422, "invalid_param"
    yield "", {"task": "classification", "classes": list(range(1001))}, 422, "too_many_classes"
    yield "", {**SMALL, "inputs": [{"name": "c", "levels": list(map(str, range(1025)))}]}, \
        422, "too_many_levels"
    yield "", {**SMALL, "inputs": [{"name": f"i{n}"} for n in range(10001)]}, 422, "too_many_inputs"
    yield "update", {"x": [1] * 10000, "y": 1}, 507, "memory_full"


def test_every_limit_is_refused_within_the_budget(start_daemon):
    daemon = start_daemon("--memory", "100M")
    learner = make(daemon, task="classification", params={"features": 4096})
    before, wrong = learner.snapshot(), []
    for number, (route, body, status, code) in enumerate(excesses()):
        reply = (learner.request("POST", "/" + route, body) if route
                 else daemon.request("PUT", "/v1/learners/b", body))
        if (reply.status, reply.json.get("code")) != (status, code):
            wrong.append((number, reply.body[:300]))
    assert not wrong
    assert learner.snapshot() == before and counter(daemon, "learners") == 1
    assert counter(daemon, "memory_used_bytes") == learner.get()["memory"]
    assert is_sanitised(daemon) or resident_bytes(daemon.process.pid, "VmHWM") < 150 * MIB


def test_a_chunked_body_meets_the_same_limit(start_daemon):
    daemon = start_daemon("--max-body", "4K")
    daemon.connection.request("POST", make(daemon).path + "/update", iter([b" " * 1000] * 5))
    assert daemon.connection.getresponse().status == 413


def test_levels_past_the_cap_cost_no_more_memory(daemon):
    learner, used = make(daemon), []
    for start in (0, 4000):
        learner.learn([{"x": {"id": f"user {n}"}, "y": 1} for n in range(start, start + 4000)])
        used.append(learner.get()["memory"])
    assert used[0] == used[1]


def test_the_budget_counts_bodies_growth_and_traces(start_daemon):
    daemon = start_daemon("--memory", "8M")
    learner = make(daemon, params={"features": 512, "trace_every": 1})
    learner.update({"n": 1}, 1)
    before = learner.snapshot()
    for body in (b" " * 9 * MIB, {"x": {f"i{n}": 1 for n in range(5000)}, "y": 1},
                 [EXAMPLE] * 2000):
        refused(learner.request("POST", "/update", body), 507, "memory_full", "--memory")
        assert learner.snapshot() == before
    assert learner.update({"n": 1}, 1)["step"] == 2


def test_2000_learners_work_under_a_budget_that_holds_200(start_daemon):
    definition = {**SMALL, "params": {"features": 32, "metrics_window": 10}}
    lessons = [[{"x": {"a": n + turn, "b": "text"}, "y": n} for n in range(3)] for turn in range(2)]
    twin = Learner(start_daemon(), "twin").create(definition)
    expected = [twin.learn(lesson) for lesson in lessons]
    budget = 200 * twin.get()["memory"]
    daemon = start_daemon("--memory", str(budget))

    def work(share):
        client = plain.Client(daemon.port)
        for turn, lesson in enumerate(lessons):
            for n in range(share, 2000, 4):
                if turn == 0:
                    client.call("PUT", f"/v1/learners/l{n}", definition)
                assert client.call("POST", f"/v1/learners/l{n}/update", lesson) == expected[turn]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert counter(daemon, "learners") == 2000 and counter(daemon, "loads_total") >= 1800
    assert 150 <= counter(daemon, "learners_loaded") <= 200
    assert counter(daemon, "memory_used_bytes") <= budget


@pytest.mark.parametrize("count, threads", [(128, 1), (256, 1), (256, 2), (2000, 2)])
def test_simultaneous_connections_are_all_served(start_daemon, connect, count, threads):
    daemon = start_daemon("--threads", str(threads))
    request = post(make(daemon).path + "/update", EXAMPLE)
    connections, steps = [connect(daemon) for _ in range(count)], []
    wait_until(lambda: counter(daemon, "http_connections") == count + 1)
    for _ in range(3):
        with paused(daemon):  # so that every socket is ready at once
            for connection in connections:
                connection.sendall(request)
        steps += [receive(connection)[1]["step"] for connection in connections]
    assert sorted(steps) == list(range(1, 3 * count + 1))


@contextlib.contextmanager
def paused(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_silent_and_trickling_clients_are_cut_off(start_daemon, connect):
    daemon = start_daemon("--timeout", "0.5")
    silent = [connect(daemon), connect(daemon, head("/v1/learners/a/update", 100) + b"{")]
    trickling = [connect(daemon, b"GET /healthz HTTP/1.1\r\nX: "),
                 connect(daemon, head("/v1/learners/a/update", 1000000))]

    def all_are_cut():
        for connection in trickling:
            with contextlib.suppress(OSError):
                connection.send(b" ")
        return all(map(is_readable, silent + trickling))

    wait_until(all_are_cut)
    assert daemon.call("GET", "/healthz")["status"] == "ok"


def test_idle_clients_make_way_at_the_cap(start_daemon, connect):
    daemon = start_daemon("--max-connections", "16", "--threads", "2")
    for n in range(100):
        connect(daemon, head("/v1/learners/a/update", 100)[:n])
    assert make(daemon).update({"n": 1}, 1)["step"] == 1
    wait_until(lambda: counter(daemon, "http_connections") <= 16)


def test_stalled_uploads_cannot_keep_the_budget_from_a_learner(start_daemon, connect):
    daemon = start_daemon("--memory", "8M", "--threads", "1")
    learner = make(daemon, params={"features": 512})
    learner.update(list(range(40)), 1)
    for size in [MIB] * 8 + [MIB // 4] * 8 + [MIB // 16] * 8:
        connect(daemon, head(learner.path + "/update", 30 * MIB) + b" " * (size * 3 // 4))
        for _ in range(30):  # each is a round of the loop, in which it reads on
            daemon.call("GET", "/healthz")
    assert learner.update(list(range(40)), 1)["step"] == 2
    large = b"[]" + b" " * 100000
    wait_until(lambda: learner.request("POST", "/update", large).status == 200)


def test_vanishing_clients_leave_nothing_behind(start_daemon, connect):
    daemon = start_daemon("--timeout", "1000")
    learner = make(daemon)
    request = post(learner.path + "/update", [EXAMPLE] * 2000)
    with paused(daemon):  # so that it meets a client's last bytes and its going together
        for n in range(40):
            connection = connect(daemon, request if n % 2 else request[:n * 1000 + 1])
            if n % 4 > 1:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            connection.close()
    wait_until(lambda: counter(daemon, "http_connections") == 1)
    wait_until(lambda: counter(daemon, "memory_used_bytes") == learner.get()["memory"])
    assert learner.get()["step"] % 2000 == 0


def test_a_client_that_closes_only_its_sending_side_is_answered(daemon, connect):
    learner = make(daemon, params={"features": 1024})
    connection = connect(daemon, post(learner.path + "/update", [EXAMPLE] * 20000))
    connection.shutdown(socket.SHUT_WR)
    assert receive(connection)[1][-1]["step"] == 20000


def test_a_client_that_reads_nothing_holds_up_nobody(start_daemon, connect):
    daemon = start_daemon("--threads", "1")
    learner = make(daemon, task="classification", classes=list(range(300)))
    learner.update({"n": 1}, 1)
    deaf = connect(daemon, post(learner.path + "/predict", [{"x": {}}] * 2000))
    wait_until(lambda: is_readable(deaf))
    assert learner.update({"n": 1}, 1)["step"] == 2


def test_a_big_batch_holds_up_neither_another_learner_nor_health(start_daemon, connect):
    daemon = start_daemon("--threads", "1")
    big, other = make(daemon, "big", params={"features": 4096}), make(daemon, "other")
    idle = counter(daemon, "memory_used_bytes")
    # Far more work than the test will wait for.
    body = (json.dumps({"x": [1] * 40, "y": 1}, separators=",:") + "\n").encode() * 100000
    batch = connect(daemon, head(big.path + "/update", len(body))[:-2]
                    + f"Content-Type: {NDJSON['Content-Type']}\r\n\r\n".encode() + body)
    wait_until(lambda: counter(daemon, "memory_used_bytes") > idle + 3 * len(body))
    for route in ("/predict", "/checkpoints") * 50:  # more than there are workers
        connect(daemon, post(big.path + route, {}))
    for step in range(1, 101):
        assert other.update({"n": 1}, 1)["step"] == step
        assert daemon.call("GET", "/healthz")["status"] == "ok"
    assert not is_readable(batch)
    daemon.stop(signal.SIGKILL)


def test_a_stop_under_load_answers_all_that_it_learned(daemon):
    path = make(daemon).path

    def work(size):
        client, batch, learned = plain.Client(daemon.port), [EXAMPLE] * size, 0
        with contextlib.suppress(OSError, http.client.HTTPException):
            while (reply := client.request("POST", path + "/update", batch)).status == 200:
                learned += size
            refused(reply, 503, "shutting_down")
        return learned

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(work, size) for size in (1, 1, 1, 1, 2, 30, 300, 3000)]
        try:
            wait_until(lambda: counter(daemon, "steps_total") > 10000)
        finally:
            assert daemon.stop() == 0
        learned = sum(client.result() for client in clients)
    assert not (daemon.folder / "coppice.db-wal").exists()
    daemon.start()
    newest = daemon.call("GET", path + "/checkpoints")["checkpoints"][-1]
    assert daemon.call("GET", path)["step"] == newest["step"] == learned
