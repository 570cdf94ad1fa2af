"""Predictions that wait under an id for their labels."""

import math
import random

import pytest

from harness import refused, rows


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_late_label_scores_the_prediction_made_then(create, task):
    late, prompt = (create(task, algorithm="generate_and_test") for _ in range(2))
    examples = rows(task, 101)
    x, y = examples[100]["x"], examples[100]["y"]
    late.learn(examples[:50])
    said = late.predict(x, id="order-17")
    late.learn(examples[50:100])
    assert late.predict(x) != said == late.predict(dict(reversed(x.items())), id="order-17")
    reply = late.post("/update", {"id": "order-17", "y": y})
    assert reply["prediction"] == said["prediction"]
    assert reply["loss"] == pytest.approx((said["prediction"] - y) ** 2 if task == "regression"
                                          else -math.log(said["probabilities"][y]))
    prompt.learn(examples)
    assert late.predict(x) == prompt.predict(x)


def test_the_default_learner_is_told_which_labels_are_late(create):
    """It leans on its latest errors where they persist, which an old example's must not upset."""
    examples = [{"x": {"a": i % 3}, "y": math.sin(i / 40)} for i in range(600)]
    plain, prompt, late = (create("regression") for _ in range(3))
    late.predict({"a": 0}, id=1)
    for learner in (plain, prompt, late):
        learner.learn(examples)
    prompt.predict({"a": 0}, id=1)
    before = plain.predict({"a": 1})["prediction"]
    moved = []
    for learner in (plain, prompt, late):
        learner.update({"a": 0}, before - 1, id=1)
        moved.append(abs(learner.predict({"a": 1})["prediction"] - before))
    assert moved[0] == moved[1] > 2 * moved[2]


def test_an_id_is_learned_once_and_belongs_to_one_learner(create):
    learner, other = create("regression"), create("regression")
    learner.predict({"a": 1}, id=17)
    label = {"id": "17", "y": 1}
    refused(other.request("POST", "/update", label), 404, "unknown_id", "17")
    for route in ["/predict", "/update"]:
        refused(learner.request("POST", route, {**label, "x": {"a": 2}}), 409, "id_conflict")
    refused(learner.request("POST", "/update", {"id": 17, "y": "bad"}), 422, "invalid_target")
    refused(learner.request("POST", "/update", [label, label]), 404, "unknown_id", "example 1")
    assert learner.post("/update", label) == {"step": 1, "prediction": None, "loss": None}
    refused(learner.request("POST", "/update", label), 404, "unknown_id")
    assert learner.post("/update", {**label, "x": {"a": 2}})["step"] == 2
    assert learner.get("/metrics")["pending"] == 0


def test_a_refused_batch_holds_no_id(create):
    learner = create("regression", params={"pending_max": 1, "default_y": 0})
    before = learner.snapshot()
    batch = [{"x": {"a": 1}, "id": "a"}, {"x": {"a": 1}, "id": "b"}, {"x": {"a": 2}, "id": "b"}]
    refused(learner.request("POST", "/predict", batch), 409, "id_conflict", "example 2")
    assert learner.snapshot() == before


def test_labels_500_rows_late_survive_a_restart(daemon, create):
    examples = rows("classification", 1500)

    def run(restarts):
        learner, said, labelled = create("classification"), [], []
        for start in range(0, 2000, 50):
            if start in restarts:
                daemon.restart()
            said += learner.post("/predict", [{"x": examples[i]["x"], "id": i}
                                              for i in range(start, min(start + 50, 1500))])
            labelled += learner.learn([{"id": i, "y": examples[i]["y"]}
                                       for i in range(max(start - 500, 0), start - 450)])
        assert [each["prediction"] for each in labelled] == [each["prediction"] for each in said]
        return labelled, learner.get("/metrics")

    labelled, metrics = run({300, 1000})
    assert (metrics["step"], metrics["pending"], metrics["all"]["count"]) == (1500, 0, 950)
    assert metrics["all"]["accuracy"] > 0.7
    assert (labelled, metrics) == run(set())


def test_the_oldest_id_is_evicted_at_the_cap(daemon, create):
    learner = create("regression", params={"pending_max": 3})
    for name in "dcba":
        learner.predict({"a": 1}, id=name)
    daemon.restart()
    learner.predict({"a": 1}, id="z")
    replies = learner.post("/update?on_error=skip", [{"id": name, "y": 1} for name in "dcb"])
    assert ["error" in reply for reply in replies] == [True, True, False]
    learner.patch(params={"pending_max": 1})
    metrics = learner.metrics_once(lambda now: now["pending"] == 1)
    assert (metrics["evicted"], metrics["expired"], metrics["step"]) == (3, 0, 1)


@pytest.mark.parametrize("default", [None, False])
def test_an_id_expires_even_across_a_restart(daemon, create, default):
    learner = create("classification", params={"pending_ttl": 0.2, "default_y": default})
    learner.post("/predict", [{"x": {"a": i}, "id": i} for i in range(5)])
    daemon.restart()
    metrics = learner.metrics_once(lambda now: now["pending"] == 0)
    assert (metrics["expired"], metrics["step"]) == (5, 0 if default is None else 5)
    daemon.restart()
    assert learner.get("/metrics") == metrics


def test_batched_ids_equal_ids_one_by_one(create):
    single, batched = (create("regression", params={"pending_max": 5, "default_y": 3})
                       for _ in range(2))
    asked = [{"x": {"a": i % 8}, "id": i % 8} for i in [0, 1, 1, 2, 0] + list(range(3, 40))]
    assert [single.post("/predict", each) for each in asked] == batched.post("/predict", asked)
    assert single.get("/metrics") == batched.get("/metrics")


def test_default_y_learns_from_positives_alone(create):
    """1% are positive, and only those are ever reported."""
    learner = create("classification", classes=[False, True],
                     params={"default_y": False, "pending_max": 200})
    rng = random.Random(0)
    for start in range(0, 20000, 100):
        risks = {i: rng.random() for i in range(start, start + 100)}
        learner.post("/predict", [{"id": i, "x": {"risk": risk, "noise": rng.random()}}
                                  for i, risk in risks.items()])
        learner.learn([{"id": i, "y": True} for i, risk in risks.items()
                       if rng.random() < (0.082 if risk > 0.9 else 0.002)])
    metrics = learner.get("/metrics")
    assert metrics["step"] + metrics["pending"] == 20000
    assert 150 < metrics["all"]["classes"]["true"]["count"] < 250
    assert metrics["all"]["log_loss"] < metrics["baselines"]["prior"]["all"]["log_loss"]


def test_ids_that_never_get_a_label_take_bounded_room(daemon, create):
    learner = create("regression", params={"pending_max": 500})
    sizes = []
    for start in range(0, 12000, 2000):
        learner.post("/predict", [{"x": {"a": 1}, "id": 10 ** 6 + start + i} for i in range(2000)])
        sizes.append((learner.get()["memory"], len(learner.snapshot())))
    assert sizes[-1] == sizes[0]
    assert learner.get("/metrics")["evicted"] == 11500
