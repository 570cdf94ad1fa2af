"""Quantiles of a regression target, and the metrics of totals and intervals."""

import json
import random

import pytest

from harness import NDJSON, Learner, refused

LEVELS = [0.1, 0.5, 0.9]
SMALL = {"params": {"features": 8, "replays": 1}}


def amounts(count, seed=0, shape=lambda y: y):
    """The noise is ten times wider where `wide` is set."""
    rng = random.Random(seed)
    wides = [rng.random() < 0.5 for _ in range(count)]
    return [{"x": {"wide": wide}, "y": shape(200 + rng.gauss(0, 30) if wide else rng.gauss(20, 3))}
            for wide in wides]


def asking(examples, levels=LEVELS):
    return [{**example, "quantiles": levels} for example in examples]


@pytest.fixture
def learner(create):
    made = create("regression", **SMALL)
    made.learn(amounts(100))
    return made


def test_metrics_agree_with_the_replies_and_the_width_follows_the_row(create):
    learner = create("regression", **SMALL)
    learner.patch(params={"metrics_window": 300})
    examples = amounts(900)
    first, *receipts = learner.learn(asking(examples))
    assert first["prediction"] is first["quantiles"] is None
    metrics = learner.get("/metrics")
    for span, count in [("all", 899), ("recent", 300)]:
        pairs = list(zip(receipts[-count:], [example["y"] for example in examples[-count:]]))
        assert metrics[span]["total_ratio"] == pytest.approx(
            sum(receipt["prediction"] for receipt, _ in pairs) / sum(y for _, y in pairs))
        assert metrics[span]["coverage"] == pytest.approx(
            sum(one["quantiles"][0] <= y <= one["quantiles"][2] for one, y in pairs) / count)
    assert 0.7 < metrics["recent"]["coverage"] < 0.9
    narrow, wide = (learner.predict({"wide": w}, quantiles=[0.1, 0.9])["quantiles"] for w in (0, 1))
    assert wide[1] - wide[0] > 3 * (narrow[1] - narrow[0]) > 0


@pytest.mark.parametrize("shape, parts", [
    (lambda y: y, lambda value: [value]), (lambda y: [y, -y], list),
    (lambda y: {"up": y, "down": -y}, lambda value: [value["up"], value["down"]])])
@pytest.mark.parametrize("definition", [SMALL, {"algorithm": "linear"}])
def test_they_have_the_targets_shape_and_never_cross(create, definition, shape, parts):
    learner = create("regression", **definition)
    learner.learn(amounts(60, shape=shape))
    rng = random.Random(1)
    levels = [5e-324, 1 - 1e-16, 0.5, 0.5] + [rng.random() for _ in range(124)]
    learner.predict({"wide": 1}, id="kept")
    for reply in [learner.predict({"wide": 1}, quantiles=levels),
                  learner.post("/update", {"id": "kept", "y": shape(1), "quantiles": levels})]:
        assert {type(value) for value in reply["quantiles"]} == {type(reply["prediction"])}
        rising = [parts(value) for _, value in
                  sorted(zip(levels, reply["quantiles"], strict=True), key=lambda pair: pair[0])]
        for column in zip(*rising):
            assert list(column) == sorted(column) and column[0] < column[-1]


def test_asking_changes_nothing_and_batches_equal_single_calls(create):
    plain, single, lines = (create("regression", **SMALL) for _ in range(3))
    examples = amounts(30)
    examples[9]["x"]["zip"] = "1234"
    receipts = [single.post("/update", example) for example in asking(examples)]
    assert "warnings" in receipts[9]
    body = "\n".join(map(json.dumps, asking(examples))).encode()
    reply = lines.request("POST", "/update", body, NDJSON)
    assert [json.loads(line) for line in reply.body.splitlines()] == receipts
    assert plain.learn(examples) == [
        {key: value for key, value in one.items() if key != "quantiles"} for one in receipts]
    assert plain.get("/metrics") == single.get("/metrics")
    question = {"x": {"wide": 1}, "quantiles": LEVELS}
    assert plain.post("/predict", [question]) == [single.post("/predict", question)]
    assert (plain.post("/predict", question)["quantiles"]
            == plain.post("/update", {**question, "y": 0})["quantiles"])


