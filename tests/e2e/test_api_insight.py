"""Metrics, history, features, traces and inputs, against figures worked out here."""

import collections
import itertools
import math
import time
from statistics import fmean, pvariance

import pytest

from harness import refused, rows


def regression_scores(truths, guesses):
    squares = fmean((guess - truth) ** 2 for truth, guess in zip(truths, guesses))
    return {"count": len(truths), "rmse": math.sqrt(squares), "r2": 1 - squares / pvariance(truths),
            "mae": fmean(abs(guess - truth) for truth, guess in zip(truths, guesses))}


def every_page(learner, route, key):
    items, start = [], 0
    while start is not None:
        page = learner.get(f"{route}&from={start}")
        items, start = items + page[key], page["next"]
    return items


def test_undefined_figures_are_null(create):
    learner = create("regression")
    undefined = dict.fromkeys(["mae", "rmse", "r2", "total_ratio", "coverage"])
    assert learner.get("/metrics")["all"] == {"count": 0, **undefined}
    learner.learn([{"x": {}, "y": 1}] * 2)
    learner.post("/predict", [{"x": {}}] * 100)
    scores = learner.get("/metrics")["all"]
    assert (scores["count"], scores["r2"]) == (1, None)


def test_regression_scores(daemon, create):
    learner = create("regression", params={"metrics_window": 70})
    examples = [{**each, "weight": 1 + i % 3} for i, each in enumerate(rows("regression", 300))]
    ys = [each["y"] for each in examples]
    guesses = {"model": [reply["prediction"] for reply in learner.learn(examples)[1:]],
               "prior": [fmean(ys[:i]) for i in range(1, 300)], "last_label": ys[:-1]}
    daemon.restart()
    for window in (70, 20):
        learner.patch(params={"metrics_window": window})
        metrics = learner.get("/metrics")
        for name, said in guesses.items():
            shown = metrics["baselines"].get(name, metrics)
            for span, own in itertools.product(["all", "recent"], ["total_ratio", "coverage"]):
                assert (shown[span].pop(own, None) is not None) == (name == "model")
            assert shown["all"] == pytest.approx(regression_scores(ys[1:], said))
            assert shown["recent"] == pytest.approx(regression_scores(ys[-window:], said[-window:]))


def test_classification_scores(create):
    labels = ["low", "middle", "high", "never"]
    learner = create("classification", classes=labels, params={"metrics_window": 50})
    examples = rows("classification", 300)
    replies, ys = learner.learn(examples), [each["y"] for each in examples]
    metrics = learner.get("/metrics")
    for span, steps in [("all", range(1, 300)), ("recent", range(250, 300))]:
        pairs = collections.Counter((ys[i], replies[i]["prediction"]) for i in steps)
        for label, shown in metrics[span].pop("classes").items():
            actual = sum(pairs[label, other] for other in labels)
            guessed = sum(pairs[other, label] for other in labels)
            del shown["auc"], shown["average_precision"]
            assert shown == {"count": actual,
                             "recall": pairs[label, label] / actual if actual else None,
                             "precision": pairs[label, label] / guessed if guessed else None}
        del metrics[span]["brier"], metrics[span]["ranked"]
        assert metrics[span] == pytest.approx({
            "count": len(steps), "log_loss": fmean(replies[i]["loss"] for i in steps),
            "accuracy": fmean(ys[i] == replies[i]["prediction"] for i in steps)})
        assert metrics["baselines"]["last_label"][span]["accuracy"] == pytest.approx(
            fmean(ys[i] == ys[i - 1] for i in steps))
        assert metrics["baselines"]["prior"][span]["log_loss"] == pytest.approx(
            fmean(-math.log((ys[:i].count(ys[i]) + 1) / (i + 4)) for i in steps))


