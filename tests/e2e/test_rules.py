"""What `elf` and `rules` list must be all that they use: anyone can redo a prediction from it."""

import math
import random
from datetime import datetime

import pytest

from harness import Learner

WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
ODD_LEVELS = ["null", "a, b", 'say "hi"', "<b>", "é"]


def subject(condition, x):
    value = x.get(condition["input"])
    if "part" not in condition:
        return None if value == "" else value
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    if condition["part"] == "weekday":
        return WEEKDAYS[time.weekday()]
    return time.hour + time.minute / 60 + time.second / 3600


def holds(condition, x):
    """A condition as docs/rules.md defines it."""
    value = subject(condition, x)
    if "above" in condition:
        above, at_most = condition["above"], condition["at_most"]
        return (isinstance(value, (int, float)) and (above is None or value > above)
                and (at_most is None or value <= at_most))
    level = None if value is None else str(value)
    return level in condition["in"] if "in" in condition else level not in condition["not_in"]


def fired(features, x):
    return [rule for rule in features if all(holds(c, x) for c in rule["conditions"])]


def total(rules):
    weights = [rule["weight"] for rule in rules]
    if isinstance(weights[0], dict):
        return {key: sum(weight[key] for weight in weights) for key in weights[0]}
    return sum(weights)


def softmax(scores):
    powers = {key: math.exp(score) for key, score in scores.items()}
    return {key: power / sum(powers.values()) for key, power in powers.items()}


def check_by_hand(learner, probes):
    """Returns the features, having redone each prediction from them."""
    features = learner.get("/features")["features"]
    replies = learner.post("/predict", [{"x": x, "explain": True} for x in probes])
    for x, reply in zip(probes, replies):
        rules = fired(features, x)
        if "probabilities" in reply:
            assert reply["probabilities"] == pytest.approx(softmax(total(rules)), abs=1e-6), x
        else:
            assert reply["prediction"] == pytest.approx(total(rules), abs=1e-9), x
        listed = {rule["id"]: rule for rule in reply["explanation"]["rules"]}
        assert set(listed) == {rule["id"] for rule in rules}
        assert all(listed[rule["id"]].items() <= rule.items() for rule in rules)
    assert sum(rule["utility"] for rule in features) == pytest.approx(1, abs=1e-5)
    return features


def messy_row(rng):
    """Every kind of value, each of which matters to the number that comes with it."""
    day, hour = rng.randrange(1, 29), rng.randrange(24)
    x = {"temp": rng.choice([None, "n/a"] + [round(rng.uniform(0, 40), 1)] * 6),
         "city": rng.choice(["Oslo", "Lima", ""] + ODD_LEVELS),
         "open": rng.random() < 0.5,
         "user": f"u{rng.randrange(3000)}" if rng.random() < 0.7 else "admin",
         "when": f"2024-04-{day:02}T{hour:02}:30:00+02:00" if rng.random() < 0.9 else None}
    y = 5 * (isinstance(x["temp"], float) and 10 < x["temp"] <= 25 and x["open"])
    y += 4 * (x["temp"] is None) - 6 * (x["temp"] == "n/a") + 3 * (x["user"] == "admin")
    y += 7 * (x["city"] == "") + 2 * (x["city"] in ("null", "a, b"))
    if x["when"]:
        y += 6 * (day % 7 in (6, 0)) - 4 * (hour >= 18)
    return x, y + rng.gauss(0, 0.5)


def messy_probes(rng):
    probes = [messy_row(rng)[0] for _ in range(200)]
    strange = [{"city": "Paris"}, {"city": 7}, {"temp": "broken"}, {"temp": -1e300},
               {"user": "newcomer"}, {"when": "never"}, {"open": "maybe"}]
    return probes + [{}] + [{**x, **odd} for x in probes[:20] for odd in strange]


TARGETS = {"number": lambda y: y,
           "numbers": lambda y: {"up": y, "down": -abs(y)},
           "two classes": lambda y: y > 3,
           "three classes": lambda y: "low" if y < 1 else "high" if y > 7 else "middle"}


