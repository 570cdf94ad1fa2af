"""JSON and HTTP as they really arrive, with the traps of cJSON and libmicrohttpd."""

import contextlib
import http.client
import json
import random
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import contract
from harness import Client, Learner, Reply, refused

BODY = b'{"x": {"a": 1}, "y": 2}'
TCPI_DATA_SEGS_IN = 152  # its offset in Linux's struct tcp_info


def connect(daemon):
    return socket.create_connection(("127.0.0.1", daemon.port), timeout=60)


def head(learner, *lines):
    return "\r\n".join([f"POST {learner.path}/update HTTP/1.1", "Host: localhost", *lines,
                        "", ""]).encode()


def whole(learner):
    return head(learner, f"Content-Length: {len(BODY)}") + BODY


def receive(learner, stream):
    """Reads one reply to an update from a socket's file."""
    status = int(stream.readline().split()[1])
    headers = http.client.parse_headers(stream)
    reply = Reply(status, headers, stream.read(int(headers["Content-Length"])))
    contract.check_reply("POST", learner.path + "/update", reply)
    return reply


def exchange(learner, data):
    with connect(learner.client) as link:
        link.sendall(data)
        return receive(learner, link.makefile("rb"))


BAD_VALUES = [
    (b"NaN", 400, "malformed_json", "NaN", "null"),
    (b"-Infinity", 400, "malformed_json", "Infinity"),
    (b"01", 400, "malformed_json", "offset 12"),
    (b"1.", 400, "malformed_json", "offset 12"),
    (b"'a'", 400, "malformed_json", "offset 12"),
    (b"1,", 400, "malformed_json", "offset 14"),
    (b'"\xff"', 400, "malformed_json", "UTF-8"),
    (b'"\xed\xa0\x80"', 400, "malformed_json", "UTF-8"),
    (b'"\\ud800"', 400, "malformed_json", "surrogate"),
    (b'"\\x"', 400, "malformed_json", "escape"),
    (b'"a\tb"', 400, "malformed_json", "control"),
    (b"1\0", 400, "malformed_json", "offset 13"),
    (b"1e999", 422, "invalid_number", "too large"),
    (b'"a\\u0000b"', 422, "invalid_string", "u0000"),
    (b'1, "b\\u0000c": 2', 422, "invalid_string", "u0000"),
    (b'1, "a": 2', 422, "duplicate_key", '"a"'),
    (b'1, "\\u0061": 2', 422, "duplicate_key", '"a"'),
    (b"[" * 15 + b"]" * 15, 422, "too_deep", "16"),
    (b"[" * 100000, 422, "too_deep", "16"),
    (b"[" + b"[]," * 200000 + b"1]", 422, "too_many_values", "200,000"),
]


def test_json_is_read_strictly(create):
    learner = create("regression")
    for value, *expected in BAD_VALUES:
        for route in ["/update", "/predict"]:
            body = b'{"x": {"a": ' + value + b'}, "y": 1}'
            refused(learner.request("POST", route, body), *expected)
    for body in [BODY[:cut] for cut in range(len(BODY))] + [BODY + b"x", b"[" + BODY + b",]"]:
        refused(learner.request("POST", "/update", body), 400, "malformed_json", "offset")
    refused(learner.request("POST", "/update", b'{"x": {}, "y": 1, "y": 2}'), 422, "duplicate_key")
    for method, body in [("PUT", b'{"task": "regression", "task": "regression"}'),
                         ("PATCH", b'{"params": {"trace_keep": 5, "trace_keep": 6}}')]:
        refused(learner.request(method, "", body), 422, "duplicate_key")
        refused(learner.request(method, "", body + b"}"), 400, "malformed_json")
    assert learner.post("/update", b'{"x": {"a": ' + b"[" * 14 + b"1" + b"]" * 14 + b'}, "y": 1}')[
        "step"] == 1


def test_mutated_bodies_are_judged_as_python_judges_them(create):
    learner, rng = create("regression"), random.Random(0)
    good = b'{"x": {"a": -1.5e3, "b": [true, null], "c": "\\u00e9\\n\xc3\xa9"}, "y": 10}'
    for _ in range(600):
        body = bytearray(rng.choice([good, BODY]))
        at = rng.randrange(len(body))
        body[at:at + rng.randrange(2)] = rng.sample(b'{}[]",:\\ 0-.eE+tn\n\x80', rng.randrange(2))
        try:
            json.loads(body.decode())
            malformed = False
        except ValueError:
            malformed = True
        assert (learner.request("POST", "/predict", bytes(body)).status == 400) == malformed, body


def test_every_double_survives_the_round_trip(create):
    learner, rng = create("regression", algorithm="generate_and_test"), random.Random(0)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30) for _ in range(500)]
    numbers += [2.0 ** 53 - 1, 0.1 + 0.2, 5e-324, 1.7976931348623157e308]
    assert learner.patch(params={"default_y": numbers})["params"]["default_y"] == numbers
    assert create("regression", seed=2 ** 53 - 1).get()["seed"] == 2 ** 53 - 1


