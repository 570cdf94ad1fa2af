"""The rules of act, for every algorithm that does control."""

import collections
import random

import pytest

from harness import Learner, refused


@pytest.fixture(params=["adaptive", "generate_and_test"])
def agent(request, create):
    return create("control", algorithm=request.param, actions=["left", 0, "right"])


def play(agent, calls, start=0):
    """Three episodes in turn, of five rewards each."""
    replies = []
    for call in range(start, start + calls):
        turn = {"episode": call % 3, "x": [call % 7, call % 2]}
        if age := call // 3 % 6:
            turn.update(reward=call % 4 - 1, terminated=age == 5)
        replies.append(agent.act(**turn))
    return replies


def test_an_episode(agent):
    assert agent.predict([1])["action"] is None
    first = agent.act(episode="e", x=[1])
    assert first["step"] == 0 and first["action"] in ["left", 0, "right"]
    assert sum(first["probabilities"].values()) == pytest.approx(1)
    assert agent.act(episode="e", x=[2], reward=-1.5)["step"] == 1
    assert agent.get("/metrics")["pending"] == 1
    assert agent.act(episode="e", x="ignored", reward=4, terminated=True, truncated=True) == {
        "action": None, "return": 2.5, "step": 2}
    agent.act(episode="e", x=[1])
    agent.act(episode="e", x=[1], reward=100)
    agent.act(episode="e", x=[1], reset=True)
    assert agent.act(episode="e", x=[3], reward=0.5, truncated=True)["return"] == 0.5
    metrics = agent.get("/metrics")
    assert (metrics["step"], metrics["pending"]) == (4, 0)
    assert metrics["all"] == {"count": 2, "episodes": 2, "mean_return": 1.5}


def test_a_wrong_turn_changes_nothing(agent):
    agent.act(episode="open", x=[1])
    before = agent.snapshot()
    for turn, code in [({"episode": "new", "x": [1], "reward": 1}, "no_action"),
                       ({"episode": "new", "terminated": True}, "no_action"),
                       ({"x": [1], "reward": 1, "reset": True}, "no_action"),
                       ({"x": [1]}, "missing_reward"),
                       ({"terminated": True}, "missing_reward"),
                       ({"reward": 1}, "missing_field"),
                       ({"reward": 1, "truncated": True}, "missing_field"),
                       ({"reward": 1, "x": [1, 2]}, "wrong_length"),
                       ({"reward": "1", "x": [1]}, "invalid_field"),
                       ({"reward": 1, "x": [1], "done": True}, "unknown_field"),
                       ({"reward": 1, "x": [1], "available": []}, "invalid_field"),
                       ({"reward": 1, "x": [1], "available": ["up"]}, "unknown_action")]:
        refused(agent.request("POST", "/act", {"episode": "open", **turn}), 422, code)
    refused(agent.request("POST", "/update", {"x": [1], "y": 0}), 422, "wrong_task", "act")
    refused(agent.request("POST", "/predict", {"x": [1], "id": 1}), 422, "wrong_task", "act")
    assert agent.snapshot() == before


def test_only_control_learners_act(create):
    refused(create("regression").request("POST", "/act", {"x": [1]}), 422, "wrong_task")


def test_available_limits_one_call(agent):
    for _ in range(10):
        reply = agent.act(x=[1], available=["0"], reset=True)
        assert (reply["action"], reply["probabilities"]) == (0, {"left": 0, "0": 1, "right": 0})
    assert min(agent.act(x=[1], reward=0)["probabilities"].values()) > 0


def test_neither_a_restart_nor_predicting_nor_a_move_changes_an_agent(daemon, agent):
    twin = Learner(daemon, "twin").create({"from": {"learner": agent.name}})
    expected = play(twin, 100)
    replies = play(agent, 40)
    said = agent.predict([1e9, 3], explain=True)
    assert said["probabilities"][str(said["action"])] == max(said["probabilities"].values())
    daemon.restart()
    replies += play(agent, 25, start=40)
    moved = Learner(daemon, "moved")
    assert moved.request("PUT", "/snapshot", agent.snapshot()).status == 201
    assert replies + play(moved, 35, start=65) == expected
    assert moved.get("/metrics") == twin.get("/metrics")


def test_restoring_and_cloning_close_episodes(daemon, agent):
    play(agent, 7)
    taken = agent.post("/checkpoints")["id"]
    clone = Learner(daemon, "clone").create({"from": {"learner": agent.name}})
    assert agent.get("/metrics")["pending"] == 3
    agent.post(f"/checkpoints/{taken}/restore")
    for each in (agent, clone):
        refused(each.request("POST", "/act", {"episode": 0, "x": [1, 1], "reward": 1}),
                422, "no_action")


@pytest.mark.parametrize("default", [None, -2])
def test_the_episode_idle_longest_ends_at_the_cap(agent, default):
    agent.patch(params={"pending_max": 2, "default_reward": default})
    agent.act(episode="a", x=[1])
    agent.act(episode="b", x=[1])
    agent.act(episode="a", x=[1], reward=0)
    agent.act(episode="c", x=[1])
    metrics = agent.get("/metrics")
    assert (metrics["pending"], metrics["evicted"]) == (2, 1)
    assert (metrics["all"]["mean_return"], metrics["step"]) == (default, 2 if default else 1)
    refused(agent.request("POST", "/act", {"episode": "b", "x": [1], "reward": 0}),
            422, "no_action")


def test_an_idle_episode_expires(agent):
    agent.patch(params={"pending_ttl": 0.05, "default_reward": 3})
    agent.act(x=[1])
    metrics = agent.metrics_once(lambda now: now["pending"] == 0)
    assert (metrics["expired"], metrics["all"]["mean_return"]) == (1, 3)


def test_an_agent_shows_what_it_learned(agent):
    agent.patch(params={"trace_every": 15})
    returns = [reply["return"] for reply in play(agent, 54) if "return" in reply]
    points = agent.get("/metrics/history")["points"]
    assert [point["mean_return"] for point in points] == pytest.approx(
        [sum(returns[i:i + 3]) / 3 for i in (0, 3, 6)])
    features = agent.get("/features")["features"]
    assert collections.Counter(each["network"] for each in features)["policy"] > 0
    for feature in {each["network"]: each for each in features}.values():
        assert set(agent.get(f"/features/{feature['id']}")["inputs"]) == {"0", "1"}
    assert len(agent.get("/traces")["samples"][-1]["features"]) == len(features)
    assert sum(each["importance"] for each in agent.get("/inputs")["inputs"]) == pytest.approx(1)


def test_the_default_agent_learns_a_bandit(create):
    agent, rng = create("control", actions=["tea", "coffee"]), random.Random(0)
    for _ in range(400):
        drink = rng.choice(["tea", "coffee"])
        action = agent.act(x={"likes": drink})["action"]
        agent.act(reward=float(action == drink), terminated=True)
    for drink in ["tea", "coffee"]:
        assert agent.predict({"likes": drink})["probabilities"][drink] > 0.7
