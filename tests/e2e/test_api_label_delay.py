"""Held labels, event time, and the routes of waiting ids."""

import random
import time
from datetime import datetime

import pytest

from command_line import CommandLine
from harness import Learner, refused, rows, sql

DAY = 86400


def delayed(create, task="classification", **params):
    return create(task, algorithm="linear", clock="event", params={"label_delay": 100, **params})


def hold(learner, *ids, time=0):
    return learner.post("/predict", [{"id": id, "x": {"a": 1}, "time": time} for id in ids])


def label(learner, id, y, time, **more):
    return learner.request("POST", "/update", {"id": id, "y": y, "time": time, **more})


def waiting(learner, query=""):
    return [each["id"] for each in learner.get("/pending" + query)["pending"]]


def counts(learner):
    metrics = learner.get("/metrics")
    return [metrics[name] for name in ["step", "pending", "held", "expired"]]


@pytest.mark.parametrize("definition, default", [
    ({"algorithm": "linear"}, "low"), ({"algorithm": "linear"}, None),
    ({"algorithm": "generate_and_test", "revision": 1}, "low")])
def test_clumps_teach_what_the_same_rows_teach_in_order(create, daemon, definition, default):
    late = create("classification", **definition, clock="event",
                  params={"label_delay": 30, "default_y": default})
    twin = create("classification", **definition, params={"default_y": default})
    examples, rng = rows("classification", 100), random.Random(1)
    for start in range(0, 100, 20):
        clump = range(start, start + 20)
        said = late.post("/predict", [{"id": i, "x": examples[i]["x"], "time": i} for i in clump])
        reported = [i for i in rng.sample(clump, 20) if examples[i]["y"] != "low"]
        late.learn([{"id": i, "y": y or examples[i]["y"], "time": clump[-1]}
                    for y in ["wrong", None] for i in reported])
        for i, reply in zip(clump, said):
            if i >= 30 and (default or examples[i - 30]["y"] != "low"):
                twin.learn(examples[i - 30])
            assert reply == twin.predict(examples[i]["x"])
        if start == 40:
            daemon.restart()
        elif start == 60:
            snapshot = late.snapshot()
            late = Learner(daemon, "moved")
            assert late.request("PUT", "/snapshot", snapshot).status == 201
    assert late.get()["step"] > 30 and "wrong" not in late.get()["classes"]


@pytest.mark.parametrize("params", [{"default_y": 0}, {}, {"label_delay": None, "default_y": 0},
                                    {"default_y": 0, "pending_max": 4}, {"pending_max": 6}])
def test_batches_equal_single_calls(create, params):
    params = {"label_delay": 20, "pending_ttl": 45, **params}
    whole, single = (delayed(create, "regression", **params) for _ in range(2))
    rng, now = random.Random(2), 0
    for turn in range(24):
        route = ["/predict", "/update"][turn % 2] + "?on_error=skip"
        batch = []
        for _ in range(6):
            now += rng.choice([0, 1, 2, 9])
            id = rng.randrange(12)
            batch.append({"id": id, "y": rng.random(), "time": now - rng.choice([0, 0, 5]),
                          **({} if turn % 2 else {"x": {"a": id}})})
        for reply, example in zip(whole.post(route, batch), batch):
            alone = single.request("POST", route, example).json
            assert reply["error"]["code"] == alone["code"] if "error" in reply else reply == alone
    assert whole.get("/metrics") == single.get("/metrics") and whole.get()["step"] > 10
    assert whole.get("/pending") == single.get("/pending")


def test_without_a_default_an_id_waits_on_and_is_learned_when_its_label_comes(create):
    learner = delayed(create, pending_ttl=1000)
    hold(learner, "slow", "quick", "never")
    assert label(learner, "quick", "a", 99).json["held"]
    assert [each["due"] for each in learner.get("/pending")["pending"]] == [1000, 100, 1000]
    reply = label(learner, "slow", "b", 500).json
    assert reply["step"] == 2 and "held" not in reply and learner.get()["classes"] == ["a", "b"]
    refused(label(learner, "never", "a", 1000), 404, "unknown_id", "label_delay", "send x")
    assert counts(learner) == [2, 1, 0, 0] and learner.patch(time=1000)["time"] == 1000
    assert counts(learner) == [2, 0, 0, 1]