def test_unknown_routes_methods_and_queries(daemon, create):
    learner = create("regression")
    for path in ["/v2/learners", learner.path + "/updates", learner.path + "/features/x",
                 "/healthz%00x", "/v1%2Flearners", "/web/../openapi.json", "/web/none.js"]:
        refused(daemon.request("GET", path), 404, "not_found")
    for route, method, allowed in [("/update", "GET", {"POST"}),
                                   ("", "POST", {"GET", "HEAD", "PUT", "PATCH", "DELETE"})]:
        reply = learner.request(method, route)
        refused(reply, 405, "method_not_allowed")
        assert set(reply.headers["Allow"].split(", ")) == allowed
    for query in ["on_error=ignore", "onerror=skip", "on_error=skip%00"]:
        refused(learner.request("POST", f"/update?{query}", BODY), 422, "invalid_query", "on_error")
    reply = learner.request("HEAD")
    assert (reply.status, reply.body) == (200, b"")


def test_a_refusal_keeps_the_connection(start_daemon):
    daemon = start_daemon("--max-body", "64K")
    learner = Learner(daemon, "l").create({"task": "regression"})
    link, large = daemon.connection.sock, BODY.ljust(8 << 20)
    refused(learner.request("POST", "/update", large), 413, "body_too_large", "65536")
    refused(learner.request("POST", "/nowhere", large), 404, "not_found")
    assert learner.post("/update", BODY.ljust(64 << 10))["step"] == 1
    assert daemon.connection.sock is link
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(large), large)
    refused(exchange(learner, head(learner, "Transfer-Encoding: chunked") + chunks),
            413, "body_too_large")
    refused(exchange(learner, head(learner, "Content-Length: 99999", "Expect: 100-continue")),
            413, "body_too_large")


def test_a_body_must_be_framed_one_way(create):
    learner = create("regression")
    length, chunked = f"Content-Length: {len(BODY)}", "Transfer-Encoding: chunked"
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in BODY) + b"0\r\n\r\n"
    for request in [head(learner, length, chunked) + chunks,
                    head(learner, length, "Content-Length: 2") + BODY,
                    head(learner, "Transfer-Encoding: gzip"),
                    head(learner, length, "Content-Encoding: gzip") + BODY]:
        refused(exchange(learner, request), 400, "malformed_request")
    assert exchange(learner, head(learner, chunked) + chunks).json["step"] == 1


def test_pipelined_calls_are_answered_in_order(daemon, create):
    learner = create("regression")
    with connect(daemon) as link:
        link.sendall(whole(learner) * 50)
        stream = link.makefile("rb")
        assert [receive(learner, stream).json["step"] for _ in range(50)] == list(range(1, 51))


def test_no_reply_waits_for_an_acknowledgement(daemon, create):
    """Nagle's algorithm holds a second small packet until the first is acknowledged, which a client
    delays by 40 ms. A reply that leaves as one packet cannot be held."""
    learner = create("regression")
    with connect(daemon) as link:
        stream = link.makefile("rb")
        for _ in range(20):
            link.sendall(whole(learner))
            receive(learner, stream)
        info = link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
    packets, = struct.unpack_from("I", info, TCPI_DATA_SEGS_IN)
    assert 20 <= packets < 30  # the kernel may send one twice


def test_exactly_128_or_256_ready_sockets_do_not_stall(start_daemon):
    daemon = start_daemon("--threads", "1")
    learner = Learner(daemon, "l").create({"task": "regression"})
    for count in (128, 256):
        with contextlib.ExitStack() as stack:
            links = [stack.enter_context(connect(daemon)) for _ in range(count)]
            for _ in range(2):
                # While it is paused, all the sockets become ready at once.
                daemon.process.send_signal(signal.SIGSTOP)
                try:
                    for link in links:
                        link.sendall(whole(learner))
                finally:
                    daemon.process.send_signal(signal.SIGCONT)
                for link in links:
                    link.settimeout(20)
                    assert receive(learner, link.makefile("rb")).status == 200
    assert learner.get()["step"] == 2 * (128 + 256)


def test_each_acknowledged_update_counts_once_while_others_hang_up(daemon, create):
    learner, rude = create("regression"), create("regression")

    def work(number):
        own, steps = Learner(Client(daemon.port), learner.name), []
        for turn in range(25):
            steps.append(own.post("/update", BODY)["step"])
            with connect(daemon) as link:
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", turn % 2, 0))
                link.sendall(whole(rude) if number % 2 else whole(learner)[:-1 - 4 * turn])
        return steps

    with ThreadPoolExecutor(16) as pool:
        assert sorted(sum(pool.map(work, range(16)), [])) == list(range(1, 401))
    daemon.restart()
    assert learner.get()["step"] == 400 and rude.get()["step"] <= 200
