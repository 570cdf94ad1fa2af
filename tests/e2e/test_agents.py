"""Agents over HTTP, the two example agents, and scripts/reproduce."""

import csv
import os
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from harness import BUILD, ROOT

L = "/v1/learners/agent"
ALGORITHMS = ["adaptive", "generate_and_test"]


def create(daemon, path=L, **more):
    daemon.call("PUT", path, {"task": "control", "actions": ["left", 7, "right"], **more})


def act(daemon, path=L, **turn):
    return daemon.call("POST", path + "/act", turn)


def play(daemon, path, last, steps):
    """Three episodes take turns. `last` holds what each is owed, and is kept up to date."""
    replies = []
    for step in steps:
        name, side = f"e{step % 3}", "left" if step % 5 < 2 else "right"
        turn = {"episode": name, "x": {"side": side, "noise": step * 37 % 11}}
        if name in last:
            turn.update(reward=last.pop(name), terminated=step % 13 == 0, truncated=step % 17 == 0)
        if step % 7 == 0:
            turn["available"] = [7, side]
        replies.append(act(daemon, path, **turn))
        if replies[-1]["action"] is not None:
            last[name] = int(replies[-1]["action"] == side)
    return replies


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_episode_runs_from_first_action_to_return(daemon, algorithm):
    create(daemon, algorithm=algorithm)
    first = act(daemon, episode="e", x=[0.5], available=[7])
    assert (first["action"], first["step"]) == (7, 0)
    assert first["probabilities"] == {"left": 0, "7": 1, "right": 0}
    assert act(daemon, episode="e", x=[1], reward=-1)["step"] == 1
    last = act(daemon, episode="e", reward=4, terminated=True)
    assert (last["action"], last["return"], last["step"]) == (None, 3, 2)
    scores = daemon.call("GET", L + "/metrics")
    assert (scores["all"]["episodes"], scores["all"]["mean_return"], scores["pending"]) == (1, 3, 0)


def test_a_turn_out_of_order_is_refused(daemon):
    create(daemon)
    act(daemon, episode="open", x=[1])
    for turn, code in [({"episode": "new", "x": [1], "reward": 1}, "no_action"),
                       ({"episode": "open", "x": [1]}, "missing_reward"),
                       ({"episode": "new", "x": [1], "available": ["up"]}, "unknown_action")]:
        reply = daemon.request("POST", L + "/act", turn)
        assert (reply.status, reply.json["code"]) == (422, code)
    assert act(daemon, episode="open", x=[1], reset=True)["step"] == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_crash_or_an_export_in_mid_episode_changes_nothing(daemon, algorithm):
    create(daemon, L + "-twin", algorithm=algorithm)
    expected = play(daemon, L + "-twin", {}, range(300))
    create(daemon, algorithm=algorithm)
    owed = {}
    replies = play(daemon, L, owed, range(100))
    daemon.call("POST", L + "/checkpoints", {})
    replies += play(daemon, L, owed, range(100, 150))
    daemon.restart()
    replies += play(daemon, L, owed, range(150, 200))
    assert owed
    daemon.call("PUT", L + "-copy/snapshot", daemon.request("GET", L + "/snapshot").body)
    assert replies + play(daemon, L + "-copy", owed, range(200, 300)) == expected