def test_a_batch_with_a_label_that_is_too_late_changes_nothing(create):
    learner = delayed(create, default_y="a", pending_ttl=1)
    hold(learner, 1)
    hold(learner, 2, time=50)
    batch = [{"id": 2, "y": "b", "time": 100}, {"id": 1, "y": "b", "time": 60}]
    assert refused(learner.request("POST", "/update", batch), 404, "unknown_id")["example"] == 1
    assert counts(learner) == [0, 2, 0, 0] and learner.get()["time"] == 50


def test_the_wall_clock_learns_held_labels_by_itself_and_after_a_change(create):
    learner = create("regression", params={"label_delay": 1000})
    hold(learner, "none", "one", "two")
    assert learner.learn({"id": "two", "y": 2})["held"] and learner.get("/pending/two")["time"] == 0
    learner.patch(params={"label_delay": None})
    assert learner.metrics_once(lambda now: now["step"] == 1)["pending"] == 2
    learner.patch(params={"label_delay": 0.05, "default_y": 0})
    learner.metrics_once(lambda now: now["step"] == 3)
    refused(learner.request("PATCH", "", {"time": 5}), 422, "invalid_time", "event")


def test_a_wrong_time_is_refused_and_expires_nothing(create):
    learner = delayed(create, default_y="a")
    hold(learner, 1, 2, time=1e9)
    for wrong, code, mend in [
            (None, "missing_field", "time"), ("soon", "invalid_time", "RFC 3339"),
            ("2023-02-29", "invalid_time", "RFC 3339"), (1e12, "invalid_time", "milliseconds"),
            (time.time() + 2 * DAY, "time_in_future", "2 days"),
            (1e9 + 91 * DAY, "time_leap", "PATCH")]:
        for route in ["/predict", "/update"]:
            body = {"id": 3, "x": {}, "y": "a", "time": wrong}
            refused(learner.request("POST", route, body), 422, code, mend)
    refused(learner.request("POST", "/predict", {"id": 3, "time": 1e9 + 500}), 422, "missing_field")
    learner.predict({}, time=1e9 + 500)
    refused(learner.request("PATCH", "", {"time": 5}), 422, "invalid_time", "cannot go back")
    assert "behind" in hold(learner, "early", time=0)[0]["warnings"][0]
    assert learner.get("/pending/early")["due"] == 1e9 + 100
    assert counts(learner) == [0, 3, 0, 0] and learner.get()["time"] == 1e9
    assert learner.patch(time=1e9 + 91 * DAY, params={"max_leap": 10})["step"] == 3
    refused(label(learner, 9, "a", 1e9 + 92 * DAY, x={}), 422, "time_leap")


def test_one_time_does_not_end_every_id_of_a_busy_stream(create):
    learner = delayed(create, label_delay=14 * DAY, default_y="a")
    hold(learner, *range(20), time=1e9)
    wrong = {"x": {}, "y": "a", "time": 1e9 + 31 * DAY}
    for route in ["/predict", "/update"]:
        refused(learner.request("POST", route, {"id": "new", **wrong}), 422, "time_leap",
                "every id", "PATCH", "max_leap")
    batch = [{**wrong, "time": 1e9 + DAY}, wrong, {"id": 0, "y": "b", "time": 1e9 + DAY}]
    assert refused(learner.request("POST", "/update", batch), 422, "time_leap")["example"] == 1
    assert counts(learner) == [0, 20, 0, 0] and learner.get()["time"] == 1e9
    learner.learn([{**wrong, "time": 1e9 + days * DAY} for days in [7, 14, 31]])
    assert counts(learner) == [23, 0, 0, 20]
    hold(learner, *range(20), time=wrong["time"])
    learner.patch(params={"max_leap": 40 * DAY})
    assert hold(learner, "meant", time=1e9 + 62 * DAY)[0]["step"] == 43


