"""A call that reaches another node than its learner's owner."""

import json
import ssl

import pytest

from clusters import EXAMPLE, LINEAR, Cluster, keyed
from harness import NDJSON, Learner, refused
from measure import counter
from relay import Port
from test_access import TOKENS, bearer, make_certificate
from watch import wait_until

FULL = bearer("full")


@pytest.fixture(scope="module")
def pair(postgres, tmp_path_factory):
    """Their proxy is a closed port, so a call that followed $http_proxy would fail."""
    folder, flags, closed = tmp_path_factory.mktemp("tokens"), [], Port()
    for role, flag in [("read", "--read-token-file"), ("learn", "--learn-token-file"),
                       ("full", "--token-file")]:
        (folder / role).write_text(TOKENS[role])
        flags += [flag, folder / role]
    env = {**postgres.env, "http_proxy": f"http://127.0.0.1:{closed.number}", "no_proxy": ""}
    with Cluster(postgres) as cluster:
        yield cluster, *cluster.start(2, *flags, headers=FULL, env=env)
    closed.release()


@pytest.fixture
def owner(pair):
    return pair[1]


@pytest.fixture
def other(pair):
    return pair[2]


@pytest.fixture
def far(owner, other, request):
    """A learner of `owner`, as called through `other`."""
    name, = owner.own_names(1, request.node.originalname[:60])
    return Learner(other, name).create(LINEAR)


def test_the_owner_judges_the_callers_own_token(far, owner):
    for role, method, route, body, status in [
            ("none", "GET", "", None, 401), ("read", "GET", "", None, 200),
            ("read", "POST", "/predict", EXAMPLE, 200),
            ("read", "POST", "/predict", {**EXAMPLE, "id": "i"}, 403),
            ("read", "POST", "/update", EXAMPLE, 403), ("learn", "POST", "/update", EXAMPLE, 200),
            ("learn", "GET", "/snapshot", None, 403), ("learn", "DELETE", "", None, 403)]:
        reply = far.request(method, route, body, bearer(role))
        assert reply.status == status, (role, method, route, reply.body)
        assert status != 200 or reply.headers["Coppice-Owner"] == owner.url
    metrics = far.get("/metrics")
    assert (metrics["step"], metrics["pending"]) == (1, 0)


def test_a_key_holds_through_either_node(far, owner, other):
    checkpoint = far.post("/checkpoints")["id"]
    call = "POST", far.path + "/update", EXAMPLE, {**FULL, **keyed("k")}
    first = other.request(*call)
    assert first.status == 200 and "Idempotency-Replayed" not in first.headers
    for node in owner, other:
        again = node.request(*call)
        assert (again.body, again.headers["Idempotency-Replayed"]) == (first.body, "true")
    refused(other.request(*call[:2], {**EXAMPLE, "y": 2}, call[3]), 422, "key_reused")
    far.post(f"/checkpoints/{checkpoint}/restore")
    assert other.request(*call).headers["Idempotency-Undone"] == "true"


def test_replies_are_the_owners_own(far, owner, other):
    far.learn([{"x": {"size": 1, "a b/ü?": 2}, "y": 1}] * 3)
    lines = b"\n".join([json.dumps({"x": EXAMPLE["x"]}).encode()] * 20_000)
    for status, method, route, body, headers in [
            (200, "GET", "/metrics", None, {}), (200, "HEAD", "/metrics", None, {}),
            (200, "GET", "/snapshot", None, {}), (200, "HEAD", "/snapshot", None, {}),
            (200, "GET", "/inputs/a%20b%2F%C3%BC%3F?limit=1", None, {}),
            (200, "GET", "/inputs/-?name=a%20b%2F%C3%BC%3F", None, {}),
            (200, "POST", "/predict", lines, NDJSON),
            (200, "POST", "/update?on_error=skip", [{"x": {}}], {}),
            (400, "POST", "/update", b'{"x": NaN}', {}), (400, "POST", "/update", b"", {}),
            (404, "GET", "/pending/none", None, {}), (404, "HEAD", "/pending/none", None, {}),
            (405, "DELETE", "/update", None, {}),
            (409, "PUT", "", {"task": "classification"}, {}),
            (422, "POST", "/update", {"x": {}}, {}), (422, "GET", "/traces?bogus=1", None, {})]:
        direct, passed = (node.request(method, far.path + route, body, {**FULL, **headers})
                          for node in (owner, other))
        assert (direct.status, passed.status, passed.body) == (status, status, direct.body), route
        assert "Coppice-Owner" not in direct.headers
        for name in set(direct.headers) - {"Date"}:
            assert passed.headers.get_all(name) == direct.headers.get_all(name), (method, route)


