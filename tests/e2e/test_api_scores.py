"""AUC, average precision, Brier score, thresholds and calibration, against their definitions."""

import bisect
import math
import random
import signal

import pytest

from command_line import CommandLine
from harness import Learner, refused, rows


def ranking(pairs):
    """The AUC and average precision of (probability, is a member) pairs."""
    members, others = (sorted(p for p, own in pairs if own == side) for side in (True, False))
    wins = sum(bisect.bisect_left(others, p) + bisect.bisect(others, p) for p in members) / 2
    reached = [[len(side) - bisect.bisect_left(side, p) for side in (members, others)]
               for p in members]
    return (wins / len(members) / len(others),
            sum(caught / (caught + wrong) for caught, wrong in reached) / len(members))


def scored(replies, examples):
    return [(reply["probabilities"], example["y"]) for reply, example in zip(replies, examples)
            if reply["probabilities"]]


def pairs_of(outcomes, label):
    return [(said.get(label, 0), truth == label) for said, truth in outcomes]


def assert_scores(span, outcomes, tolerance):
    assert span["ranked"] == len(outcomes)
    errors = sum((p - own) ** 2 for label in span["classes"]
                 for p, own in pairs_of(outcomes, label))
    halves = 2 if len(span["classes"]) == 2 else 1
    assert span["brier"] == pytest.approx(errors / len(outcomes) / halves, abs=1e-6)
    for label, figures in span["classes"].items():
        assert (figures["auc"], figures["average_precision"]) == pytest.approx(
            ranking(pairs_of(outcomes, label)), abs=tolerance)


@pytest.mark.parametrize("definition", [{"revision": 1}, {"algorithm": "rules"}], ids=str)
def test_the_figures_match_their_definitions_and_last(daemon, create, definition):
    learner = create("classification", params={"metrics_window": 150}, **definition)
    examples = rows("classification", 600)
    for example in examples[400::9]:
        example["y"] = "newcomer"
    outcomes = scored(learner.learn(examples), examples)
    metrics = learner.get("/metrics")
    assert_scores(metrics["recent"], outcomes[-150:], 1e-6)
    assert_scores(metrics["all"], outcomes, 0.005)

    kept = learner.post("/checkpoints")["id"]
    learner.patch(params={"metrics_window": 40})
    assert_scores(learner.get("/metrics")["recent"], outcomes[-40:], 1e-6)
    learner.patch(params={"metrics_window": 90})
    outcomes += scored(learner.learn(examples[400:470]), examples[400:470])
    daemon.restart(signal.SIGKILL)
    assert_scores(learner.get("/metrics")["recent"], outcomes[-90:], 1e-6)
    assert_scores(learner.get("/metrics")["all"], outcomes, 0.005)

    learner.post(f"/checkpoints/{kept}/restore")
    daemon.call("PUT", "/v1/learners/clone", {"from": {"learner": learner.name}})
    daemon.call("PUT", "/v1/learners/copy/snapshot", learner.snapshot())
    for name in learner.name, "clone", "copy":
        assert Learner(daemon, name).get("/metrics") == metrics


def test_a_late_label_is_ranked_by_the_prediction_made_then(create):
    learner = create("classification", algorithm="linear", classes=["low", "middle", "high"],
                     params={"metrics_window": 60})
    examples = rows("classification", 120)
    learner.learn(examples[:60])
    said = learner.post("/predict", [{**each, "id": at} for at, each in enumerate(examples[60:])])
    learner.learn([{"id": at, "y": each["y"]} for at, each in enumerate(examples[60:])])
    assert_scores(learner.get("/metrics")["recent"], scored(said, examples[60:]), 1e-6)


def test_a_rare_class_gets_a_longer_span_and_a_true_table(daemon, create):
    rng = random.Random(3)
    sizes = [rng.gauss(0, 1) for _ in range(900)]
    examples = [{"x": [size], "y": "fraud" if rng.random() < 1 / (1 + math.exp(6 - 2.5 * size))
                 else "ok"} for size in sizes]
    learner = create("classification", algorithm="linear", classes=["fraud", "ok"],
                     params={"metrics_window": 100})
    outcomes = scored(learner.learn(examples), examples)
    assert_scores(learner.get("/metrics")["all"], outcomes, 0.01)
    for query, span, count in ("", "extended", 899), ("?class=ok", "recent", 100), (
            "?class=fraud&span=all", "all", 899):
        table, calibration = (learner.get(f"/metrics/{route}{query}")
                              for route in ("thresholds", "calibration"))
        pairs = pairs_of(outcomes[-count:], table["class"])
        assert (table["span"], table["count"]) == (span, count)
        assert len(table["thresholds"]) > 20 and 5 < len(calibration["bins"]) <= 21
        for row in table["thresholds"]:
            flagged = [own for p, own in pairs if p >= row["threshold"]]
            assert (row["flagged"], row["precision"], row["recall"]) == (
                len(flagged), sum(flagged) / len(flagged), sum(flagged) / table["positives"])
        assert sum(each["count"] for each in calibration["bins"]) == count
        for each in calibration["bins"]:
            said, truths = zip(*(pair for pair in pairs if each["low"] <= pair[0] < each["high"]))
            assert (each["count"], each["observed"]) == (len(said), sum(truths) / len(said))
            assert each["predicted"] == pytest.approx(sum(said) / len(said), rel=0.035)

    coppice = CommandLine(daemon.url)
    assert coppice.json("thresholds", learner.name, "--class", "fraud", "--span", "all") == table
    assert 10 < len(coppice("thresholds", learner.name).stdout.splitlines()) < 32
    assert "observed" in coppice("calibration", learner.name).stdout.lower()


def test_what_cannot_be_drawn_says_why(create):
    learner = create("classification")
    assert learner.get("/metrics/calibration")["bins"] == []
    for route in "/metrics/thresholds", "/metrics/calibration":
        refused(learner.request("GET", route + "?class=x"), 422, "unknown_class", "lists them")
        refused(learner.request("GET", route + "?span=x"), 422, "invalid_query", "extended")
        refused(create("regression").request("GET", route), 422, "wrong_task")


def test_closed_classes_refuse_a_new_label_and_stay_closed(daemon, create):
    learner, coppice = create("classification", algorithm="linear"), CommandLine(daemon.url)
    for unfit in learner, create("regression"):
        refused(unfit.request("PATCH", "", {"classes_closed": True}), 422, "invalid_field")
    learner.learn([{"x": {}, "y": 0}, {"x": {}, "y": 1}])
    kept = learner.post("/checkpoints")["id"]
    coppice("close-classes", learner.name)
    daemon.restart(signal.SIGKILL)
    learner.predict({}, id="late")
    daemon.call("PUT", "/v1/learners/copy/snapshot", learner.snapshot())
    for each in learner, Learner(daemon, "copy"):
        for body in [{"x": {}, "y": "1"}, {"x": {}, "y": 2}], {"id": "late", "y": "One"}:
            refused(each.request("POST", "/update", body), 422, "unknown_class", "classes_closed")
        refused(each.request("PATCH", "", {"params": {"default_y": 2}}), 422, "unknown_class")
        assert each.post("/update", {"id": "late", "y": "1"})["step"] == 3
        assert each.patch(frozen=False)["classes_closed"]
    coppice("open-classes", "copy")
    learner.post(f"/checkpoints/{kept}/restore")
    for each in learner, Learner(daemon, "copy"):
        each.update({}, 2)
        assert each.get()["classes"] == [0, 1, 2]