def test_a_stream_may_rest_for_a_night_and_a_live_one_for_days(create):
    now = time.time()
    for start, end, status in [(0, DAY, 200), (0, 3 * DAY, 422), (now - 3 * DAY, now, 200),
                               (now - 8 * DAY, now, 422), (now, now + 3600, 422)]:
        learner = delayed(create, default_y="a")
        hold(learner, *range(20), time=start)
        reply = learner.request("POST", "/predict", {"id": "new", "x": {}, "time": end})
        assert reply.status == status


def test_setting_the_clock_is_an_event_unless_it_only_ticks(create):
    learner = delayed(create, default_y="a")
    for moment in [50, 10, 10, 500]:
        learner.patch(time=moment)
    hold(learner, 1, time=500)
    for moment in [600, 2 * DAY]:
        learner.patch(time=moment)
    assert [event["detail"] for event in learner.get("/events")["events"]] == [
        "time from null to 50", "time from 50 to 10", "time from 500 to 600",
        "time from 600 to 172800"]


def test_a_clock_that_a_wrong_time_left_ahead_is_pointed_out(create):
    learner = delayed(create, default_y="a")
    hold(learner, "first", time=1e9)
    assert "warnings" not in hold(learner, "out of order", time=1e9 - 3600)[0]
    hold(learner, "wrong month", time=1e9 + 31 * DAY)
    assert "clone" in hold(learner, "next", time=1e9 + 1)[0]["warnings"][0]


def test_times_are_read_in_their_zones(create):
    learner = delayed(create)
    for text in ["0001-01-01T00:00:00+00:00", "1969-12-31T23:59:59.25+00:00",
                 "2000-02-29T12:00:00-09:30", "2024-12-31 23:30+01:00"]:
        assert learner.patch(time=text)["time"] == datetime.fromisoformat(text).timestamp()
    assert learner.patch(time="1970-01-02")["time"] == DAY


def test_the_clock_is_fixed_and_may_stand_in_either_place(create):
    learner = delayed(create)
    for same in [{"clock": "event"}, {"params": {"clock": "event", "max_leap": None}}]:
        assert learner.request("PUT", "", {"task": "classification", **same}).status == 200
    refused(learner.request("PUT", "", {"task": "classification", "clock": "wall"}), 409,
            "learner_exists", "clock")
    refused(learner.request("PATCH", "", {"params": {"clock": "wall"}}), 422, "fixed_param")
    refused(learner.request("PUT", "", {"task": "control", "actions": [0], "clock": "event"}), 422,
            "invalid_field", "wall clock")
    control = {"task": "control", "actions": [0], "params": {"label_delay": 5}}
    refused(learner.client.request("PUT", "/v1/learners/agent", control), 422, "unknown_param",
            "a control learner has no")
    assert b"label_delay" not in create("regression", params={"label_delay": None}).snapshot()


def test_ids_are_listed_in_pages_read_and_dropped(create):
    learner = delayed(create, default_y="a")
    hold(learner, "z", "a/b c", 7, "y")
    label(learner, 7, "b", 5, weight=2)
    page = learner.get("/pending?limit=2")
    assert learner.get("/pending/7") == {
        "id": "7", "time": 0, "due": 100, "step": 0, "prediction": None, "probabilities": None,
        "held": True, "y": "b", "weight": 2, "x": {"a": 1}}
    key = {"Idempotency-Key": "k"}
    for _ in range(2):
        assert learner.request("DELETE", "/pending/a%2Fb%20c", None, key).status == 204
    refused(learner.request("DELETE", "/pending/z", None, key), 422, "key_reused")
    assert waiting(learner, "?after=" + page["next"]) == ["7", "y"]
    assert waiting(learner, "?held=true") == ["7"]
    learner.request("DELETE", "/pending/7")
    for method in ["GET", "DELETE"]:
        refused(learner.request(method, "/pending/7"), 404, "unknown_id")
    refused(learner.request("GET", "/pending?after=z"), 422, "invalid_query")
    learner.patch(frozen=True, time=100)
    refused(learner.request("DELETE", "/pending/z"), 503, "frozen")
    assert counts(learner) == [0, 2, 0, 0]


