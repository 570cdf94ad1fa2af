"""The default learner, through HTTP."""

import math
import random
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean

import pytest

LEARNER = "/v1/learners/a"
BENCHMARKS = Path(__file__).resolve().parents[2] / "scripts" / "benchmarks"


def errors(daemon, examples):
    replies = daemon.batch(f"{LEARNER}/update", examples)
    return [abs((reply["prediction"] or 0) - example["y"])
            for example, reply in zip(examples, replies)]


def test_learns_raw_mixed_inputs_and_shows_what_it_learned(daemon):
    assert daemon.call("PUT", LEARNER, {"task": "regression"})["algorithm"] == "adaptive"
    draw = random.Random(1)
    examples = []
    for _ in range(4000):
        when = datetime(2024, 1, 1) + timedelta(minutes=draw.randrange(500_000))
        city, price = draw.choice(["Oslo", "Lima"]), draw.uniform(1e6, 2e6)
        sales = 300 * (8 <= when.hour < 17) + 100 * (city == "Lima") - price / 1e4
        examples.append({"x": {"when": when.isoformat(), "city": city, "price": price,
                               "luck": draw.choice([None, draw.random()])}, "y": sales})
    assert fmean(errors(daemon, examples)[-1000:]) < 20

    names = [entry["name"] for entry in daemon.call("GET", f"{LEARNER}/inputs")["inputs"]]
    assert names[:3] == ["when", "city", "price"]

    reply = daemon.call("POST", f"{LEARNER}/predict", {"x": examples[0]["x"], "explain": True})
    parts = reply["explanation"]
    assert parts["base"] + sum(parts["inputs"].values()) == pytest.approx(reply["prediction"],
                                                                          abs=0.01)

    features = daemon.call("GET", f"{LEARNER}/features")["features"]
    assert {feature["network"] for feature in features} == {"steady", "quick", "sparse"}
    unit = next(feature for feature in features if feature["network"] == "steady")
    feature = daemon.call("GET", f"{LEARNER}/features/{unit['id']}")
    assert {"price", "city=Oslo", "when.sin24"} <= feature["inputs"].keys()
    assert len(feature["knots"]["price"]) == 12
    assert list(feature["presence"]) == ["luck"]


def test_late_labels_are_not_echoed(daemon):
    """Each label resembles the one learned before it, but not the row being predicted."""
    daemon.call("PUT", LEARNER, {"task": "regression"})
    draw = random.Random(2)
    level, waiting = 0.0, []
    for start in range(0, 2000, 10):
        ids = [str(start + i) for i in range(10)]
        daemon.batch(f"{LEARNER}/predict", [{"id": id, "x": {"a": draw.random()}} for id in ids])
        waiting.append([])
        for id in ids:
            level = 0.8 * level + draw.gauss(0, 1)
            waiting[-1].append({"id": id, "y": level})
        if len(waiting) > 5:
            daemon.batch(f"{LEARNER}/update", waiting.pop(0))
    metrics = daemon.call("GET", f"{LEARNER}/metrics")
    assert metrics["all"]["mae"] < 1.15 * metrics["baselines"]["prior"]["all"]["mae"]


def test_learns_when_only_rare_positives_are_reported(daemon):
    daemon.call("PUT", LEARNER, {"task": "classification",
                                 "params": {"default_y": False, "pending_max": 2000}})
    draw = random.Random(3)
    for start in range(0, 10000, 100):
        rows = [{"id": str(start + i), "x": [draw.gauss(0, 1) for _ in range(4)]}
                for i in range(100)]
        daemon.batch(f"{LEARNER}/predict", rows)
        for row in rows:
            if draw.random() < 1 / (1 + math.exp(5.7 - 1.5 * row["x"][0])):
                daemon.call("POST", f"{LEARNER}/update", {"id": row["id"], "y": True})
    metrics = daemon.call("GET", f"{LEARNER}/metrics")
    assert metrics["all"]["log_loss"] < metrics["baselines"]["prior"]["all"]["log_loss"]


def bench(name, *arguments):
    return subprocess.run([sys.executable, BENCHMARKS / f"{name}.py", *arguments],
                          capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.fixture
def streams(tmp_path):
    draw = random.Random(4)
    pairs = [(draw.random(), draw.random()) for _ in range(500)]
    (tmp_path / "side.csv").write_text(
        "a,b,target\n" + "".join(f"{a},{b},{'left' if a < b else 'right'}\n" for a, b in pairs))
    (tmp_path / "sum.csv").write_text(
        "a,b,target\n" + "".join(f"{a},{b},{a + b}\n" for a, b in pairs))
    return tmp_path


def test_the_accuracy_benchmark_names_the_rows_that_are_lost(streams):
    (streams / "peers.tsv").write_text("dataset\tmodel\taccuracy\tmae\nside\tweak\t0.6\t\n"
                                       "side\tnochange\t1\t\nsum\toracle\t\t0\n")
    side, total = ([cell.strip() for cell in line.split("|")[1:-1]]
                   for line in bench("accuracy", streams, "--seeds", "2")[2:])
    assert (side[0], side[3], side[6]) == ("side", "60.0% (`weak`)", "")
    assert float(side[4].rstrip("%")) > 90
    assert (total[0], total[6]) == ("sum", "peer")


def test_the_plasticity_benchmark_draws_both_curves(streams):
    svg = streams / "curves.svg"
    table = bench("plasticity", streams / "side.csv", "--steps", "50000", "--seeds", "1",
                  "--svg", svg)
    assert len(table) == 4
    assert len(ElementTree.parse(svg).findall("{*}polyline")) == 2