@pytest.mark.parametrize("batch", [1, 37, 1003])
def test_thinning_keeps_the_whole_life_and_every_score(daemon, create, batch):
    learner = create("regression", algorithm="generate_and_test",
                     params={"features": 4, "trace_every": 2, "trace_keep": 20})
    examples = rows("regression", 1003 if batch > 1 else 203)
    losses = [reply["loss"] for start in range(0, len(examples), batch)
              for reply in learner.learn(examples[start:start + batch])]
    daemon.restart()
    for keep in (20, 6):
        learner.patch(params={"trace_keep": keep})
        steps = [sample["step"] for sample in learner.get("/traces")["samples"]]
        assert keep * 0.6 <= len(steps) <= keep and steps[0] <= len(examples) * 4 / keep
        assert steps[-keep // 2:] == list(range(len(examples) + 1 - keep, len(examples), 2))
        points = learner.get("/metrics/history")["points"]
        assert [point["step"] for point in points] == steps + [len(examples)]
        for start, point in zip([1] + steps, points):
            assert point["count"] == point["step"] - start
            assert point["rmse"] ** 2 == pytest.approx(fmean(losses[start:point["step"]]))


def test_history_and_traces_come_in_pages(create):
    learner = create("classification", params={"trace_every": 10})
    started = time.time()
    learner.learn(rows("classification", 105))
    for route, key, count in [("/metrics/history", "points", 11), ("/traces", "samples", 10)]:
        whole = learner.get(route)[key]
        assert len(whole) == count and started - 1 < whole[0]["time"] <= time.time()
        for limit in (1, 5, 10):
            assert every_page(learner, f"{route}?limit={limit}", key) == whole
        assert learner.get(f"{route}?from=20&to=40") == {key: whole[1:4], "next": None}
        assert learner.get(f"{route}?from=40&to=20")[key] == []
        for query in ["limit=0", "from=-1", "to=x", "form=1"]:
            refused(learner.request("GET", f"{route}?{query}"), 422, "invalid_query")


def test_a_trace_follows_one_feature_through_its_life(create):
    learner = create("regression", algorithm="generate_and_test",
                     params={"features": 5, "trace_every": 1, "replacement_rate": 0.02})
    learner.learn(rows("regression", 100))
    samples = learner.get("/traces")["samples"]
    lives = collections.defaultdict(list)
    for sample in samples:
        for feature in sample["features"]:
            lives[feature["id"]].append({**sample, "features": [feature]})
    assert len(samples) == 100 and len(lives) >= 14
    alive = {feature["id"]: feature for feature in learner.get("/features")["features"]}
    for number, life in lives.items():
        assert every_page(learner, f"/traces?feature={number}&limit=30", "samples") == life
        assert life[-1]["step"] - life[0]["step"] == len(life) - 1
        if number in alive:
            assert alive[number].items() >= life[-1]["features"][0].items()
        else:
            refused(learner.request("GET", f"/features/{number}"), 404, "unknown_feature", "traces")


@pytest.mark.parametrize("algorithm", ["adaptive", "generate_and_test", "rules"])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_features_and_inputs_come_most_useful_first(create, algorithm, task):
    learner = create(task, algorithm=algorithm)
    learner.learn(rows(task, 4000))
    features = learner.get("/features")["features"]
    utilities = [feature["utility"] for feature in features]
    assert utilities == sorted(utilities, reverse=True) and utilities[0] > utilities[-1]
    assert len({feature["id"] for feature in features}) == len(features)
    page = learner.get(f"/features/{features[0]['id']}")
    assert page.items() >= features[0].items()
    if algorithm != "rules":
        assert {"a", "noise", "colour=red"} < set(page["inputs"])
        assert set(page["outputs"]) == set(learner.get().get("classes", ["y"]))
    inputs = learner.get("/inputs")["inputs"]
    assert [each["name"] for each in inputs if each["count"]] == ["a", "colour", "noise"]
    assert sum(each["importance"] for each in inputs) == pytest.approx(1)


def test_users_text_stays_text_and_names_stay_apart(create):
    odd = ['"', "\\", "a\nb", "<b>", "'; DROP TABLE learners; --", "%s%n", "é\U0001f333", " "]
    learner = create("classification", algorithm="generate_and_test")
    learner.learn([{"x": {word: word}, "y": word} for word in odd])
    assert learner.get()["classes"] == odd
    assert {each["name"]: each["levels"] for each in learner.get("/inputs")["inputs"]} == {
        word: {word: 1} for word in odd}
    # Each pair of columns would have one name, and the harness refuses a repeated key.
    learner.learn([{"x": {"c": "x", "c=x": 1, "t": t, "t.sin24": 1}, "y": " "}
                   for t in ["2024-01-01", "mon"]])
    feature = learner.get("/features")["features"][0]["id"]
    assert len(learner.get(f"/features/{feature}")["inputs"]) == len(odd) + 9
