"""coppice replay: a history file runs as it would have run live."""

import json
import random

import pytest

from command_line import CommandLine
from harness import Learner, rows

TIMES = ["--target", "y", "--time-column", "at", "--label-time-column", "told"]


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


@pytest.mark.parametrize("delay", [None, 30])
def test_a_shuffled_file_gives_the_predictions_of_a_live_run(coppice, create, tmp_path, delay):
    rng = random.Random(3)
    history = [(i // 2, i // 2 + rng.choice([0, 7, 29, 45]), example["x"]["a"], example["y"])
               for i, example in enumerate(rows("classification", 120))]
    rng.shuffle(history)
    (tmp_path / "h.csv").write_text("at,told,a,y\n" + "".join(
        f"{at},{'' if y == 'low' else told},{a},{y}\n" for at, told, a, y in history))
    params = {"label_delay": delay, "default_y": "low", "pending_ttl": 30}
    said = coppice.json("replay", "h", tmp_path / "h.csv", *TIMES, "--algorithm", "linear",
                        "--predictions", tmp_path / "out",
                        *(f"--param={name}={json.dumps(value)}" for name, value in params.items()))

    live = create("classification", algorithm="linear", clock="event", params=params)
    calls = [(at, "/predict", i, {"x": {"a": a}}) for i, (at, _, a, _) in enumerate(history)]
    calls += [(told, "/update", i, {"y": y}) for i, (_, told, _, y) in enumerate(history)
              if y != "low"]
    expected, too_late = [], 0
    for time, route, i, body in sorted(calls):
        reply = live.request("POST", route, {"id": i, "time": time, **body})
        too_late += reply.status == 404
        if route == "/predict":
            expected.append({"line": i + 2, "id": f"{i + 2}@{time}", "time": time,
                             "y": history[i][3], **reply.json})
    assert list(map(json.loads, (tmp_path / "out").read_text().splitlines())) == expected
    assert said["metrics"] == live.get("/metrics") and said["metrics"]["step"] > 60
    assert said["too_late"] == too_late > 0
    assert said["labelled"] + too_late + said["unreported"] == said["predicted"] == 120


def test_dates_gaps_and_advice(coppice, daemon):
    run = coppice("replay", "h", *TIMES, "--id-column", "id", "--dates", "day-first", text=(
        "id,at,told,a,y\np,01/03/2023 10:00,01/03/2023,1,yes\nq,01/03/2023 23:00,,2,\n"
        "r,01/03/2024 10:00,03/03/2024,3,no\n"))
    assert "from 2023-03-01 10:00:00 UTC to 2024-03-03 23:59:59 UTC" in run.stdout
    assert "2 in time, 0 too late, 1 never" in run.stdout
    for advice in ["line 4: nothing happened in the 365 days", "default_y", "label_delay=223200"]:
        assert advice in run.stderr
    assert [each["name"] for each in Learner(daemon, "h").get()["inputs"]] == ["a"]
    assert "hindsight" in coppice.error(1, "replay", "h", *TIMES, text="at,told,a,y\n5,6,1,no\n")


def test_a_gap_that_ends_every_id_is_confirmed(coppice):
    said = coppice.json("replay", "h", *TIMES, "-p", "default_y=0", "-p", "label_delay=500000",
                        text="at,told,a,y\n" + "0,,1,\n" * 20 + "500000,500000,1,1.5\n")
    assert (said["predicted"], said["metrics"]["step"]) == (21, 20)


def test_a_crowd_that_falls_due_at_once_is_learned_before_the_next_row(coppice, tmp_path):
    (tmp_path / "h.csv").write_text("at,told,a,y\n" + "0,,1,\n" * 10100 + "9,9,1,1.5\n")
    coppice("replay", "h", tmp_path / "h.csv", *TIMES, "--algorithm", "linear", "-p", "default_y=0",
            "-p", "label_delay=5", "--predictions", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text().splitlines()[-1])["step"] == 10100


def test_a_bad_file_or_learner_changes_nothing(coppice, create, daemon, tmp_path):
    path = tmp_path / "h.csv"
    for row, words in [("9,8", "before the row's own"), (",9", "no time"), ("9,soon", "not a time"),
                       ("9,2023-02-30", "not a time"), ("9999-01-01,", "future")]:
        path.write_text(f"at,told,a,y\n1,2,1,no\n{row},2,yes\n")
        error = coppice.error(3, "replay", "h", path, *TIMES)
        assert "line 3" in error and words in error
    assert "--time-column" in coppice.error(2, "replay", "h", path, "--target", "y")
    skipping = [path, *TIMES, "--skip-bad"]
    assert "overwrite" in coppice.error(2, "replay", "h", *skipping, "--predictions", path)
    assert daemon.request("GET", "/v1/learners/h").status == 404
    assert "wall clock" in coppice.error(1, "replay", create("classification").name, *skipping)
    assert coppice.json("replay", "h", *skipping)["bad"] == 1
