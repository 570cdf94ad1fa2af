"""Choosing among candidates, and the rewards for it."""

import collections
import json
import math
import signal

import pytest

from harness import NDJSON, Learner, refused
from visits import ARTICLES, log, serve

ABC = ["a", "b", "c"]


def choose(learner, id, time=None, **more):
    return learner.post("/choose", {"id": id, "candidates": ABC, "time": time, **more})


def pay(learner, id, reward=1, time=None, **more):
    return learner.post("/reward", {"id": id, "reward": reward, "time": time, **more})


def test_it_learns_what_suits_each_context_and_says_why(create):
    learner = create("choice")
    serve(learner, 12)
    new = [{"id": "n1", "x": {"topic": "tax"}}, {"id": "n2", "x": {"topic": "surf"}},
           {"id": "n3", "x": {"topic": "ski"}}]
    for country, best in [("NO", "n3"), ("BR", "n2")]:
        ranked = learner.predict({"country": country}, candidates=new, explain=True, id="unused")
        rewards, why = ranked["expected_rewards"], ranked["explanation"]
        assert ranked["choice"] == ranked["ranking"][0] == best
        assert [rewards[each] for each in ranked["ranking"]] == sorted(rewards.values())[::-1]
        assert why["lead"] > 0 and why["lead"] == pytest.approx(sum(why["inputs"].values()))
        assert (why["pairs"][0]["context"], why["pairs"][0]["candidate"]) == (
            "country", "candidate.topic")
    assert learner.get("/inputs")["pairs"][0]["context"] == "country"
    assert learner.get("/inputs/candidate.topic")["read_as"] == ["category"]
    metrics = learner.get("/metrics")
    assert (metrics["step"], metrics["pending"]) == (600, 0) and metrics["mean_reward"] > 0.6
    assert {each["id"] for each in metrics["candidates"][:2]} == {"a0", "a1"}
    assert sum(each["share"] for each in metrics["candidates"]) == pytest.approx(1, abs=0.01)


def test_a_reply_is_whole_and_keeps_the_types_of_ids(create):
    learner = create("choice", params={"floor": 0.3})
    learner.learn(log(100))
    made = choose(learner, None, x={"country": "NO"}, candidates=[*ARTICLES, 7, {"id": 8}])
    chances = made["probabilities"]
    assert made["ranking"][0] == made["choice"] and {7, 8} < set(made["ranking"])
    assert made["probability"] == chances[str(made["choice"])] and "choices" not in made
    assert sum(chances.values()) == pytest.approx(1) and min(chances.values()) >= 0.3 / 6
    assert learner.post("/choose", {"candidates": ["only"]})["probability"] == 1
    assert pay(learner, made["id"]) == {"step": 101, "id": made["id"]}


@pytest.mark.parametrize("more", [{}, {"baseline": "a2"}, {"slots": 2},
                                  {"slots": 3, "baseline": ["a3", "a0"]}])
def test_choices_come_as_often_as_their_probabilities_say(create, more):
    learner = create("choice", params={"floor": 0.2, "follow": 0.4})
    learner.learn(log(60))
    count, seen, said = 1500, collections.Counter(), {}
    offer = {"x": {"country": "NO"}, "candidates": ARTICLES, **more}
    for made in learner.post("/choose", [offer] * count):
        page = tuple(made.get("choices", [made["choice"]]))
        chance = math.prod(made.get("slot_probabilities", [made["probability"]]))
        assert len(set(page)) == more.get("slots", 1) and said.setdefault(page, chance) == chance
        assert made["probability"] >= 0.2 / 4
        seen[page] += 1
    assert 0.98 < sum(said.values()) < 1 + 1e-9
    for page, chance in said.items():
        assert abs(seen[page] - count * chance) < 4.5 * math.sqrt(count * chance) + 1, page
    if baseline := more.get("baseline"):
        start = tuple([baseline] if isinstance(baseline, str) else baseline)
        assert 0.4 < sum(each for page, each in said.items() if page[:len(start)] == start) < 0.6


def test_following_wholly_returns_the_baseline(create):
    learner = create("choice", params={"follow": 1})
    made = learner.post("/choose", [{"candidates": ABC, "slots": 2, "baseline": ["c", "a"]}] * 300)
    assert {(*each["choices"], *each["slot_probabilities"]) for each in made} == {("c", "a", 1, 1)}
    assert choose(learner, "free")["probability"] == pytest.approx(1 / 3)


LOGGED = {"candidates": ABC, "choice": "a", "probability": 0.5, "reward": 1}


