"""Events, the gauges and alert rules beside them, and the list of replaced features."""

import json
import re
import signal
import subprocess

import pytest

from command_line import CommandLine
from harness import ROOT, Learner, refused, rows, sql
from test_prometheus import scrape

CHEAP = {"algorithm": "generate_and_test", "params": {"features": 8}}
RULES = ROOT / "scripts/deploy/alerts.yaml"


def told(learner, *keys):
    return [tuple(event.get(key) for key in keys) for event in learner.get("/events")["events"]]


def broken_questions():
    return [{"x": {"a": 100 * each["x"]["a"], "noise": each["x"]["noise"]}}
            for each in rows("regression", 1100, seed=1)]


def send(learner, route, examples):
    """Without the check of every answer against the schema, which would take most of the time."""
    connection = learner.client.connection
    connection.request("POST", learner.path + route, json.dumps(examples))
    reply = connection.getresponse()
    return reply.status, reply.read()


def test_predictions_alone_name_a_broken_input_even_after_a_crash(daemon, create):
    learner = create("regression", **CHEAP)
    send(learner, "/update", rows("regression", 400))
    daemon.restart(signal.SIGKILL)
    before = learner.predict({"a": 1})
    # A refused batch stores nothing, so the alarms wait for the next call.
    assert send(learner, "/predict", [*broken_questions(), {}])[0] == 422
    assert learner.predict({"a": 1}) == before
    series = scrape(daemon)
    assert series[f'coppice_learner_alarms_total{{learner="{learner.name}",kind="input_drift"}}'] \
        == series['coppice_events_total{kind="input_drift"}'] == 2
    daemon.restart(signal.SIGKILL)
    assert told(learner, "kind", "input", "step") == [
        ("input_drift", "a", 400), ("input_drift", "colour", 400)]
    assert "went missing" in told(learner, "detail")[1][0]


def test_an_alarm_that_the_disk_refuses_costs_no_prediction(start_faulty, tmp_path):
    learner = Learner(start_faulty(), "a").create({"task": "regression", **CHEAP})
    send(learner, "/update", rows("regression", 400))
    learner.client.restart(signal.SIGTERM)
    (tmp_path / "broken").touch()
    status, _ = send(learner, "/predict", broken_questions())
    (tmp_path / "broken").unlink()
    assert status == 200 and told(learner) == [] and "went missing" in learner.client.log


def test_a_rising_loss_is_told_at_the_same_step_whatever_befalls_the_learner(daemon, create):
    calm, shaken = create("regression", **CHEAP), create("regression", **CHEAP)
    good = rows("regression", 2500)
    bad = [{**each, "y": -each["y"], "weight": 0} for each in good[:800]]
    for each in good[2400:]:
        each["y"] = -each["y"]
    send(calm, "/update", good + bad)
    send(shaken, "/update", good[:2460])
    daemon.call("PUT", "/v1/learners/copy/snapshot", shaken.snapshot())
    daemon.restart(signal.SIGKILL)
    expected = told(calm, "kind", "step", "detail")
    assert [each[0] for each in expected][:1] == ["drift"]
    for learner in shaken, Learner(daemon, "copy"):
        send(learner, "/update", good[2460:] + bad)
        assert told(learner, "kind", "step", "detail") == expected


def test_falling_below_the_baseline_is_an_event_and_a_gauge(daemon, create):
    learner = create("classification", algorithm="linear")
    examples = rows("classification", 700)
    send(learner, "/update", examples)
    name = f'{{learner="{learner.name}"}}'
    series = scrape(daemon)
    assert series["coppice_learner_loss" + name] < series["coppice_learner_baseline_loss" + name]
    assert series["coppice_learner_accuracy" + name] == pytest.approx(
        learner.get("/metrics")["recent"]["accuracy"], abs=0.05)
    assert series["coppice_learner_below_baseline" + name] == 0 and told(learner) == []
    send(learner, "/update", [{"x": each["x"], "y": other["y"], "weight": 0}
                              for each, other in zip(examples, examples[1:])])
    assert told(learner, "kind") == [("drift",), ("below_baseline",)]
    series = scrape(daemon)
    assert series["coppice_learner_below_baseline" + name] == 1

    subprocess.run(["promtool", "check", "rules", RULES], check=True, capture_output=True)
    assert set(re.findall(r"coppice_\w+", RULES.read_text())) <= {
        each.split("{")[0] for each in series}


