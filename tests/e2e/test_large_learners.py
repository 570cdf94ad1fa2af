"""Learners whose checkpoints are stored in parts, and learners that are not loaded at all."""

import random
import signal
import time

import pytest

from harness import Learner, refused, sql

WIDE = {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 1024}}
X = {f"x{i}": i % 7 for i in range(400)}


def teach(learner, *people):
    learner.learn([{"x": {**X, "x0": i, "who": who}, "y": i} for i, who in enumerate(people)])


def wait_for_parts(daemon, checkpoints):
    deadline = time.monotonic() + 60
    while {each for each, in sql(daemon.db, "SELECT checkpoint FROM parts")} != checkpoints:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_checkpoint_in_parts_is_restored_after_a_kill_and_goes_whole(daemon):
    learner = Learner(daemon, "wide").create(WIDE)
    teach(learner, "ann", "bo", "cy")
    before, made = learner.predict(X), learner.post("/checkpoints")
    listed = {each["id"]: each for each in learner.get("/checkpoints")["checkpoints"]}
    assert listed[made["id"]]["bytes"] > 4 << 20
    assert sql(daemon.db, "SELECT max(length(state)) FROM checkpoints")[0][0] < 1 << 20
    teach(learner, "bo", "bo")
    daemon.restart()
    learner.post(f"/checkpoints/{made['id']}/restore")
    daemon.restart()
    assert learner.predict(X) == before
    assert learner.request("DELETE", f"/checkpoints/{made['id']}").status == 204
    wait_for_parts(daemon, {each["id"] for each in learner.get("/checkpoints")["checkpoints"]})
    assert learner.request("DELETE").status == 204
    wait_for_parts(daemon, set())


def test_a_missing_part_loses_nothing(daemon):
    learner = Learner(daemon, "wide").create(WIDE)
    teach(learner, "ann", "bo", "cy")
    before = learner.predict(X)
    daemon.stop()
    assert sql(daemon.db, "SELECT count(*) FROM parts WHERE ordinal = 3") == [(1,)]
    sql(daemon.db, "DELETE FROM parts WHERE ordinal = 3")
    daemon.start()
    assert learner.predict(X) == before
    assert "is damaged" in daemon.log


def restored(source):
    source.post(f"/checkpoints/{source.post('/checkpoints')['id']}/restore")
    return source


def cloned(source):
    return Learner(source.client, "copy").create({"from": {"learner": source.name}})


def imported(source):
    source.client.call("PUT", "/v1/learners/copy/snapshot", source.snapshot())
    return Learner(source.client, "copy")


@pytest.mark.parametrize("arrive, spoiled", [(restored, 1), (cloned, 1), (imported, 1),
                                             (restored, 2)])
def test_an_arrival_is_stored_twice_and_never_in_one_row(daemon, arrive, spoiled):
    source = Learner(daemon, "wide").create(WIDE)
    teach(source, "ann", "bo", "cy")
    learner = arrive(source)
    before = learner.predict(X)
    copies = [each["id"] for each in learner.get("/checkpoints")["checkpoints"]
              if each["kind"] == "auto"]
    daemon.stop(signal.SIGKILL)
    assert sql(daemon.db, "SELECT max(length(body)) FROM journal")[0][0] < 1 << 20
    assert sql(daemon.db, "SELECT max(length(state)) FROM checkpoints")[0][0] < 1 << 20
    for copy in sorted(copies)[-spoiled:]:
        sql(daemon.db, f"DELETE FROM parts WHERE checkpoint = {copy} AND ordinal = 3")
    daemon.start()
    if spoiled == 2:
        refused(learner.request("POST", "/predict", {"x": X}), 503, "learner_damaged")
        made, = [each["id"] for each in learner.get("/checkpoints")["checkpoints"]
                 if each["kind"] == "user"]
        learner.post(f"/checkpoints/{made}/restore")
    assert learner.predict(X) == before


def test_a_forgotten_value_is_in_no_part_not_even_of_a_checkpoint_cut_short(daemon):
    learner = Learner(daemon, "wide").create(WIDE)
    teach(learner, "person-4711", "bo", "person-4711", "cy")
    learner.post("/checkpoints")
    daemon.restart(signal.SIGTERM)
    sql(daemon.db, "INSERT INTO parts SELECT learner, 99, ordinal, bytes FROM parts"
                   " WHERE checkpoint = 1")
    assert sql(daemon.db, "SELECT 1 FROM parts WHERE checkpoint = 99"
                          " AND instr(bytes, CAST('person-4711' AS BLOB))")
    learner.post("/forget", {"where": {"who": "person-4711"}})
    assert daemon.holders_of("person-4711") == []


def test_a_checkpoint_whose_parts_are_refused_is_not_taken(start_faulty, tmp_path):
    learner = Learner(start_faulty(), "wide").create(WIDE)
    teach(learner, "ann", "bo", "cy")
    before = learner.predict(X)
    (tmp_path / "full").touch()
    refused(learner.request("POST", "/checkpoints"), 507, "disk_full")
    (tmp_path / "full").unlink()
    assert learner.predict(X) == before
    assert "user" not in [each["kind"] for each in learner.get("/checkpoints")["checkpoints"]]


def test_many_names_stay_in_order_as_they_come_and_go(start_daemon):
    daemon, draw = start_daemon("--memory", "1M"), random.Random(1)
    names = [f"{draw.choice(['shop-', 'long-shared-start-'])}{i}" for i in range(600)]
    draw.shuffle(names)

    def listing():
        found, page = [], {"next": ""}
        while page.get("next") is not None:
            page = daemon.call("GET", f"/v1/learners?limit=200&after={page['next']}")
            found += [(each["name"], each["step"]) for each in page["learners"]]
        return found

    steps = {name: 0 for name in names}
    for name in names:
        daemon.call("PUT", f"/v1/learners/{name}", {"task": "regression", "algorithm": "linear"})
    for name in sorted(names)[100:400]:
        daemon.call("DELETE", f"/v1/learners/{name}")
        del steps[name]
    for name in draw.choices(list(steps), k=100):
        steps[name] = Learner(daemon, name).update([1], 1)["step"]
    assert listing() == sorted(steps.items())
    daemon.restart()
    assert listing() == sorted(steps.items())
