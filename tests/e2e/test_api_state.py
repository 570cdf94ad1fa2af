"""Checkpoints, restores, clones, snapshots and idempotency keys."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NDJSON, Client, Learner, refused, rows

EXAMPLES = rows("classification", 600)
SAMPLED = {"trace_every": 5, "trace_keep": 16}
ONE = {"x": {"a": 1}, "y": "low"}


def visible(learner):
    """All that a user can see of what was learned."""
    shown = {route: learner.get(route) for route in
             ["", "/metrics", "/metrics/history", "/features", "/traces", "/inputs"]}
    del shown[""]["name"], shown[""]["memory"]
    return shown, learner.post("/predict", EXAMPLES[:5])


def checkpoints(learner, kind):
    return [each for each in learner.get("/checkpoints")["checkpoints"] if each["kind"] == kind]


def keyed(learner, key, route="/update", body=ONE, method="POST", **headers):
    return learner.request(method, route, body, {"Idempotency-Key": key, **headers})


@pytest.mark.parametrize("algorithm", ["adaptive", "generate_and_test", "rules"])
def test_checkpoints_and_restarts_change_no_reply(daemon, create, algorithm):
    plain, cut = (create("classification", algorithm=algorithm) for _ in range(2))
    expected = plain.learn(EXAMPLES[:400])
    replies = []
    for part, interrupt in enumerate([daemon.restart, lambda: cut.post("/checkpoints"),
                                      daemon.restart, lambda: daemon.restart(signal.SIGTERM)]):
        replies += cut.learn(EXAMPLES[100 * part:100 * part + 100])
        interrupt()
    assert replies == expected
    assert cut.get("/metrics") == plain.get("/metrics")
    assert cut.learn(EXAMPLES[400:]) == plain.learn(EXAMPLES[400:])


def test_a_restore_rewinds_everything_and_can_be_undone(daemon, create):
    learner = create("classification", params=SAMPLED)
    learner.learn(EXAMPLES[:203])
    taken = learner.post("/checkpoints", {"label": "before"})
    then = visible(learner)
    replies = learner.learn(EXAMPLES[203:] + [{"x": {"new": 1}, "y": "new"}])
    learner.patch(params={"metrics_window": 9})
    later = visible(learner)
    refused(learner.request("POST", "/checkpoints/999/restore"), 404, "unknown_checkpoint")
    assert visible(learner) == later
    restored = learner.post(f"/checkpoints/{taken['id']}/restore")
    assert taken["step"] == restored["step"] == 203 and visible(learner) == then
    daemon.restart()
    assert visible(learner) == then
    assert learner.learn(EXAMPLES[203:]) == replies[:-1]
    learner.post(f"/checkpoints/{restored['undo']}/restore")
    assert visible(learner) == later


def test_restoring_an_automatic_checkpoint_keeps_history_true(daemon, create):
    learner = create("classification", params=SAMPLED)
    learner.learn(EXAMPLES[:203])
    daemon.restart(signal.SIGTERM)
    automatic, metrics = checkpoints(learner, "auto")[-1], learner.get("/metrics")
    refused(learner.request("DELETE", f"/checkpoints/{automatic['id']}"), 409, "checkpoint_in_use")
    learner.learn(EXAMPLES[203:])
    learner.post(f"/checkpoints/{automatic['id']}/restore")
    assert learner.get("/metrics") == metrics
    learner.learn(EXAMPLES[203:250])
    start = 1
    for point in learner.get("/metrics/history")["points"]:
        assert point["count"] == point["step"] - start
        start = point["step"]


def test_a_restore_keeps_ids_and_keys(create):
    learner = create("classification")
    taken = learner.post("/checkpoints")["id"]
    first = keyed(learner, "k")
    said = learner.predict({"a": 1}, id="waiting")
    learner.post(f"/checkpoints/{taken}/restore")
    again = keyed(learner, "k").json
    assert again.pop("warnings") and again == first.json and learner.get()["step"] == 0
    assert learner.get("/metrics")["pending"] == 1
    assert learner.post("/update", {"id": "waiting", "y": 2})["prediction"] == said["prediction"]


def test_checkpoints_are_listed_and_dropped(daemon, create):
    learner, other = create("classification"), create("classification")
    learner.learn(EXAMPLES[:10])

    def take(label):
        return Learner(Client(daemon.port), learner.name).post("/checkpoints", {"label": label})

    with ThreadPoolExecutor(4) as pool:
        taken = {each["id"]: each["label"] for each in pool.map(take, ["a", "a", "é'", None])}
    daemon.restart()
    assert {each["id"]: each["label"] for each in checkpoints(learner, "user")} == taken
    assert len(taken) == 4
    for number in taken:
        refused(other.request("DELETE", f"/checkpoints/{number}"), 404, "unknown_checkpoint")
        assert learner.post(f"/checkpoints/{number}/restore")["step"] == 10
        assert learner.request("DELETE", f"/checkpoints/{number}").status == 204
        refused(learner.request("DELETE", f"/checkpoints/{number}"), 404, "unknown_checkpoint")
    assert len(checkpoints(learner, "undo")) == 3
    assert learner.post("/checkpoints")["id"] > max(taken)


def test_a_clone_goes_its_own_way(daemon, create):
    source = create("classification", params=SAMPLED)
    source.learn(EXAMPLES[:203])
    taken, then = source.post("/checkpoints")["id"], visible(source)
    replies = source.learn(EXAMPLES[203:])
    keyed(source, "k")
    now = visible(source)
    source.predict({"a": 1}, id="waiting")
    origin = {"from": {"learner": source.name, "checkpoint": taken}}
    past = Learner(daemon, "past").create(origin)
    present = Learner(daemon, "present").create({"from": {"learner": source.name}})
    assert past.request("PUT", "", origin).status == 200
    refused(present.request("PUT", "", origin), 409, "learner_exists", "from")
    refused(daemon.request("PUT", "/v1/learners/n", {"from": {"learner": source.name,
                                                              "checkpoint": 99}}),
            404, "unknown_checkpoint")
    source.request("DELETE")
    daemon.restart()
    assert (visible(past), visible(present)) == (then, now)
    assert past.learn(EXAMPLES[203:]) == replies
    assert keyed(present, "k").json["step"] == 602
    refused(present.request("POST", "/update", {"id": "waiting", "y": 1}), 404, "unknown_id")
    for missing in [source.name, "n"]:
        refused(daemon.request("PUT", "/v1/learners/n", {"from": {"learner": missing}}),
                404, "unknown_learner", f'"{missing}"')


def test_a_snapshot_carries_everything_to_another_daemon(start_daemon, create):
    source = create("classification", params=SAMPLED)
    source.learn(EXAMPLES[:203])
    first = keyed(source, "k")
    source.predict({"a": 1000, "colour": "red"}, id="waiting")
    snapshot = source.snapshot()
    copy = Learner(start_daemon("--kernels", "portable"), "copy")
    assert copy.request("PUT", "/snapshot", snapshot).status == 201
    refused(copy.request("PUT", "/snapshot", snapshot), 409, "learner_exists")
    copy.client.restart()
    assert visible(copy) == visible(source) and copy.snapshot() == snapshot
    assert keyed(copy, "k").body == first.body
    more = [{"id": "waiting", "y": "high"}] + EXAMPLES[203:]
    assert copy.learn(more) == source.learn(more)


def test_a_damaged_snapshot_is_refused(daemon, create):
    source, copy, rng = create("classification"), Learner(daemon, "copy"), random.Random(0)
    source.learn(EXAMPLES[:20])
    good = source.snapshot()
    damaged = [b"", b"{}", good[:12], good[:-1], good + b"\n", good.replace(b"\n", b"")]
    for at in rng.sample(range(len(good)), 10):
        damaged.append(good[:at] + bytes([good[at] ^ 4]) + good[at + 1:])
    for snapshot in damaged:
        refused(copy.request("PUT", "/snapshot", snapshot), 422, "invalid_snapshot")
    refused(copy.request("GET"), 404, "unknown_learner")


def test_every_changing_call_can_be_retried(daemon, create):
    source, learner = create("classification"), Learner(daemon, "l")
    agent = create("control", actions=[0, 1])
    calls = [(learner, "PUT", "", {"task": "classification"}),
             (learner, "POST", "/update", ONE),
             (learner, "POST", "/update", EXAMPLES[:3]),
             (learner, "POST", "/predict", {"x": {}, "id": 1}),
             (learner, "POST", "/update", {"id": 1, "y": "low"}),
             (learner, "PATCH", "", {"inputs": [{"name": "a"}]}),
             (source, "POST", "/checkpoints", None),
             (source, "POST", "/checkpoints/{id}/restore", None),
             (source, "DELETE", "/checkpoints/{id}", None),
             (agent, "POST", "/act", {"x": [1]}),
             (Learner(daemon, "clone"), "PUT", "", {"from": {"learner": "l"}}),
             (Learner(daemon, "copy"), "PUT", "/snapshot", source.snapshot()),
             (learner, "DELETE", "", None)]
    fields = {}
    for number, (target, method, route, body) in enumerate(calls):
        call = (target, f"key {number}", route.format(**fields), body, method)
        first = keyed(*call)
        assert first.status < 300 and "Idempotency-Replayed" not in first.headers, first.body
        fields.update(first.json if route == "/checkpoints" else {})
        daemon.restart()
        before = target.request("GET", "/snapshot").body
        again = keyed(*call)
        assert (again.status, again.body) == (first.status, first.body)
        assert again.headers["Idempotency-Replayed"] == "true"
        assert target.request("GET", "/snapshot").body == before


def test_a_key_stands_for_one_request_to_one_learner(create):
    learner, other = create("classification"), create("classification")
    refused(keyed(learner, "k", body={"x": {}}), 422, "missing_field")
    assert keyed(learner, "k").json["step"] == keyed(other, "k").json["step"] == 1
    refused(keyed(learner, "k", body={**ONE, "y": "high"}), 422, "key_reused")
    refused(keyed(learner, "k", "/checkpoints", None), 422, "key_reused")
    for key in ["k" * 256, "é"]:
        refused(keyed(learner, key), 422, "invalid_key")
    lines = b'{"x": {}, "y": 1}\n' * 2
    assert keyed(learner, "n", body=lines, **NDJSON).json == keyed(
        learner, "n", body=lines, **NDJSON).json
    assert learner.get()["step"] == 3


def test_racing_retries_count_once(daemon, create):
    learner = create("classification")

    def send_all(_):
        own = Learner(Client(daemon.port), learner.name)
        return [keyed(own, f"k{i}").json["step"] for i in range(25)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(send_all, range(6))) == [list(range(1, 26))] * 6


def test_a_large_reply_is_repeated_in_brief(create):
    learner = create("classification", algorithm="generate_and_test", classes=list(range(200)),
                     params={"features": 8})
    batch = [{"x": {"a": i}, "y": i % 200} for i in range(400)]
    assert len(keyed(learner, "k", body=batch).body) > 1 << 20
    assert keyed(learner, "k", body=batch).json == {"step": 400, "count": 400, "replayed": True}