def test_the_read_token_neither_sees_inputs_nor_drops(start_daemon, tmp_path):
    flags = []
    for role, flag in [("full", "--token-file"), ("read", "--read-token-file")]:
        (tmp_path / role).write_text(role + "-token")
        flags += [flag, tmp_path / role]
    learner = Learner(start_daemon(*flags), "l")
    full, read = ({"Authorization": f"Bearer {role}-token"} for role in ["full", "read"])
    learner.request("PUT", "", {"task": "regression"}, full)
    learner.request("POST", "/predict", {"id": 1, "x": [5]}, full)
    assert learner.request("GET", "/pending/1", None, full).json["x"] == [5]
    assert "x" not in learner.request("GET", "/pending/1", None, read).json
    refused(learner.request("DELETE", "/pending/1", None, read), 403, "forbidden")


def test_a_restore_keeps_the_clock_with_the_ids_and_a_clone_leaves_both(create, daemon):
    learner = delayed(create, trace_every=1)
    learner.update({"a": 1}, "a", time=10)
    restore = f"/checkpoints/{learner.post('/checkpoints')['id']}/restore"
    hold(learner, 1, time=50)
    label(learner, 1, "b", 60)
    learner.post(restore)
    assert counts(learner) == [1, 1, 1, 0] and learner.get()["time"] == 60
    clone = Learner(daemon, "clone").create({"from": {"learner": learner.name}})
    assert counts(clone) == [1, 0, 0, 0] and clone.get()["time"] is None
    daemon.stop()
    sql(daemon.db, "UPDATE checkpoints SET state = x'00' WHERE kind = 'auto'")
    sql(daemon.db, "DELETE FROM journal")
    daemon.start()
    assert learner.post(restore)["undo"] is None
    assert counts(learner) == [1, 1, 1, 0] and learner.get()["time"] == 50
    learner.patch(time=150)
    assert [sample["time"] for sample in learner.get("/traces")["samples"]] == [10, 150]
    learner.post(restore)
    assert learner.get()["time"] == 10


def test_a_held_label_that_no_longer_fits_is_counted(create):
    learner = delayed(create)
    learner.predict({"a": "word"}, id=1, time=0)
    label(learner, 1, "a", 0)
    learner.patch(inputs=[{"name": "a", "type": "number"}], time=100)
    assert counts(learner) == [0, 0, 0, 0] and learner.get("/metrics")["rejected"] == 1


def test_rejected_labels_are_told_ever_more_rarely(create):
    learner = delayed(create, default_y="a")
    learner.update({"a": 1}, "a", time=0)
    hold(learner, *range(7))
    learner.learn([{"id": id, "y": "b", "time": 0} for id in range(7)])
    learner.patch(classes_closed=True, time=100)
    events = learner.get("/events")["events"][1:]
    assert [event["detail"].split("with ")[1] for event in events] == [
        f"unknown_class; that makes {count} rejected" for count in [1, 2, 4]]


def test_an_input_that_is_first_learned_late_in_a_window_is_no_drift(create):
    learner, rng = delayed(create, "regression", label_delay=235, default_y=0), random.Random(1)
    learner.client.batch(learner.path + "/predict", (
        {"id": i, "x": {"user": f"u{rng.randrange(300)}"}, "time": i} for i in range(1300)))
    assert learner.get("/events")["events"] == []


def test_more_than_one_call_may_end_follows_in_the_background(create, daemon):
    learner = delayed(create, "regression", default_y=0)
    daemon.batch(learner.path + "/predict", ({"id": i, "x": [1], "time": 0} for i in range(10100)))
    assert 10000 <= hold(learner, "next", time=100)[0]["step"] < 10100
    assert learner.metrics_once(lambda now: now["step"] == 10100)["pending"] == 1


def report_in_clumps(learner, periods):
    """Every tenth id is reported at the end of its period. Returns the last replies."""
    for period in periods:
        ids = range(200 * period, 200 * period + 200)
        learner.post("/predict", [{"id": i, "x": {"a": i % 5}, "time": i} for i in ids])
        replies = learner.post("/update", [{"id": i, "y": 1, "time": ids[-1]} for i in ids[::10]])
    return replies