@pytest.mark.parametrize("route, cases", [
    ("/choose", [
        ({}, "no_candidates"), ({"candidates": []}, "no_candidates"),
        ({"candidates": "a"}, "invalid_field"), ({"candidates": [1.5]}, "invalid_field"),
        ({"candidates": [None]}, "invalid_field"), ({"candidates": [{"x": {}}]}, "missing_field"),
        ({"candidates": [{"id": "a", "topic": "ski"}]}, "unknown_field"),
        ({"candidates": [1, {"id": "1"}]}, "duplicate_candidate"),
        ({"candidates": list(range(10001))}, "too_many_candidates"),
        ({"candidates": ABC, "slots": 4}, "too_many_slots"),
        ({"candidates": list(range(200)), "slots": 101}, "too_many_slots"),
        ({"candidates": ABC, "slots": 0}, "invalid_field"),
        ({"candidates": ABC, "baseline": "z"}, "unknown_candidate"),
        ({"candidates": ABC, "baseline": ["a", "b"]}, "too_many_slots"),
        ({"candidates": ABC, "slots": 2, "baseline": ["a", "a"]}, "duplicate_candidate"),
        ({"candidates": [{"id": "a", "x": {"price": "low"}}]}, "invalid_input"),
        ({"candidates": ABC, "x": {"candidate.price": 1}}, "invalid_input"),
        ({"candidates": ABC[:2], "id": "one"}, "id_conflict")]),
    ("/update", [
        *[({**LOGGED, "probability": bad}, "invalid_probability") for bad in (0, -1, 1.01, "1")],
        ({**LOGGED, "probability": None}, "missing_field"),
        ({**LOGGED, "reward": None}, "missing_field"), ({**LOGGED, "reward": "1"}, "invalid_field"),
        ({**LOGGED, "reward": [1, 0]}, "wrong_length"),
        ({**LOGGED, "choice": "z"}, "unknown_candidate"),
        ({**LOGGED, "choices": ["b"], "slot_probabilities": [0.5]}, "invalid_field"),
        ({**LOGGED, "candidates": None}, "no_candidates"), ({"x": {}, "y": 1}, "no_candidates")]),
    ("/reward", [
        ({"reward": 1}, "missing_field"), ({"id": "one"}, "missing_field"),
        ({"id": "one", "reward": True}, "invalid_field"), ({"id": "x", "reward": 1}, "unknown_id"),
        ({"id": "one", "reward": 1, "slot": 1}, "unknown_slot"),
        ({"id": "two", "reward": 1}, "missing_field"),
        ({"id": "two", "reward": [None, None]}, "invalid_field"),
        ({"id": "two", "reward": [1, 0, 0]}, "unknown_slot")])])
def test_bad_input_gets_its_code_and_changes_nothing(create, route, cases):
    learner = create("choice", inputs=[{"name": "candidate.price", "type": "number"}])
    choose(learner, "one"), choose(learner, "two", slots=2), choose(learner, "spare")
    good = {"/choose": {"candidates": ABC}, "/update": LOGGED,
            "/reward": {"id": "spare", "reward": 1}}[route]
    before = learner.snapshot()
    for body, code in cases:
        problem = learner.request("POST", route, [good, body]).json
        assert (problem["code"], problem["example"]) == (code, 1), problem
    assert learner.snapshot() == before
    answers = learner.post(route + "?on_error=skip", [body for body, _ in cases] + [good])
    assert [each["error"]["code"] for each in answers[:-1]] == [code for _, code in cases]
    assert "id" in answers[-1]


def test_each_task_refuses_the_calls_of_the_other(create):
    other, learner = create("regression"), create("choice")
    for route, body in [("/choose", {"candidates": ABC}), ("/predict", {"candidates": ABC}),
                        ("/update", LOGGED), ("/reward", {"id": 1, "reward": 1})]:
        refused(other.request("POST", route, body), 422, "wrong_task", "choice")
    refused(learner.request("POST", "/act", {"x": {}}), 422, "wrong_task")
    refused(learner.request("POST", "/predict", {"x": {}}), 422, "no_candidates")


def test_a_candidate_that_is_misread_is_named(create):
    learner = create("choice")
    learner.learn(log(20))
    made = learner.post("/choose", {"candidates": ["a0", {"id": "n", "x": {"topic": "Ski"}}]})
    assert len(made["warnings"]) == 1 and made["warnings"][0].startswith('candidate "n": ')


@pytest.mark.parametrize("unit", [1e-200, -1e308])
def test_rewards_may_be_in_any_unit(create, unit):
    learner = create("choice")
    learner.learn([{**each, "reward": unit * each["reward"]} for each in log(200)])
    learner.client.restart(signal.SIGTERM)
    policies = learner.get("/metrics")["policies"]
    for each in policies["greedy"], policies["uniform"]:
        assert each["low"] < each["value"] < each["high"]
    assert policies["greedy"]["value"] > policies["uniform"]["value"]


