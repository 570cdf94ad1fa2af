"""The decisions that a learner keeps: listing them, evaluating over them, and forgetting them."""

import signal

import pytest

from harness import FOR_GOOD, Learner, refused
from visits import ARTICLES, LIKES, TOPICS, holds, log, serve

KEEP = {"keep_history": FOR_GOOD}
QUESTION = {"x": {"country": "NO"}, "candidates": ARTICLES}


def listed(learner, limit=1000):
    decisions, after = [], ""
    while after is not None:
        page = learner.get(f"/decisions?limit={limit}&after={after}")
        decisions += page["decisions"]
        after = page["next"]
    return decisions


def test_pages_of_decisions_teach_another_learner_the_same(create):
    learner, pupil = create("choice", params=KEEP), create("choice")
    logged = log(25, baseline="a1")
    logged[0].update(time=86400, x={"tags": ["a", "b"], "note": "two words", "deep": {"k": 1}},
                     candidates=[*ARTICLES, {"id": 7, "x": [1.5, None]}])
    learner.learn(logged)
    learner.post("/checkpoints")
    serve(learner, 2, size=10)
    for _ in range(2):  # the second takes the older rows out of the journal
        learner.client.restart(signal.SIGTERM)
        page = learner.post("/choose", {**QUESTION, "slots": 2, "baseline": ["a1", "a2"]})
        learner.post("/reward", {"id": page["id"], "reward": [0, 2.5]})
    learner.post("/choose", {**QUESTION, "id": "unfinished"})
    decisions = listed(learner)
    assert decisions == listed(learner, limit=7) and len(decisions) == 47
    logged[0]["x"]["deep.k"] = logged[0]["x"].pop("deep")["k"]
    assert decisions[:25] == logged
    assert {key: decisions[-1][key] for key in ("id", "choices", "slot_probabilities")} == {
        key: page[key] for key in ("id", "choices", "slot_probabilities")}
    assert (decisions[-1]["reward"], decisions[-1]["baseline"]) == ([0, 2.5], ["a1", "a2"])
    pupil.learn(decisions)
    assert pupil.post("/predict", QUESTION) == learner.post("/predict", QUESTION)


def test_a_logged_id_that_is_repeated_or_still_waits_gets_a_warning(create):
    learner = create("choice")
    first, second, third = log(3)
    learner.post("/choose", {"id": third["id"], "candidates": ["a"]})
    said = [" ".join(each.get("warnings", [])) for each in learner.learn([first, second, first])]
    assert said[:2] == ["", ""] and "the same id" in said[2]
    assert ".../reward" in learner.learn(third)["warnings"][0]


def test_nothing_is_kept_without_keep_history(create):
    learner = create("choice")
    learner.learn(log(3))
    page = learner.get("/decisions")
    assert page["decisions"] == [] and "keep_history" in page["warnings"][0]
    refused(learner.request("POST", "/evaluate", {"decisions": [{"id": "log0-0", "choice": "a0"}]}),
            409, "no_decisions", "keep_history")
    learner.patch(params=KEEP)
    learner.learn(log(2, seed=1))
    assert [each["id"] for each in listed(learner)] == ["log1-0", "log1-1"]
    refused(learner.request("GET", "/decisions?after=soon"), 422, "invalid_query")
    refused(create("regression").request("GET", "/decisions"), 422, "wrong_task")


def test_any_policy_can_be_evaluated(create):
    learner = create("choice", params=KEEP)
    learner.learn(log(600, baseline="a2"))
    decisions, policies = listed(learner), learner.get("/metrics")["policies"]

    def evaluate(policy, *more):
        return learner.post("/evaluate", {"decisions": [
            *({"id": each["id"], **policy(each["x"])} for each in decisions), *more]})

    liked = evaluate(lambda x: {"choice": "a0" if LIKES[x["country"]] == "ski" else "a1"},
                     {"id": "gone", "choice": "a0"})
    assert holds(liked, 0.8) and liked["low"] > 0.65
    assert (liked["count"], liked["unknown"]) == (600, 1)
    assert liked["mean_reward"] == pytest.approx(learner.get("/metrics")["mean_reward"])
    assert policies["baseline"].items() <= evaluate(lambda x: {"choices": ["a2"]}).items()
    assert policies["uniform"].items() <= evaluate(
        lambda x: {"probabilities": dict.fromkeys(TOPICS, 0.25)}).items()

    first = {"id": "log0-0", "choice": "a0"}
    for entries, code in [
            ([], "invalid_field"), ([first, first], "duplicate_key"),
            ([{"id": "log0-0"}], "missing_field"),
            ([{**first, "choice": "z"}], "unknown_candidate"),
            ([{"id": "log0-0", "choices": ["a0", "a1"]}], "too_many_slots"),
            ([{"id": "log0-0", "choices": ["a0", "a0"]}], "duplicate_candidate"),
            ([{"id": "log0-0", "probabilities": {"a0": 0.5}}], "invalid_probability")]:
        refused(learner.request("POST", "/evaluate", {"decisions": entries}), 422, code)
    refused(learner.request("POST", "/evaluate", {"decisions": [first], "x": 1}), 422,
            "invalid_field")
    refused(learner.request("POST", "/evaluate", b'{"decisions": [{}'), 422, "missing_field")
    refused(learner.request("POST", "/evaluate", b"{"), 400, "malformed_json")