def test_an_id_keeps_the_quantiles_of_its_time(learner):
    usual = learner.predict({"wide": 1}, quantiles=LEVELS)["quantiles"]
    own = learner.predict({"wide": 1}, id="a", quantiles=[0.37])["quantiles"]
    learner.learn(amounts(50, shape=lambda y: 9 * y))
    learner.client.restart()
    assert learner.predict({"wide": 1}, id="a", quantiles=[0.37])["quantiles"] == own
    learner.patch(params={"metrics_window": 1})
    receipt = learner.post("/update", {"id": "a", "y": usual[1], "quantiles": [*LEVELS, 0.37, 0.4]})
    assert receipt["quantiles"][:4] == usual + own
    assert own[0] < receipt["quantiles"][4] < usual[1]
    assert learner.get("/metrics")["recent"]["coverage"] == 1


def test_a_repeated_key_repeats_them(learner):
    call = ("POST", "/update", asking(amounts(1))[0], {"Idempotency-Key": "once"})
    first = learner.request(*call)
    learner.client.restart()
    assert learner.request(*call).body == first.body and len(first.json["quantiles"]) == 3


def test_the_metrics_survive_a_crash_a_snapshot_and_a_restore(learner):
    before = learner.get("/metrics")
    assert before["all"]["coverage"] > 0 and before["recent"]["total_ratio"] > 0
    learner.client.restart()
    assert learner.get("/metrics") == before
    copy = Learner(learner.client, "copy")
    assert copy.request("PUT", "/snapshot", learner.snapshot()).status == 201
    assert copy.get("/metrics") == before
    taken = learner.post("/checkpoints")["id"]
    learner.learn(amounts(20, seed=1))
    assert learner.get("/metrics")["all"]["total_ratio"] != before["all"]["total_ratio"]
    learner.post(f"/checkpoints/{taken}/restore")
    assert learner.get("/metrics") == before


def test_bad_levels_refuse_the_whole_batch(learner):
    before = learner.snapshot()
    for levels, named in [(0.5, "array"), ([], "1 to 128"), ([0.5] * 129, "1 to 128"),
                          ([0.5, 90], "quantiles[1]"), ([0], "above 0"), ([1], "below 1"),
                          (["0.5"], "a number"), ([None], "a number")]:
        for route in ["/predict", "/update"]:
            reply = learner.request("POST", route, amounts(1) + asking(amounts(1), levels))
            assert refused(reply, 422, "invalid_quantiles", named)["example"] == 1
    assert learner.snapshot() == before


@pytest.mark.parametrize("task, definition, mend", [
    ("classification", {}, "probabilities"),
    ("control", {"actions": [0, 1]}, "probabilities"),
    ("regression", {"revision": 1}, "create a learner"),
    ("regression", {"algorithm": "rules"}, "create a learner")])
def test_a_learner_without_quantiles_names_the_mend(create, task, definition, mend):
    learner = create(task, **definition)
    batch = [{"x": {"a": 1}, "y": 1}, {"x": {"a": 1}, "y": 1, "quantiles": LEVELS}]
    for route in ["/predict"] + ["/update"] * (task != "control"):
        refused(learner.request("POST", route, batch), 422, "unsupported_quantiles", mend)
    assert learner.get()["step"] == 0


def test_the_figures_are_null_if_undefined_and_absent_from_revision_1(create):
    old, linear, zeros = (create("regression", **definition) for definition in
                          [{"revision": 1}, {"algorithm": "linear"}, SMALL])
    for learner in (old, linear):
        learner.learn(amounts(20))
    assert set(old.get("/metrics")["all"]) == {"count", "mae", "rmse", "r2"}
    assert all(linear.get("/metrics")["all"][name] > 0 for name in ["total_ratio", "coverage"])
    zeros.learn(amounts(20, shape=lambda y: 0))
    assert zeros.get("/metrics")["all"]["total_ratio"] is None