def test_sorted_labels_are_noticed_and_outlast_every_kind_of_copy(create, daemon):
    learner = delayed(create, label_delay=None, pending_ttl=400, default_y=0)
    assert "label_delay" in report_in_clumps(learner, range(6))[-1]["warnings"][0]
    metrics = learner.get("/metrics")
    assert metrics["labels_sorted"] and metrics["set_aside"] >= 20
    assert "labels_sorted" in CommandLine(daemon.url)("metrics", learner.name).stdout
    daemon.restart()
    moved, clone = Learner(daemon, "sorted-moved"), Learner(daemon, "sorted-clone")
    assert moved.request("PUT", "/snapshot", learner.snapshot()).status == 201
    assert clone.request("PUT", "", {"from": {"learner": learner.name}}).status == 201
    assert clone.get("/metrics")["set_aside"] == metrics["set_aside"]
    checkpoint = learner.post("/checkpoints")["id"]
    learner.learn([{"x": {"a": 1}, "y": 0, "time": 1199}] * 100)
    assert learner.get("/metrics")["set_aside"] < metrics["set_aside"]
    learner.post(f"/checkpoints/{checkpoint}/restore")
    assert report_in_clumps(learner, range(6, 10)) == report_in_clumps(moved, range(6, 10))

    learner.request("PATCH", "", {"params": {"label_delay": 400}})
    assert "warnings" not in report_in_clumps(learner, range(10, 14))[-1]
    assert "labels_sorted" not in learner.get("/metrics")


def test_a_clump_is_no_drift_of_the_loss(create):
    learner = delayed(create, label_delay=None, pending_ttl=2000, default_y=0)
    for start in range(0, 7000, 1000):
        ids = range(start, start + 1000)
        learner.post("/predict", [{"id": i, "x": {"a": 1}, "time": i} for i in ids])
        learner.post("/update", [{"id": i, "y": 1, "time": ids[-1]} for i in ids[::6]])
    # Until ids expire it knows only reports, so the first expiries do score badly.
    assert "drift" not in [event["kind"] for event in learner.get("/events")["events"]
                           if event["step"] > 2500]


def test_a_challenger_spreads_clumps_as_a_champion_would(create, daemon):
    params = {"pending_ttl": 400, "default_y": 0}
    old = create("classification", revision=1, clock="event", params=params)
    twin = create("classification", algorithm="linear", clock="event", params=params)
    daemon.call("PUT", old.path + "/challengers/new", {"algorithm": "linear"})
    for learner in [old, twin]:
        report_in_clumps(learner, range(6))
    old.post("/challengers/new/promote")
    assert old.get("/metrics")["set_aside"] == twin.get("/metrics")["set_aside"] > 0
    assert old.predict({"a": 0}, time=0) == twin.predict({"a": 0}, time=0)


def test_revision_1_learns_clumps_as_they_come(create):
    learner = create("classification", revision=1, clock="event",
                     params={"pending_ttl": 400, "default_y": 0})
    assert "warnings" not in report_in_clumps(learner, range(6))[-1]
    assert "labels_sorted" not in learner.get("/metrics")


def test_the_command_line_reaches_all_of_it(create, daemon):
    coppice, learner = CommandLine(daemon.url), delayed(create)
    name, columns = learner.name, ["--id-column", "id", "--time-column", "at"]
    coppice("predict", name, *columns,
            text="id,at,a\nx,1970-01-01T01:00:10+01:00,1\ny,1970-01-01 00:00:20.5,2\n")
    coppice("predict", name, "--id", "z", "-x", "a=3", "--time", 30)
    learned = coppice("learn", name, *columns, "-t", "y", text="id,at,y\nx,40,b\n")
    assert "label_delay" in learned.stdout
    assert "line 2" in coppice.error(3, "predict", name, *columns, text="id,at,a\nw,9999-01-01,1\n")
    listed = coppice.json("pending", name)
    assert listed == learner.get("/pending")
    assert [each["time"] for each in listed["pending"]] == [10, 20.5, 30]
    assert len(coppice("pending", name, "--held").stdout.splitlines()) == 2
    assert coppice.json("pending", name, "y")["x"] == {"a": 2}
    coppice("drop-pending", name, "y")
    coppice("set", name, "--time", "1970-01-02")
    assert counts(learner) == [1, 1, 0, 0]
