"""Deep networks, their layers' signs of lost plasticity, and the whole record of their features."""

import collections
import math
import re
import signal

import pytest

import visits
from command_line import CommandLine
from harness import Learner, refused, rows, sql

BRISK = {"features": 6, "replacement_rate": 0.02, "maturity": 5, "trace_every": 10}


def deep(create, task, **params):
    return create(task, algorithm="generate_and_test", params={"layers": 3, **BRISK, **params},
                  actions=[0, 1] if task == "control" else None)


def teach(learner, task, count, seed=0):
    if task == "choice":
        return learner.learn(visits.log(count))
    if task != "control":
        return learner.learn(rows(task, count, seed))
    return [(learner.act(x={"a": (step + seed) % 5}), learner.act(reward=step % 2, terminated=True))
            for step in range(count)]


def test_a_narrow_first_row_does_not_set_the_scale_of_later_inputs(create):
    wide = [{"x": {f"i{i}": (i * step) % 7 for i in range(100)}, "y": step} for step in range(5)]
    sizes = []
    for first in ([], [{"x": {"i0": 1}, "y": 0}]):
        learner = deep(create, "regression", tester="none")
        learner.learn(first + wide)
        sizes.append(learner.get("/layers")["layers"][0]["mean_weight"])
    assert sizes[1] < 1.5 * sizes[0]


def whole_log(learner):
    return learner.get("/replacements?limit=5000")["replacements"]