def test_a_page_is_evaluated_as_a_whole(create):
    """The second slot earns 1 only below a0, which no estimate slot by slot would show."""
    learner = create("choice", params={**KEEP, "floor": 1})
    pages = learner.post("/choose", [{"candidates": ["a0", "a1", "a2"], "slots": 2}] * 600)
    learner.post("/reward", [{"id": each["id"], "reward": [0, int(each["choices"][0] == "a0")]}
                             for each in pages])
    assert holds(learner.get("/metrics")["policies"]["uniform"], 1 / 3)
    good, bad = (learner.post("/evaluate", {"decisions": [
        {"id": each["id"], "choices": choices} for each in pages]})
        for choices in (["a0", "a1"], ["a2", "a1"]))
    assert holds(good, 1) and holds(bad, 0) and bad["high"] < 0.1 and good["low"] > 0.7


def test_a_challenger_learns_the_kept_decisions_first(create):
    learner = create("choice", params=KEEP)
    learner.learn(log(30))
    serve(learner, 2, size=10)
    before = learner.post("/predict", QUESTION)
    assert learner.request("PUT", "/challengers/same", {}).json["history"] == 50
    learner.post("/challengers/same/promote")
    assert learner.post("/predict", QUESTION) == before


def is_on_disk(daemon, text):
    return bool(daemon.holders_of(text))


SECRET = "zq-secret-17"


@pytest.mark.parametrize("name, marked", [
    ("user", {"x": {"user": SECRET}}),
    ("candidate.author", {"candidates": [*ARTICLES, {"id": "n", "x": {"author": SECRET}}]}),
    ("(candidate id)", {"candidates": [*ARTICLES, SECRET]})])
def test_forget_reaches_the_decisions(create, name, marked):
    learner, twin = (create("choice", params=KEEP) for _ in range(2))
    usual = [{**each, "x": {**each["x"], "user": "u"}} for each in log(60)]
    theirs = [{**each, **marked} for each in log(5, seed=1)]
    learner.learn(usual[:30] + theirs + usual[30:])
    twin.learn(usual)
    offer = {**QUESTION, **marked}
    learner.request("POST", "/choose", offer, {"Idempotency-Key": "k"})
    assert is_on_disk(learner.client, SECRET)
    forgot = learner.post("/forget", {"where": {name: SECRET}})
    assert [forgot[key] for key in ("forgotten", "exact", "step", "pending")] == [5, True, 60, 1]
    assert not is_on_disk(learner.client, SECRET)
    assert listed(learner) == listed(twin)
    assert learner.post("/predict", QUESTION) == twin.post("/predict", QUESTION)
    assert learner.get("/metrics") == twin.get("/metrics")


def test_without_history_a_value_still_loses_its_name(create):
    learner = create("choice")
    learner.learn([{**each, "x": {"user": SECRET}, "candidates": [SECRET], "choice": SECRET}
                   for each in log(20)] + log(20))
    for name in "user", "(candidate id)":
        assert not learner.post("/forget", {"where": {name: SECRET}})["exact"]
    assert not is_on_disk(learner.client, SECRET)


def test_a_bad_batch_of_rewards_can_be_taken_back(create):
    learner = create("choice", params=KEEP)
    serve(learner, 2, size=20)
    before, kept = learner.post("/predict", QUESTION), listed(learner)
    serve(learner, 1, size=20, seed=1)
    learner.post("/choose", {**QUESTION, "id": "waits"})
    assert learner.post("/forget", {"steps": [41, 60]})["exact"]
    assert (learner.post("/predict", QUESTION), listed(learner)) == (before, kept)
    assert learner.post("/reward", {"id": "waits", "reward": 1})["step"] == 41


def test_an_ignored_input_is_never_stored(create):
    learner = create("choice", params=KEEP, inputs=[
        {"name": name, "type": "ignore"} for name in ("email", "candidate.email")])
    offer = {"x": {"email": SECRET}, "candidates": [{"id": "a", "x": {"email": SECRET, "n": 1}}]}
    made = learner.post("/choose", offer)
    assert learner.post("/choose", {**offer, "id": made["id"]})["choice"] == "a"
    learner.post("/reward", {"id": made["id"], "reward": 1})
    learner.learn({**offer, "choice": "a", "probability": 1, "reward": 0})
    assert [each["candidates"][0]["x"] for each in listed(learner)] == [{"email": None, "n": 1}] * 2
    assert not is_on_disk(learner.client, SECRET)


def test_the_read_token_sees_no_inputs(start_daemon, tmp_path):
    for role in "full", "read":
        (tmp_path / role).write_text(role + "-5ecret")
    daemon = start_daemon("--token-file", str(tmp_path / "full"),
                          "--read-token-file", str(tmp_path / "read"))
    full, read = ({"Authorization": f"Bearer {role}-5ecret"} for role in ("full", "read"))
    learner = Learner(daemon, "l")
    learner.request("PUT", "", {"task": "choice", "params": KEEP}, full)
    learner.request("POST", "/choose", {**QUESTION, "id": "v"}, full)
    for method, route, body in [("GET", "/decisions", None), ("POST", "/choose", QUESTION),
                                ("POST", "/reward", {"id": "v", "reward": 1})]:
        refused(learner.request(method, route, body, read), 403, "forbidden")
    assert learner.request("POST", "/predict", {**QUESTION, "id": "w"}, read).status == 200
    assert not {"x", "candidates"} & set(learner.request("GET", "/pending/v", None, read).json)
    assert learner.request("GET", "/pending/v", None, full).json["candidates"] == ARTICLES
