"""A forecast of several rows is scored as one, and scores of one step ahead say what they are."""

import math
import random

import pytest

from command_line import CommandLine
from harness import Learner, rows

SMALL = {"features": 8, "replays": 1}
SMALL_FLAGS = [f"--param={name}={value}" for name, value in SMALL.items()]


def series(count):
    """A daily wave on a level that wanders, so the last label tells much about the next alone."""
    rng, level, examples = random.Random(1), 0, []
    for hour in range(count):
        level = 0.9 * level + rng.gauss(0, 4)
        examples.append({"x": {"hour": hour % 24},
                         "y": round(100 + 30 * math.sin(hour * math.pi / 12) + level, 1)})
    return examples


def table(examples):
    return "hour,y\n" + "".join(f"{each['x']['hour']},{each['y']}\n" for each in examples)


def warnings_for(learner, x, count=3, ids=False):
    batch = [{"x": x, **({"id": row} if ids else {})} for row in range(count)]
    return [" ".join(each.get("warnings", [])) for each in learner.post("/predict", batch)]


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


@pytest.mark.parametrize("revision", [1, 2])
def test_lags_warn_once_of_rows_predicted_together(create, revision):
    learner = create("regression", revision=revision, params={**SMALL, "lags": 24})
    learner.learn(series(48))
    assert learner.get("/metrics")["leans_on"] == "lags"
    assert warnings_for(learner, {"hour": 0}, count=1) == [""]
    for ids in False, True:
        first, second, third = warnings_for(learner, {"hour": 0}, ids=ids)
        assert first == third == "" and "params.lags 0" in second


def test_an_echo_that_counts_warns_until_either_mend(create):
    learner = create("regression", params=SMALL)
    learner.learn(series(720))
    assert learner.get("/metrics")["leans_on"] == "echo"
    assert "one step ahead" in warnings_for(learner, {"hour": 0})[1]
    assert not any(warnings_for(learner, {"hour": 0}, ids=True))
    learner.patch(params={"echo": False})
    assert not any(warnings_for(learner, {"hour": 0}))
    assert "leans_on" not in learner.get("/metrics")


def test_shuffled_rows_bring_no_warning(create):
    learner = create("regression", params=SMALL)
    learner.learn(rows("regression", 720))
    assert not any(warnings_for(learner, {"a": 1}))
    assert "leans_on" not in learner.get("/metrics")


def test_ahead_scores_what_a_live_forecast_would(coppice, create):
    examples = series(250)
    said = coppice.json("learn", "day", "--target", "y", "--ahead", 24, *SMALL_FLAGS,
                        text=table(examples))
    live, errors = create("regression", params=SMALL), []
    for start in range(0, len(examples), 24):
        day = list(enumerate(examples[start:start + 24], start))
        made = live.post("/predict", [{"id": i, "x": each["x"]} for i, each in day])
        live.learn([{"id": i, "y": each["y"]} for i, each in day])
        errors += [abs(reply["prediction"] - each["y"]) for reply, (_, each) in zip(made, day)
                   if reply["prediction"] is not None]
    assert said["learned"] == 250 and said["metrics"] == live.get("/metrics")
    assert said["metrics"]["all"]["mae"] == pytest.approx(sum(errors) / len(errors), rel=1e-4)


def test_learn_says_how_far_ahead_it_scored(coppice, daemon):
    def learn(name, *flags):
        run = coppice("learn", name, "--target", "y", "--param", "lags=24", *SMALL_FLAGS, *flags,
                      text=table(series(720)))
        return run, Learner(daemon, name).get("/metrics")["recent"]["mae"]

    step, flattering = learn("step")
    day, honest = learn("day", "--ahead", 24)
    assert "one row ahead" in step.stdout and "--ahead 24" in step.stderr
    assert "forecast 24 at a time" in day.stdout and "without lags" in day.stderr
    assert honest > 1.3 * flattering


@pytest.mark.parametrize("flags, named", [
    (["--batch", 5], "--batch"), (["--id-column", "hour"], "--id-column"),
    (["--time-column", "hour"], "--time-column"), (["--param", "pending_max=5"], "pending_max"),
    (["--ahead", 10001], "at most 10000")])
def test_a_horizon_that_cannot_be_kept_is_refused(coppice, daemon, flags, named):
    ahead = [] if "--ahead" in flags else ["--ahead", 24]
    assert named in coppice.error(2, "learn", "day", "--target", "y", *ahead, *flags,
                                  text=table(series(30)))
    assert daemon.call("GET", "/v1/learners")["learners"] == []
