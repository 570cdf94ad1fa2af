"""What other policies would have earned: in the metrics, for challengers, and on request."""

import pytest

from harness import Learner, sql
from visits import holds, log, serve


def test_a_log_tells_the_policies_apart(create):
    learner = create("choice", params={"metrics_window": 500, "trace_keep": 4})
    learner.learn(log(300) + log(900, seed=1, baseline="a2"))
    metrics = learner.get("/metrics")
    recent = metrics["recent"]["policies"]
    assert holds(recent["greedy"], 0.8) and holds(recent["uniform"], 0.275)
    assert holds(recent["baseline"], 0.1)
    assert recent["baseline"]["high"] < recent["uniform"]["low"]
    assert recent["uniform"]["high"] < recent["greedy"]["low"]
    assert not any("warning" in each for each in recent.values())
    policies = metrics["policies"]
    assert [each["count"] for each in policies.values()] == [1200, 1200, 900]
    assert policies["uniform"]["value"] == pytest.approx(metrics["mean_reward"])
    assert f'coppice_learner_mean_reward{{learner="{learner.name}"}} 0.2'.encode() in \
        learner.client.request("GET", "/metrics").body

    checkpoint = learner.post("/checkpoints")["id"]
    learner.learn(log(300, seed=2))
    learner.post(f"/checkpoints/{checkpoint}/restore")
    clone = Learner(learner.client, "clone").create({"from": {"learner": learner.name}})
    assert clone.get("/metrics") == learner.get("/metrics") == metrics
    points = clone.get("/metrics/history")["points"]
    for name, whole in policies.items():
        parts = [point["policies"][name] for point in points if point["policies"][name]["weight"]]
        assert sum(each["value"] * each["weight"] for each in parts) == pytest.approx(
            whole["value"] * sum(each["weight"] for each in parts))
    assert sql(learner.client.db, "SELECT baseline FROM reward_history WHERE learner = 'clone'"
                                  " ORDER BY step") == [
        (point["policies"]["baseline"]["value"],) for point in points]


def test_a_log_that_tried_nothing_else_supports_no_estimate(create):
    learner = create("choice", params={"follow": 1})
    assert "no finished" in learner.get("/metrics")["policies"]["greedy"]["warning"]
    learner.request("PUT", "/challengers/other", {"seed": 1})
    serve(learner, 8, baseline="a2")
    policies = learner.get("/metrics")["policies"]
    assert holds(policies["baseline"], 0.1) and policies["baseline"]["high"] < 0.2
    uniform = policies["uniform"]
    assert uniform["value"] is None and "cannot support" in uniform["warning"]
    assert uniform["low"] < 0.05 and uniform["high"] > 0.7
    assert "lower params.follow" in uniform["warning"]


def ruled(count):
    """The log of a system that draws nothing."""
    return [{**each, "probability": 1, "baseline": "a2"} for each in log(6 * count)
            if each["choice"] == "a2"][:count]


@pytest.mark.parametrize("start", ["following", "a log"])
def test_a_spell_without_draws_does_not_weigh_on_what_comes_after(create, start):
    learner = create("choice", seed=1, params={"follow": 1, "features": 0})
    learner.request("PUT", "/challengers/other", {"seed": 2})
    if start == "following":
        serve(learner, 2, size=250, baseline="a2")
    else:
        learner.learn(ruled(500))
        warning = learner.get("/metrics")["policies"]["uniform"]["warning"]
        assert "cannot support" in warning and "params" not in warning
    for follow, rounds in (0.5, 10), (1, 4):
        learner.patch(params={"follow": follow})
        serve(learner, rounds, seed=rounds, baseline="a2")
    learner.client.restart()
    policies = learner.get("/metrics")["policies"]
    greedy, baseline = policies["greedy"], policies["baseline"]
    assert "warning" not in greedy and greedy["low"] > baseline["high"] and holds(baseline, 0.1)
    assert {(each["count"], each["left_out"]) for each in policies.values()} == {(500, 700)}
    assert "warning" not in learner.get("/challengers/other")


def test_a_log_that_draws_only_for_some_visits_is_judged_on_all(create):
    learner = create("choice")
    learner.learn([each for pair in zip(log(200, seed=1), ruled(200)) for each in pair])
    uniform = learner.get("/metrics")["policies"]["uniform"]
    assert uniform["count"] == 400 and "cannot support" in uniform["warning"]


def test_no_interval_is_given_until_rewards_differ(create):
    learner = create("choice")
    learner.learn([{**each, "reward": 0} for each in log(100)])
    uniform = learner.get("/metrics")["policies"]["uniform"]
    assert (uniform["value"], uniform["low"], uniform["high"]) == (0, None, None)


def test_probabilities_that_cannot_be_true_are_noticed(create):
    learner = create("choice")
    learner.learn(log(100, probability=0.05))
    assert "more often" in learner.get("/metrics")["policies"]["uniform"]["warning"]


BLIND = [{"name": "country", "type": "ignore"}]


def test_a_challenger_is_judged_on_the_champions_decisions(create):
    learner, twin = (create("choice", inputs=BLIND, params={"floor": 0.5, "features": 0})
                     for _ in range(2))
    learner.request("PUT", "/challengers/sighted", {"inputs": [{"name": "country"}]})
    for each in learner, twin:
        serve(each, 8, size=250)
    assert learner.get("/metrics") == twin.get("/metrics")
    learner.client.restart()
    judged = learner.get("/challengers/sighted")
    assert holds(judged, 0.8) and holds(judged["champion"], 0.45)
    assert (judged["verdict"], judged["count"]) == ("better", 2000)
    assert judged["loss"] == -judged["value"]
    learner.patch(params={"auto_promote": True})
    serve(learner, 1, size=1)
    assert [each["name"] for each in learner.get("/challengers")["challengers"]] == ["previous"]


def test_falling_below_the_baseline_is_an_event(create):
    learner = create("choice", inputs=BLIND, params={"features": 0})
    learner.learn(ruled(1200))
    learner.learn([{**each, "baseline": "a0" if each["x"]["country"] == "NO" else "a1"}
                   for each in log(2000)])
    assert [each["kind"] for each in learner.get("/events")["events"]] == ["below_baseline"]