def test_after_a_kill_a_retry_gets_the_same_choice_and_a_reward_counts_once(create):
    learner = create("choice")
    offer, key = {"candidates": list(range(500)), "slots": 2}, {"Idempotency-Key": "k"}
    named = learner.post("/choose", {**offer, "id": "v"})
    keyed = learner.request("POST", "/choose", offer, key).json
    learner.client.restart()
    learner.learn(log(5))
    assert learner.post("/choose", {**offer, "id": "v", "candidates": offer["candidates"][::-1]}) \
        == named
    assert learner.request("POST", "/choose", offer, key).json == keyed
    assert learner.post("/choose", offer)["id"] != keyed["id"]
    assert pay(learner, "v", [1, 0])["step"] == 6
    learner.client.restart()
    refused(learner.request("POST", "/reward", {"id": "v", "reward": [1, 0]}), 404, "unknown_id")
    assert learner.get()["step"] == 6


def test_a_page_waits_for_the_reward_of_every_slot(create):
    learner = create("choice", clock="event", params={"default_reward": -1})
    made = [choose(learner, id, 0, slots=3) for id in ("whole", "part")]
    assert pay(learner, "whole", 9, 1, slot=2)["held"]
    assert pay(learner, "part", 5, 1, slot=1)["held"]
    assert pay(learner, "whole", [1, None, 2], 1)["held"]
    snapshot = learner.snapshot()
    learner = Learner(learner.client, "moved")
    assert learner.request("PUT", "/snapshot", snapshot).status == 201
    waiting = learner.get("/pending/whole")
    assert (waiting["reward"], waiting["held"], waiting["choices"]) == (
        [1, None, 2], False, made[0]["choices"])
    assert learner.get("/pending?held=true")["pending"] == []
    assert pay(learner, "whole", 4, 2, slot=1) == {"step": 1, "id": "whole"}
    learner.patch(time=600)
    metrics = learner.get("/metrics")
    assert (metrics["mean_reward"], metrics["expired"]) == ((7 + 3) / 2, 1)


def test_after_a_silence_rewards_wait_for_the_decisions_before_them(create):
    learner = create("choice", clock="event")
    choose(learner, "silent", 0), choose(learner, "first", 1)
    assert "held" not in pay(learner, "first", 1, 2)
    for time, id in enumerate("pqrst", 700):
        choose(learner, id, time)
    assert "wait" in learner.get("/events")["events"][-1]["detail"]
    assert [pay(learner, id, 1, 710).get("held") for id in "qtr"] == [True] * 3
    assert pay(learner, "q", 0, 710) == {"step": 2, "id": "q", "held": True}
    learner.client.restart()
    assert pay(learner, "p", 1, 711) == {"step": 5, "id": "p"}
    assert [each["id"] for each in learner.get("/pending")["pending"]] == ["s", "t"]
    assert learner.request("DELETE", "/pending/s").status == 204
    metrics = learner.get("/metrics")
    assert (metrics["step"], metrics["pending"], metrics["held"]) == (6, 0, 0)
    assert metrics["mean_reward"] == pytest.approx(4 / 6)


@pytest.mark.parametrize("params", [{}, {"label_delay": 50}, {"pending_max": 30}])
def test_clicks_out_of_order_teach_what_rewards_in_order_would(create, params):
    late, prompt = (create("choice", clock="event", params={"follow": 1, **params})
                    for _ in range(2))
    decisions = [{**each, "time": 1000} for each in log(29)]
    offers = [{"id": each["id"], "x": each["x"], "candidates": ARTICLES, "time": 1000,
               "baseline": each["choice"]} for each in decisions]
    for learner in late, prompt:
        choose(learner, "silent", 0)
        learner.post("/choose", offers)
    rewards = [{key: each[key] for key in ("id", "reward", "time")} for each in decisions]
    prompt.post("/reward", rewards)
    clicks = "\n".join(json.dumps(each) for each in rewards[::-1] if each["reward"])
    assert late.request("POST", "/reward", clicks.encode(), NDJSON).status == 200
    for learner in late, prompt:
        learner.post("/choose", [{"candidates": ABC, "baseline": "a", "time": 1001}] * 2)
        learner.patch(time=2000)
    question = {"x": {"country": "NO"}, "candidates": ARTICLES, "time": 2000}
    assert late.post("/predict", question) == prompt.post("/predict", question)
    assert late.get()["step"] == 32


def test_a_silence_ends_by_the_wall_clock_and_may_teach_nothing(create):
    taught, untaught = (create("choice", params={"pending_ttl": 0.01, **more})
                        for more in ({}, {"default_reward": None}))
    for learner, step in [(taught, 1), (untaught, 0)]:
        choose(learner, "v")
        assert learner.metrics_once(lambda metrics: metrics["expired"])["step"] == step
    untaught.client.restart(signal.SIGTERM)
    assert untaught.get()["params"]["default_reward"] is None


def test_a_restore_keeps_the_decisions_that_wait_and_reuses_no_id(create):
    learner = create("choice")
    checkpoint = learner.post("/checkpoints")["id"]
    first = learner.post("/choose", {"candidates": ABC})["id"]
    learner.post(f"/checkpoints/{checkpoint}/restore")
    second = learner.post("/choose", {"candidates": ABC})["id"]
    assert [pay(learner, id)["step"] for id in (first, second)] == [1, 2]