def test_a_503_keeps_its_retry_after_and_a_204_has_no_body(far, owner):
    far.patch(frozen=True)
    reply = far.request("POST", "/update", EXAMPLE)
    refused(reply, 503, "frozen")
    assert reply.headers["Retry-After"] == owner.request(
        "POST", far.path + "/update", EXAMPLE).headers["Retry-After"]
    reply = far.request("DELETE")
    assert (reply.status, reply.body, reply.headers["Coppice-Owner"]) == (204, b"", owner.url)
    refused(far.request("GET"), 404, "unknown_learner")


def test_a_snapshot_is_imported_through_another_node(far, owner, other):
    far.learn([EXAMPLE] * 5)
    copy = Learner(other, owner.own_names(1, "imported")[0])
    reply = copy.request("PUT", "/snapshot", far.snapshot())
    assert (reply.status, reply.headers["Coppice-Owner"]) == (201, owner.url)
    assert copy.update(**EXAMPLE) == far.update(**EXAMPLE)


def test_a_clone_finds_its_source_on_another_node(far, owner, other):
    far.learn([EXAMPLE] * 2)
    checkpoint, then = far.post("/checkpoints")["id"], far.predict(EXAMPLE["x"])
    far.learn([{**EXAMPLE, "y": 9}] * 2)
    now = far.predict(EXAMPLE["x"])
    far.predict(EXAMPLE["x"], id="waiting")
    names = other.own_names(3, "clone")
    for name, node, source, expected in [(names[0], other, {}, now),
                                         (names[1], owner, {"checkpoint": checkpoint}, then)]:
        definition = {"from": {"learner": far.name, **source}}
        clone = Learner(node, name).create(definition)
        assert clone.predict(EXAMPLE["x"]) == expected and clone.get("/metrics")["pending"] == 0
        assert clone.request("PUT", "", definition).status == 200
    for source, code in [({"learner": far.name, "checkpoint": 99}, "unknown_checkpoint"),
                         ({"learner": owner.own_names(1, "absent")[0]}, "unknown_learner")]:
        refused(other.request("PUT", f"/v1/learners/{names[2]}", {"from": source}), 404, code)


def test_listings_and_events_show_the_whole_cluster(owner, other):
    names = owner.own_names(2, "listed") + other.own_names(2, "listed")
    for name in names:
        Learner(owner, name).create(LINEAR).patch(params={"metrics_window": 50})
    for node in owner, other:
        page = node.call("GET", "/v1/learners?after=listed&limit=4")["learners"]
        assert [each["name"] for each in page] == sorted(names)
        assert {each["learner"] for each in node.call("GET", "/v1/events")["events"]} >= set(names)


def test_a_call_is_passed_on_at_most_once(pair, far, owner, other, daemon):
    (secret,), = pair[0].rows(f"SELECT token FROM nodes WHERE url = '{other.url}'")
    before = counter(other, "forwarded_total")
    for node in other, owner, daemon:  # it is meant for the first, which lacks the learner
        reply = node.request("POST", far.path + "/update", EXAMPLE,
                             {**FULL, "Coppice-Forwarded": str(secret % 2**64)})
        refused(reply, 503, "not_owner")
    assert far.get()["step"] == 0
    assert counter(other, "forwarded_total") == before + 1


def test_over_tls_a_call_goes_only_to_a_trusted_peer(cluster, tmp_path):
    """The first trusts both certificates, and the second only its own."""
    (one, one_key), (two, two_key) = (make_certificate(tmp_path, name) for name in ("one", "two"))
    (tmp_path / "both.pem").write_text(one.read_text() + two.read_text())
    trusting = cluster.spawn("--tls-cert", one, "--tls-key", one_key, "--tls-ca",
                             tmp_path / "both.pem", tls=ssl.create_default_context(cafile=one))
    wary = cluster.spawn("--tls-cert", two, "--tls-key", two_key,
                         tls=ssl.create_default_context(cafile=two))
    cluster.level()
    assert wary.url.startswith("https://")

    names = {trusting.owner_of(name): name for name in map(str, range(40))}
    learner = Learner(trusting, names[wary.url]).create(LINEAR)
    assert learner.request("POST", "/update", EXAMPLE).headers["Coppice-Owner"] == wary.url

    learner = Learner(trusting, names[trusting.url]).create(LINEAR)
    reply = wary.request("POST", learner.path + "/update", EXAMPLE)
    assert reply.status == 503 and "outcome" not in reply.json, reply.body
    assert learner.get()["step"] == 0
    wait_until(lambda: "certificate" in wary.log + reply.json["detail"])