def test_every_change_is_an_event_once(daemon, create):
    learner, other = create("classification", **CHEAP), create("regression", **CHEAP)
    learner.learn(rows("classification", 5))
    kept = learner.post("/checkpoints")["id"]
    learner.learn(rows("classification", 3))
    patch = {"params": {"trace_every": 7, "default_y": "low"}, "classes_closed": True,
             "inputs": [{"name": "a", "type": "ignore"}]}
    for key in "k", "k", "another":
        assert learner.request("PATCH", "", patch, {"Idempotency-Key": key}).status == 200
    refused(learner.request("PATCH", "", {"params": {"trace_every": 0}}), 422, "invalid_param")
    other.patch(frozen=True, inputs=[{"name": "é" * 100 + str(at)} for at in range(20)])
    learner.post(f"/checkpoints/{kept}/restore")
    learner.request("DELETE", f"/checkpoints/{kept}")
    daemon.restart(signal.SIGKILL)
    expected = told(learner, "kind", "step", "detail")
    assert expected == [
        ("changed", 5, f"checkpoint {kept} was taken"),
        ("changed", 8, 'classes_closed from false to true; trace_every from 100 to 7; '
                       'default_y from null to "low"; input "a" from auto to ignore'),
        ("restored", 5, f"checkpoint {kept} took it from step 8 to step 5"),
        ("changed", 5, f"checkpoint {kept} was deleted")]
    [(long,)] = told(other, "detail")
    assert long.endswith("...") and 990 < len(long.encode()) <= 1000

    first = daemon.call("GET", "/v1/events?limit=4")
    rest = daemon.call("GET", f"/v1/events?after={first['next']}")
    events = first["events"] + rest["events"]
    assert [each["learner"] for each in events] == ["l0", "l1", "l0", "l0", "l1", "l0", "l0"]
    assert events[0]["detail"] == "the learner was created (generate_and_test, revision 1)"
    assert not rest["next"]
    assert sql(daemon.db, "SELECT id, learner FROM events ORDER BY id") == [
        (each["id"], each["learner"]) for each in events]
    coppice = CommandLine(daemon.url)
    assert coppice.json("events", "--after", events[0]["id"])["events"] == events[1:]
    assert "l0, step 5  restored: checkpoint" in coppice("events", "l0").stdout
    refused(learner.request("GET", "/events?after=x"), 422, "invalid_query")

    daemon.call("PUT", "/v1/learners/clone", {"from": {"learner": learner.name}})
    daemon.call("PUT", "/v1/learners/copy/snapshot", learner.snapshot())
    for name in "clone", "copy":
        assert told(Learner(daemon, name), "kind", "step", "detail") == expected
        daemon.call("DELETE", f"/v1/learners/{name}")
    later = daemon.call("GET", f"/v1/events?after={events[-1]['id']}")["events"]
    assert [(each["learner"], each["detail"].split(" (")[0]) for each in later] == [
        ("clone", "the learner was cloned from l0"), ("copy", "the learner was imported"),
        ("clone", "the learner was deleted"), ("copy", "the learner was deleted")]


def test_what_befalls_a_challenger_is_an_event(daemon, create):
    learner = create("regression", **CHEAP)
    learner.learn(rows("regression", 3))
    for _ in range(2):
        learner.request("PUT", "/challengers/c", {"algorithm": "linear"})
    learner.post("/challengers/c/promote")
    refused(learner.request("POST", "/challengers/c/promote"), 404, "unknown_challenger")
    learner.request("DELETE", "/challengers/previous")
    daemon.restart(signal.SIGKILL)
    assert told(learner, "kind", "challenger", "step") == [
        ("changed", "c", 3), ("promoted", "c", 3), ("changed", "previous", 3)]
    assert "(linear, revision 1) took the place of generate_and_test" in told(
        learner, "detail")[1][0]


def features_of(learner):
    return {(each["network"], each["slot"]): each for each in learner.get("/features")["features"]}


@pytest.mark.parametrize("task, algorithm, params", [
    ("regression", "generate_and_test", {"features": 8, "replacement_rate": 0.05, "maturity": 5}),
    ("classification", "adaptive", {"features": 8, "replacement_rate": 0.05}),
    ("control", "generate_and_test", {"features": 4, "replacement_rate": 0.2, "maturity": 2}),
    ("regression", "rules", {"max_rules": 4})])
def test_replacements_lead_from_the_features_before_to_those_after(create, task, algorithm, params):
    agent = task == "control"
    learner = create(task, algorithm=algorithm, params=params, actions=[0, 1] if agent else None)

    def teach(seed, count):
        if not agent:
            return send(learner, "/update", rows(task, count, seed))
        for step in range(count // 20):
            learner.act(x=[step], **({"reward": step % 2} if step else {"reset": True}))

    teach(0, 20 if algorithm == "rules" else 200)
    before, step = features_of(learner), learner.get()["step"]
    teach(1, 400)
    after = features_of(learner)
    listed = learner.get(f"/replacements?from={step + 1}")["replacements"]
    assert {each["id"] for each in before.values()} - {each["id"] for each in after.values()} \
        <= {each["removed"] for each in listed} != set()
    for each in listed if algorithm != "rules" else []:
        place = each["network"], each["slot"]
        assert (each["removed"], each["age"]) == (
            before[place]["id"], before[place]["age"] + each["step"] - step) or task != "regression"
        assert each["removed"] == before[place]["id"]
        before[place] = {"id": each["added"], "age": step - each["step"]}
    assert algorithm == "rules" or all(before[at]["id"] == after[at]["id"] for at in before)


def test_replacements_are_paged_bounded_and_follow_a_restore(daemon, create):
    learner = create("regression", algorithm="generate_and_test",
                     params={"features": 20, "replacement_rate": 0.5, "maturity": 0})

    def stored(name=learner.name):
        return sql(daemon.db, "SELECT step, network, slot, removed, added, utility, age"
                              f" FROM replacements WHERE learner = '{name}' ORDER BY added")

    learner.learn(rows("regression", 5))
    early, kept = stored(), learner.post("/checkpoints")["id"]
    page = learner.get("/replacements?limit=12")
    assert (len(page["replacements"]), page["next"]) == (20, 3)
    listed = CommandLine(daemon.url).json("replacements", learner.name)["replacements"]
    assert [tuple(each.values()) for each in listed] == early and len(early) == 50

    send(learner, "/update", rows("regression", 1100))
    daemon.restart(signal.SIGKILL)
    late = stored()
    assert (len(late), late[0][0], late[-1][0]) == (5000, 606, 1105)
    daemon.call("PUT", "/v1/learners/copy/snapshot", learner.snapshot())
    daemon.call("PUT", "/v1/learners/clone", {"from": {"learner": "l0", "checkpoint": kept}})
    undo = learner.post(f"/checkpoints/{kept}/restore")["undo"]
    assert stored() == stored("clone") == early
    learner.post(f"/checkpoints/{undo}/restore")
    assert stored() == stored("copy") == late