def test_unanswered_episodes_end_with_the_default_reward(daemon):
    create(daemon, params={"pending_max": 2, "default_reward": -3})
    for name in "abc":
        act(daemon, episode=name, x=[1])
    scores = daemon.call("GET", L + "/metrics")
    assert (scores["pending"], scores["evicted"], scores["all"]["mean_return"]) == (2, 1, -3)
    daemon.call("PATCH", L, {"params": {"pending_ttl": 1}})
    deadline = time.monotonic() + 30
    while (scores := daemon.call("GET", L + "/metrics"))["pending"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert (scores["expired"], scores["step"]) == (2, 3)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_agent_shows_what_it_learned(daemon, algorithm):
    create(daemon, algorithm=algorithm, params={"discount": 0})
    play(daemon, L, {}, range(800))
    for side in "left", "right":
        reply = daemon.call("POST", L + "/predict", {"x": {"side": side}, "explain": True})
        assert reply["prediction"] == side
        assert reply["explanation"]["inputs"]["side"] > 0
    assert [row["name"] for row in daemon.call("GET", L + "/inputs")["inputs"]] == ["side", "noise"]
    features = daemon.call("GET", L + "/features")["features"]
    for network, outputs in ("policy", {"left", "7", "right"}), ("value", {"value"}):
        best = next(feature for feature in features if feature["network"] == network)
        assert best["utility"] > 0
        assert set(daemon.call("GET", f"{L}/features/{best['id']}")["outputs"]) == outputs
    sample = daemon.call("GET", L + "/traces")["samples"][-1]
    assert {feature["network"] for feature in sample["features"]} == {"policy", "value"}


def run_example(daemon, *command):
    """The number of steps in each episode."""
    done = subprocess.run(command, env={**os.environ, "COPPICE_URL": daemon.url}, check=True,
                          capture_output=True, text=True, timeout=300)
    return [int(line.split()[-2]) for line in done.stdout.splitlines()]


def test_the_c_example_learns_to_balance(daemon):
    steps = run_example(daemon, BUILD / "client/examples/agent")
    assert sum(steps[:10]) / 10 < 100 and sum(steps[-10:]) / 10 > 150


def test_the_python_example_learns_the_maze(daemon):
    steps = run_example(daemon, sys.executable, ROOT / "client/examples/agent.py")
    assert steps[0] > 50 and sum(steps[-10:]) / 10 < 20


def reproduce(out, testbed, *arguments):
    return subprocess.run([sys.executable, ROOT / "scripts/reproduce", "--out", out, "--testbed",
                           testbed, *arguments], capture_output=True, text=True, timeout=600)


def test_reproduce_plots_judges_and_resumes(tmp_path):
    brief = tmp_path / "testbed"
    brief.write_text(f'#!/bin/sh\nexec "{BUILD}/tests/control/testbed" "$1" "$2" "$3" 2500 50 "$6"')
    brief.chmod(0o755)
    first = reproduce(tmp_path, brief, "--quick", "--seeds", "2", "4.1")
    assert first.returncode == 0, first.stderr
    assert "| 4.1 | `random` is worse than `none` |" in first.stdout
    with (tmp_path / "figure-4.1.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4 * 50 and all(float(row["standard_error"]) > 0 for row in rows)
    groups = ElementTree.parse(tmp_path / "figure-4.1.svg").findall(".//{*}g[@id]")
    assert sum(group.get("id").startswith("band ") for group in groups) == 4

    again = reproduce(tmp_path, "/bin/false", "--quick", "--seeds", "2", "4.1")
    assert (again.returncode, again.stdout) == (0, first.stdout)
    more = reproduce(tmp_path, "/bin/false", "--quick", "--seeds", "3", "4.1")
    assert more.returncode == 1 and "reproduce: classification" in more.stderr


def test_reproduce_compares_depths_on_the_files_that_it_is_given(tmp_path):
    brief = tmp_path / "testbed"
    brief.write_text(f'#!/bin/sh\nexec "{BUILD}/tests/control/testbed" "$1" "$2" "$3" 500 10 "$6"')
    brief.chmod(0o755)
    arguments = ["--seeds", "2", "--data", tmp_path, "depth"]
    assert "there is no" in reproduce(tmp_path, brief, *arguments).stderr
    for name in "letter", "elec2":
        (tmp_path / f"{name}.csv").write_text("a,b,target\n1,x,up\n-1,,down\n")
    done = reproduce(tmp_path, brief, *arguments)
    assert done.returncode == 0, done.stderr
    rows = [line.split(" | ") for line in done.stdout.splitlines() if "±" in line]
    assert len(rows) == 11 and {row[3] for row in rows} == {"100.0 ± 0.0"}


@pytest.mark.parametrize("relation, gains, expected", [
    ("better", [1, 1.1, 0.9], "held"), ("worse", [1, 1.1, 0.9], "failed"),
    ("better", [3, -1, 1], "not shown"), ("no better", [0.01, 0, -0.01], "held"),
    ("no better", [1, 1.1, 0.9], "failed"), ("no better", [3, -1, -2], "not shown")])
def test_a_claim_needs_more_than_the_noise_to_hold(monkeypatch, relation, gains, expected):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from reproduction.claims import verdict
    assert verdict(relation, gains, 10).strip("*") == expected