@pytest.mark.parametrize("task", ["regression", "classification", "control"])
def test_every_feature_of_every_layer_is_on_record(daemon, create, task):
    learner = deep(create, task)
    teach(learner, task, 100)
    networks = ["policy", "value"] if task == "control" else ["main"]
    alive, log = learner.get("/features")["features"], whole_log(learner)
    places = sorted((one["network"], one["layer"], one["slot"]) for one in alive)
    assert places == [(name, 1 + slot // 6, slot) for name in networks for slot in range(18)]
    traced = learner.get("/traces")["samples"][-1]["features"]
    assert sorted((one["network"], one["layer"], one["slot"]) for one in traced) == places

    # Each slot's log is an unbroken line of descent, down to the feature that is there now.
    heirs = {(one["network"], one["slot"]): one["id"] for one in alive}
    for one in reversed(log):
        place = one["network"], one["slot"]
        assert (one["added"], one["layer"]) == (heirs[place], 1 + one["slot"] // 6)
        heirs[place] = one["removed"]
    assert sorted(heirs.values()) == list(range(len(alive)))
    counts = collections.Counter((one["network"], one["layer"]) for one in log)
    assert counts == {(one["network"], one["layer"]): one["replaced"]
                      for one in learner.get("/layers")["layers"]}
    assert set(counts.values()) <= {11, 12}
    assert sql(daemon.db, "SELECT network, removed FROM replacements ORDER BY removed") == sorted(
        ((f"{one['network']}:{one['layer']}", one["removed"]) for one in log),
        key=lambda row: row[1])

    middle = next(one for one in alive if one["layer"] == 2)
    page = learner.get(f"/features/{middle['id']}")
    for side, layer in ("inputs", 1), ("outputs", 3):
        assert set(page[side]) == {str(one["id"]) for one in alive if one["layer"] == layer and
                                   one["network"] == middle["network"]}
    refused(learner.request("GET", f"/features/{log[0]['removed']}"), 404, "unknown_feature",
            "replacements")


@pytest.mark.parametrize("task", ["regression", "classification", "control"])
def test_it_resumes_after_a_crash_and_from_a_snapshot(daemon, create, task):
    learner, twin = deep(create, task, lower_utility="handed_back"), Learner(daemon, "twin")
    teach(learner, task, 60)
    daemon.call("PUT", twin.path + "/snapshot", learner.snapshot())
    expected = teach(twin, task, 40, seed=1)
    daemon.restart(signal.SIGKILL)
    assert teach(learner, task, 40, seed=1) == expected
    for route in "/features", "/layers", "/replacements", "/inputs":
        assert learner.get(route) == twin.get(route)


def test_importance_and_explanations_reach_through_the_layers(create):
    learner = create("regression", algorithm="generate_and_test",
                     params={"layers": 4, "features": 24})
    learner.learn(rows("regression", 3000))
    assert [one["name"] for one in learner.get("/inputs")["inputs"]] == ["a", "colour", "noise"]
    reply = learner.predict({"a": 1.5, "colour": "red", "noise": 0.3}, explain=True)
    parts = reply["explanation"]["inputs"]
    assert reply["explanation"]["base"] + sum(parts.values()) == pytest.approx(
        reply["prediction"], abs=1e-3)
    assert abs(parts["a"]) > 5 * abs(parts["noise"])


def test_layers_has_limits_and_defaults_of_its_own(daemon, create):
    def put(name, **params):
        return daemon.request("PUT", f"/v1/learners/{name}", {
            "task": "regression", "algorithm": "generate_and_test", "params": params})

    refused(put("a", layers=5), 422, "invalid_param", "from 1 to 4")
    refused(put("a", layers=4, features=1025), 422, "invalid_param", "at most 1024 with 4 layers")
    assert [put("a").status, put("a", layers=1).status, put("a", layers=2).status] == [
        201, 200, 409]
    refused(Learner(daemon, "a").request("PATCH", "", {"params": {"layers": 2}}), 422,
            "fixed_param", "layers")
    assert put("a").json["params"].items() >= {"layers": 1, "activation": "tanh"}.items()
    assert put("b", layers=2, maturity=7).json["params"].items() >= {
        "activation": "relu", "tester": "contribution", "maturity": 7}.items()


def test_the_signs_show_a_network_that_has_been_burnt_out(daemon, create):
    learner = deep(create, "classification", features=16, tester="none")
    assert [one["dead"] for one in learner.get("/layers")["layers"]] == [None] * 3
    learner.learn(rows("classification", 200))
    before = learner.get("/layers")["layers"]
    learner.request("PATCH", "", {"params": {"step_size": 1}})
    learner.learn(rows("classification", 500))
    after = learner.get("/layers")["layers"]
    assert after[2]["dead"] > before[2]["dead"] + 0.3
    assert after[2]["effective_rank"] < before[2]["effective_rank"] / 2
    assert all(new["mean_weight"] > 5 * old["mean_weight"] for old, new in zip(before, after))
    coppice = CommandLine(daemon.url)
    assert coppice.json("layers", learner.name) == learner.get("/layers")
    assert re.search(r"network +layer +features +replaced +dead",
                     coppice("layers", learner.name).stdout)


@pytest.mark.parametrize("task, algorithm, networks", [
    ("classification", "adaptive", ["steady", "quick"]),
    ("control", "adaptive", ["policy", "value"]), ("choice", "bandit", ["context"])])
def test_other_networks_log_as_many_replacements_as_they_count(create, task, algorithm, networks):
    learner = create(task, algorithm=algorithm, params={"features": 8, "replacement_rate": 0.01},
                     actions=[0, 1] if task == "control" else None)
    teach(learner, task, 1030)
    layers = learner.get("/layers")["layers"]
    assert [(one["network"], one["layer"]) for one in layers] == [(name, 1) for name in networks]
    assert collections.Counter(one["network"] for one in whole_log(learner)) == {
        one["network"]: one["replaced"] for one in layers}
    assert all(1 < one["effective_rank"] <= one["features"] and math.isfinite(one["mean_weight"])
               for one in layers)


@pytest.mark.parametrize("algorithm", ["rules", "elf", "linear"])
def test_no_feature_goes_unlogged_not_even_by_retyping(daemon, create, algorithm):
    learner = create("regression", algorithm=algorithm, params={"trace_every": 1})
    learner.learn([{"x": {"a": step % 2, "c": "pqr"[step % 3]}, "y": step % 2 * (step % 3)}
                   for step in range(900 if algorithm == "elf" else 200)])
    before = {one["id"] for one in learner.get("/features")["features"]}
    step = learner.request("PATCH", "", {"inputs": [{"name": "c", "type": "ignore"}]}).json["step"]
    alive = {one["id"] for one in learner.get("/features")["features"]}
    log = whole_log(learner)
    assert set() != before - alive <= {one["removed"] for one in log if one["step"] == step}
    lived = {row[0] for row in sql(daemon.db, "SELECT DISTINCT feature FROM utility_traces")}
    assert sorted(lived - alive) == sorted(one["removed"] for one in log)
    daemon.call("PUT", "/v1/learners/copy/snapshot", learner.snapshot())
    assert whole_log(Learner(daemon, "copy")) == log