@pytest.mark.parametrize("kind", TARGETS)
def test_rules_give_the_prediction_by_hand(daemon, kind):
    task = "classification" if "classes" in kind else "regression"
    learner = Learner(daemon, "a").create({"task": task, "algorithm": "rules"})
    rng = random.Random(1)
    for count in (30, 3000):
        rows = [messy_row(rng) for _ in range(count)]
        learner.learn([{"x": x, "y": TARGETS[kind](y)} for x, y in rows])
        features = check_by_hand(learner, messy_probes(rng))
    conditions = [c for rule in features for c in rule["conditions"]]
    assert {c.get("part") for c in conditions} == {None, "hour", "weekday"}
    assert any(None in c.get("in", c.get("not_in", [])) for c in conditions)
    for rule in features:
        share = sum(bool(fired([rule], x)) for x, _ in rows) / len(rows)
        assert rule["coverage"] == pytest.approx(share, abs=0.02)


def test_weights_that_track_a_moving_level_are_the_ones_listed(daemon):
    learner = Learner(daemon, "a").create({"task": "regression", "algorithm": "rules"})
    learner.learn([{"x": {"a": i % 2}, "y": 9 * (i % 2) + 5 * math.sin(i / 20)}
                   for i in range(1040)])
    probes = [{"a": 0}, {"a": 1}]
    check_by_hand(learner, probes)
    assert learner.predict({"a": 0})["prediction"] == pytest.approx(5 * math.sin(52), abs=0.5)
    learner.patch(params={"tracking": False})
    check_by_hand(learner, probes)
    assert learner.predict({"a": 0})["prediction"] == pytest.approx(0, abs=1)


def test_elf_gives_the_prediction_by_hand(daemon):
    learner = Learner(daemon, "a").create({
        "task": "regression", "algorithm": "elf",
        "inputs": [{"name": "size", "levels": ["s", "m", "l"]}]})
    rng = random.Random(1)
    rows = [{"size": rng.choice("sml"), "doors": rng.choice([2, 4, 5, None])} for _ in range(9000)]
    learner.learn([{"x": x, "y": 3 * (x["size"] == "s" and x["doors"] == 2)
                    + 8 * (x["doors"] is None)} for x in rows])
    features = check_by_hand(learner, rows[:100] + [{}, {"size": "xl", "doors": 3}])
    assert "doors not in {null}" in [rule["rule"] for rule in features]
    assert all(rule["warp"] >= 0 and 0 <= rule["coverage"] <= 1 for rule in features)
    assert learner.predict({"size": "s", "doors": 2})["prediction"] == pytest.approx(3, abs=0.01)


def test_a_rule_reads_as_text_and_as_data(daemon):
    learner = Learner(daemon, "a").create({"task": "regression", "algorithm": "rules"})
    rng = random.Random(1)
    rows = [{"my tag": ODD_LEVELS[i % 5], "n": rng.randrange(10), "noise": rng.random()}
            for i in range(1500)]
    learner.learn([{"x": x, "y": 1 + 4 * (x["my tag"] in ODD_LEVELS[:2] and 2 < x["n"] <= 6)}
                   for x in rows])
    constant, rule = sorted(learner.get("/features")["features"], key=lambda rule: rule["id"])
    assert (constant["rule"], constant["conditions"]) == ("always", [])
    assert rule["rule"] == '"my tag" in {"null", "a, b"} and 2 < n <= 6'
    assert rule["conditions"] == [{"input": "my tag", "in": ["null", "a, b"]},
                                  {"input": "n", "above": 2, "at_most": 6}]
    assert rule["weight"] == pytest.approx(4)
    assert learner.get(f"/features/{rule['id']}")["rule"] == rule["rule"]
    importance = {entry["name"]: entry["importance"] for entry in learner.get("/inputs")["inputs"]}
    assert importance["noise"] == 0 < importance["n"] == importance["my tag"]


@pytest.mark.parametrize("algorithm", ["elf", "rules"])
def test_rules_survive_a_kill_and_a_snapshot(daemon, algorithm):
    learner = Learner(daemon, "a").create({"task": "regression", "algorithm": algorithm})
    rng = random.Random(1)
    rows = [{"a": rng.choice("xyz"), "b": rng.choice("xyz")} for _ in range(3000)]
    learner.learn([{"x": x, "y": 5 * (x["a"] == x["b"])} for x in rows])
    features = learner.get("/features")
    assert len(features["features"]) > 2
    daemon.restart()
    copy = Learner(daemon, "b")
    assert copy.request("PUT", "/snapshot", learner.snapshot()).status == 201
    assert learner.get("/features") == copy.get("/features") == features
    assert learner.get("/traces")["samples"]
