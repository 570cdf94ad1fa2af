"""Challengers: what they see, what they leave alone, the verdict, and promotion."""

import json
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from command_line import CommandLine
from harness import FOR_GOOD, ROOT, Client, Learner, refused, rows

LINEAR = {"algorithm": "linear"}
WEAK = {"algorithm": "generate_and_test", "params": {"features": 1}}


def challenge(learner, name, **definition):
    reply = learner.request("PUT", f"/challengers/{name}", definition)
    assert reply.status == 201, reply.body
    return reply.json


def standing(learner, name):
    return learner.get(f"/challengers/{name}")


def names(learner):
    return [each["name"] for each in learner.get("/challengers")["challengers"]]


def promote(learner, name):
    return learner.post(f"/challengers/{name}/promote")


def listed(learner):
    return next((each["algorithm"], each["revision"])
                for each in learner.client.call("GET", "/v1/learners")["learners"]
                if each["name"] == learner.name)


def messages(count, seed=0):
    """No text comes twice, and some are longer than a level of revision 1 can be."""
    rng = random.Random(seed)
    words = {"spam": ["prize", "claim", "winner"], "ham": ["lunch", "minutes", "review"]}
    return [{"x": {"text": f"no. {rng.random()} " + "well " * rng.choice([0, 1, 2] * 5 + [300])
                   + " ".join(rng.sample(words[label], 2))}, "y": label}
            for label in rng.choices(list(words), k=count)]


def late(learner, examples, first=0):
    """Predicts them all, and only then sends their labels."""
    ids = range(first, first + len(examples))
    return (learner.post("/predict", [{"id": i, "x": one["x"]} for i, one in zip(ids, examples)])
            + learner.learn([{"id": i, "y": one["y"]} for i, one in zip(ids, examples)]))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_it_changes_no_reply_and_learns_as_it_would_alone(daemon, create, task):
    params = {"pending_max": 20, "default_y": "middle" if task == "classification" else 10}
    live, plain = (create(task, revision=1, params=params) for _ in range(2))
    alone = create(task, **LINEAR, params=params)
    challenge(live, "c", **LINEAR)
    examples = rows(task, 90)
    examples[5]["weight"], examples[6]["weight"], examples[7]["weight"] = 0, 3, 0.01
    replies = {}
    for learner in (live, plain, alone):
        replies[learner] = learner.learn(examples[:40]) + late(learner, examples[40:60])
        daemon.restart()
        learner.post("/predict", [{"id": i, "x": one["x"]} for i, one in enumerate(examples[60:])])
    assert replies[live] == replies[plain]
    for view in ("/metrics", "/features", "/inputs"):
        assert live.get(view) == plain.get(view)

    # Ten ids were evicted, and so learned with default_y.
    seen = standing(live, "c")
    assert (seen["count"], seen["skipped"], seen["since"]) == (70, 0, 0)
    for learner, key in ((alone, "loss"), (plain, "champion_loss")):
        learner.patch(params={"metrics_window": seen["window"]})
        recent = learner.get("/metrics")["recent"]
        assert seen[key] == pytest.approx(recent.get("log_loss") or recent["rmse"] ** 2)

    waited = {"id": 29, "y": examples[-1]["y"]}
    promoted = promote(live, "c")
    assert (promoted["algorithm"], promoted["step"]) == ("linear", 69)
    assert promoted["params"] == {**alone.get()["params"], "metrics_window": 1000}
    assert live.get("/metrics")["all"]["count"] == plain.get("/metrics")["all"]["count"]
    assert live.post("/update", waited) == plain.post("/update", waited)
    alone.post("/update", waited)
    assert live.learn(examples[:9]) == alone.learn(examples[:9])

    plain.learn(examples[:9])
    daemon.restart()
    assert listed(live) == ("linear", alone.get()["revision"]) and names(live) == ["previous"]
    promote(live, "previous")
    assert live.learn(examples[9:20]) == plain.learn(examples[9:20])
    assert listed(live) == ("adaptive", 1) and standing(live, "previous")["algorithm"] == "linear"


def test_a_text_learner_on_revision_1_is_upgraded_in_place(daemon):
    definition = {"task": "classification", "revision": 1, "params": {"features": 8}}
    live, plain = (Learner(daemon, name).create(definition) for name in ("live", "plain"))
    coppice, examples = CommandLine(daemon.url), messages(520)
    assert live.learn(examples[:20]) == plain.learn(examples[:20])
    assert "coppice promote live upgrade" in coppice("upgrade", "live").stderr
    assert coppice.json("upgrade", "live")["params"]["features"] == 8
    assert "drop-challenger live upgrade" in coppice.error(1, "upgrade", "live", "-p", "features=9")
    for start, how in ((20, signal.SIGKILL), (270, signal.SIGTERM)):
        assert live.learn(examples[start:start + 250]) == plain.learn(examples[start:start + 250])
        before = live.get("/challengers")
        daemon.restart(how)
        assert live.get("/challengers") == before
    [seen] = before["challengers"]
    assert seen["verdict"] == "better" and seen["count"] == 500
    assert (seen["difference"]["low"] < seen["loss"] - seen["champion_loss"]
            < seen["difference"]["high"] < 0)
    assert "better" in coppice("challengers", "live").stdout

    for _ in range(2):
        assert "revision 2, at step 520" in coppice("promote", "live", "upgrade", "--key=k").stdout
        daemon.restart()
    assert live.predict({"text": "well " * 500 + "claim a prize"})["probabilities"]["spam"] > 0.8
    assert "already" in coppice("upgrade", "live").stdout
    # A program that sends its definition at every start goes on working, changed or not.
    for revision in (1, 2, None):
        assert live.request("PUT", "", {**definition, "revision": revision}).status == 200
    refused(live.request("PUT", "", {**definition, **LINEAR}), 409, "learner_exists")
    coppice("challenge", "live", "blind", "--copy", "--type", "text=ignore")
    coppice("drop-challenger", "live", "previous")
    assert [each["inputs"] for each in coppice.json("challengers", "live")["challengers"]] == [
        [{"name": "text", "type": "ignore"}]]
    assert "nearest is \"blind\"" in coppice.error(1, "promote", "live", "blnd")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_what_the_release_stored_can_be_challenged_and_is_kept_whole(daemon, task):
    stored = ROOT / "tests" / "fixtures" / "0.1.0" / f"adaptive-{task}.snapshot"
    live, plain = Learner(daemon, "live"), Learner(daemon, "plain")
    for learner in (live, plain):
        assert learner.request("PUT", "/snapshot", stored.read_bytes()).status == 201
    assert challenge(live, "c")["revision"] > 1
    assert live.request("DELETE", "/challengers/c").status == 204
    # Between the format and the checksum, it differs only by the events at its end.
    assert live.snapshot()[9:].startswith(plain.snapshot()[9:-4])
    challenge(live, "c")
    promote(live, "c")
    for line in stored.with_suffix(".ndjson").read_text().splitlines():
        call = json.loads(line)
        for learner in (live, plain):
            learner.post("/" + call["route"], call["body"])
    assert live.get("/metrics")["pending"] == 0
    promote(live, "previous")
    x = {"size": 0.5, "lit": True, "colour": "r"}
    assert live.predict(x) == plain.predict(x)


def test_a_copy_ties_with_its_champion_and_a_blind_one_loses(create):
    learner = create("regression", **LINEAR)
    learner.learn(rows("regression", 200))
    fresh = challenge(learner, "same", **{"from": "champion"})
    assert (fresh["since"], fresh["loss"], fresh["verdict"]) == (200, None, "undecided")
    challenge(learner, "blind", inputs=[{"name": "a", "type": "ignore"}], **{"from": "champion"})
    learner.learn(rows("regression", 700, seed=1))
    same = standing(learner, "same")
    assert same["loss"] == same["champion_loss"] and same["verdict"] == "undecided"
    assert standing(learner, "blind")["verdict"] == "worse"


def test_it_takes_the_champions_positions_types_and_classes(create):
    inputs = [{"name": "a"}, {"name": "colour", "type": "category"}, {"name": "noise"}]
    learner = create("classification", inputs=inputs, classes=[7], params={"features": 4}, seed=3)
    made = challenge(learner, "c", inputs=[{"name": "new", "type": "time"},
                                           {"name": "noise", "type": "ignore"}])
    assert (made["seed"], made["params"]["features"]) == (3, 4)
    assert challenge(learner, "named", algorithm="adaptive")["params"]["features"] == 128
    learner.learn([{"x": [*one["x"].values(), 1], "y": one["y"]}
                   for one in rows("classification", 9)])
    learner.patch(params={"default_y": True})
    classes = learner.get()["classes"]
    promoted = promote(learner, "c")
    assert promoted["classes"] == classes and promoted["params"]["default_y"] is True
    assert {each["name"]: each["type"] for each in promoted["inputs"]} == {
        "a": "auto", "colour": "category", "noise": "ignore", "new": "time", "3": "auto"}
    assert standing(learner, "named")["window"] == 0


def test_a_late_label_is_scored_by_what_both_said_at_the_time(create):
    learner = create("classification", **LINEAR, classes=["low", "middle", "high"])
    examples = rows("classification", 60)
    learner.learn(examples[:20])
    learner.predict(examples[0]["x"], id="early")
    challenge(learner, "c", **{"from": "champion"})
    learner.post("/update", {"id": "early", "y": "low"})
    assert [standing(learner, "c")[key] for key in ("count", "window")] == [1, 0]
    replies = late(learner, sorted(examples[20:], key=lambda one: one["y"]))[40:]
    seen = standing(learner, "c")
    assert seen["loss"] == seen["champion_loss"] == pytest.approx(
        sum(reply["loss"] for reply in replies) / 40)


def test_held_labels_reach_it_and_outlast_its_promotion(daemon, create):
    shared = {"clock": "event", "params": {"label_delay": 10, "default_y": "low"}}
    live = create("classification", revision=1, **shared)
    alone = create("classification", **LINEAR, **shared)
    challenge(live, "c", **LINEAR, clock="event")
    refused(live.request("PUT", "/challengers/d", {"clock": "wall"}), 422, "invalid_param", "clock")
    for time, one in enumerate(rows("classification", 50)):
        if time == 40:
            assert [standing(live, "c")[key] for key in ("count", "window")] == [30, 20]
            promote(live, "c")
            daemon.restart()
        said = [learner.predict(one["x"], id=time, time=time) for learner in (live, alone)]
        assert time < 40 or said[0] == said[1]
        for learner in (live, alone) if one["y"] != "low" else ():
            assert learner.post("/update", {"id": time, "y": one["y"], "time": time})["held"]
    assert standing(live, "previous")["count"] == 10


def test_what_it_cannot_take_is_counted_and_refuses_nothing(create):
    learner = create("regression", **LINEAR)
    challenge(learner, "strict", inputs=[{"name": "a", "type": "number"}])
    challenge(learner, "single", algorithm="elf")
    learner.learn([{"x": {"a": "many"}, "y": [1, 2]}, {"x": {"a": 1}, "y": [1, 2]}])
    late(learner, [{"x": {"a": "few"}, "y": [2, 3]}])
    strict, single = learner.get("/challengers")["challengers"]
    assert (strict["count"], strict["skipped"], single["skipped"]) == (1, 2, 3)
    assert '"a"' in strict["warnings"][0] and "quantiles" in single["warnings"][1]
    learner.client.restart(signal.SIGTERM)
    refused(learner.request("POST", "/challengers/single/promote"), 409, "challenger_unfit")
    refused(learner.request("PUT", "/challengers/e", {"algorithm": "elf"}), 422, "wrong_shape")


def test_challengers_pause_before_they_crowd_the_champion_out(start_daemon):
    daemon = start_daemon("--memory", "4M")
    learner = Learner(daemon, "a").create({"task": "regression", **WEAK,
                                           "inputs": [{"name": "tags", "type": "ignore"}]})
    greedy = {**LINEAR, "inputs": [{"name": "tags", "type": "tags"}]}
    for name in "bcd":
        challenge(learner, name, **greedy)
    for batch in range(60):
        learner.learn([{"x": {"tags": [f"{batch}.{i // 4}.{j}" for j in range(500)]}, "y": i}
                       for i in range(8)])
        if standing(learner, "b")["skipped"]:
            break
    assert "--memory" in standing(learner, "b")["warnings"][0]
    refused(learner.request("PUT", "/challengers/e", greedy), 507, "memory_full", "--memory")
    before = learner.get("/challengers")
    daemon.restart()
    assert learner.get("/challengers") == before
    assert learner.request("DELETE", "/challengers/d").status == 204
    learner.update({}, 1)
    assert standing(learner, "b")["count"] == before["challengers"][0]["count"] + 1


@pytest.mark.parametrize("on_learner, on_challenger, strict, promoted", [
    (True, None, False, True), (False, True, False, True), (False, None, False, False),
    (True, False, False, False), (True, None, True, False)])
def test_auto_promote(daemon, create, on_learner, on_challenger, strict, promoted):
    learner = create("classification", **WEAK)
    learner.patch(params={"auto_promote": on_learner})
    challenge(learner, "c", **LINEAR, inputs=[{"name": "n", "type": "number"}],
              params={} if on_challenger is None else {"auto_promote": on_challenger})
    replies = learner.learn(messages(500) + strict * [{"x": {"n": "none"}, "y": "ham"}])
    assert replies[-1]["step"] == 500 + strict
    daemon.restart()
    assert names(learner) == ["previous" if promoted else "c"]
    assert listed(learner)[0] == ("linear" if promoted else "generate_and_test")
    assert promoted or standing(learner, "c")["verdict"] == "better"
    assert ["by auto_promote; its verdict was better, with a loss of 0.0" in each["detail"]
            for each in learner.get("/events")["events"]
            if each["kind"] == "promoted"] == promoted * [True]


def test_closed_classes_and_the_scores_outlast_a_promotion(create):
    learner = create("classification", **WEAK)
    challenge(learner, "c", **LINEAR)
    learner.learn(rows("classification", 60))
    learner.patch(classes_closed=True)
    views = ("/metrics", "/metrics/thresholds?class=low", "/metrics/history")
    before = [learner.get(view) for view in views]
    for name in ("c", "previous"):
        refused(learner.request("POST", "/update", {"x": {}, "y": "new"}), 422, "unknown_class")
        assert standing(learner, name)["skipped"] == 0
        assert promote(learner, name)["classes_closed"]
        assert [learner.get(view) for view in views] == before


def test_clones_snapshots_and_restores_carry_them(daemon, create):
    learner = create("regression", revision=1, params={"features": 4})
    challenge(learner, "c", **LINEAR)
    examples = rows("regression", 50)
    learner.learn(examples[:40])
    clone = Learner(daemon, "clone").create({"from": {"learner": learner.name}})
    assert clone.get("/challengers") == learner.get("/challengers")
    learner.predict(examples[40]["x"], id=1)
    moved = Learner(daemon, "moved")
    assert moved.request("PUT", "/snapshot", learner.snapshot()).status == 201
    for each in (learner, moved):
        each.post("/update", {"id": 1, "y": 3})
    before = learner.get("/challengers")
    assert moved.get("/challengers") == before and before["challengers"][0]["window"] == 40

    checkpoint, key = learner.post("/checkpoints")["id"], {"Idempotency-Key": "k"}
    assert learner.request("POST", "/challengers/c/promote", None, key).status == 200
    refused(learner.request("POST", "/challengers/previous/promote", None, key), 422, "key_reused")
    learner.learn(examples[41:])
    assert learner.get("/metrics")["recent"]["count"] == 49
    learner.post(f"/checkpoints/{checkpoint}/restore")
    daemon.restart()
    assert learner.get("/challengers") == before and listed(learner) == ("adaptive", 1)
    again = learner.request("POST", "/challengers/c/promote", None, key)
    assert again.headers["Idempotency-Undone"] == "true" and names(learner) == ["c"]


def eventful_history(learner, task):
    examples = rows(task, 110)
    examples[55]["weight"], examples[56]["weight"], examples[57]["weight"] = 0, 3, 0.01
    learner.learn(examples[:80])
    learner.patch(params={"default_y": "other" if task == "classification" else 1})
    late(learner, examples[80:])


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_it_learns_the_kept_history_first(daemon, create, task):
    live, definition = create(task, **WEAK), {"algorithm": "adaptive", "params": {"features": 8}}
    alone = create(task, **definition)
    live.patch(params={"keep_history": FOR_GOOD})
    for learner in (live, alone):
        eventful_history(learner, task)
    coppice = CommandLine(daemon.url)
    assert "learned 110 examples" in coppice(
        "challenge", live.name, "c", "--algorithm=adaptive", "-p", "features=8").stdout
    assert coppice.json("challenge", live.name, "d", "--empty")["history"] == 0
    strict = challenge(live, "e", inputs=[{"name": "colour", "type": "number"}])
    assert [strict[key] for key in ("history", "count", "skipped")] == [0, 0, 110]
    daemon.restart()
    assert live.request("PUT", "/challengers/c", definition).status == 200
    promote(live, "c")
    assert live.learn(rows(task, 20, seed=1)) == alone.learn(rows(task, 20, seed=1))


def test_updates_that_come_while_it_learns_the_history_reach_it_once(daemon, create):
    live = create("regression", **WEAK)
    live.patch(params={"keep_history": FOR_GOOD})
    alone, examples = create("regression"), rows("regression", 1000)
    live.learn(examples)
    with ThreadPoolExecutor(1) as pool:
        creation = pool.submit(Client(daemon.port).call, "PUT", live.path + "/challengers/c",
                               {"algorithm": "adaptive"})
        while not creation.done():
            examples.append(examples[len(examples) - 1000])
            live.learn(examples[-1:])
    assert creation.result()["history"] + standing(live, "c")["count"] == len(examples)
    alone.learn(examples)
    promote(live, "c")
    assert live.learn(examples[:9]) == alone.learn(examples[:9])


def test_what_is_forgotten_leaves_a_challenger_that_learned_it_from_the_history(create):
    task, keep = "classification", {"keep_history": FOR_GOOD}
    live, twin = (create(task, **LINEAR, params=keep) for _ in range(2))
    examples = rows(task, 70)
    live.learn(examples[:60])
    twin.learn(examples[:20] + examples[30:60])
    for learner in (live, twin):
        challenge(learner, "c", algorithm="adaptive", params={"features": 8})
        learner.learn(examples[60:65])
    live.learn(examples[65:])
    for steps in ([66, 70], [21, 30]):
        assert live.post("/forget", {"steps": steps})["exact"]
    for learner in (live, twin):
        assert challenge(learner, "after")["history"] == 55
    assert live.get("/challengers") == twin.get("/challengers")
    for name in ("c", "after"):
        for learner in (live, twin):
            promote(learner, name)
        assert live.learn(examples[:9]) == twin.learn(examples[:9])


def test_bad_requests_name_the_mend_and_change_nothing(create):
    learner = create("classification", revision=1, params={"features": 4})
    challenge(learner, "c", **LINEAR)
    before, copy = learner.snapshot(), {"from": "champion"}
    text = {"inputs": [{"name": "a", "type": "text"}]}
    for name, body, status, code, word in [
            ("d", {"task": "regression"}, 422, "wrong_task", "leave task out"),
            ("c", {**LINEAR, "task": "control"}, 422, "wrong_task", "classification"),
            ("d", {"algorithm": "elf"}, 422, "unsupported_task", "/v1/algorithms"),
            ("d", {"revision": 99}, 422, "unknown_revision", "newest"),
            ("d", {"params": {"lgas": 1}}, 422, "unknown_param", "lags"),
            ("d", {"params": {"pending_ttl": 5}}, 422, "invalid_param", "PATCH"),
            ("d", {"params": {"default_y": "a"}}, 422, "invalid_param", "PATCH"),
            ("d", {"classes": ["new"]}, 422, "invalid_field", "leave classes out"),
            ("d", {"actions": [0]}, 422, "invalid_field", "no actions"),
            ("d", {"from": "other"}, 422, "invalid_field", "champion"),
            ("d", {**copy, "revision": 2}, 422, "invalid_field", "leave from out"),
            ("d", {**copy, "params": {"features": 9}}, 422, "fixed_param", "leave from out"),
            ("d", {**copy, **text}, 422, "invalid_field", "revision 2"),
            ("d", {"inputs": 2 * text["inputs"]}, 422, "duplicate_key", "twice"),
            ("previous", {}, 422, "invalid_name", "choose another"),
            ("a%20b", {}, 422, "invalid_name", "challenger's name"),
            ("c", {}, 409, "challenger_exists", "delete it")]:
        refused(learner.request("PUT", f"/challengers/{name}", body), status, code, word)
    for method, route in (("GET", ""), ("DELETE", ""), ("POST", "/promote")):
        refused(learner.request(method, "/challengers/d" + route), 404, "unknown_challenger", '"c"')
    assert learner.request("PUT", "/challengers/c", LINEAR).status == 200
    assert learner.snapshot() == before

    for number in range(7):
        challenge(learner, number, params=learner.get()["params"])
    refused(learner.request("PUT", "/challengers/d", {}), 422, "too_many_challengers", "delete")
    for number in range(2):
        promote(learner, number)
    assert names(learner) == ["c", *"23456", "previous"]
    agent = create("control", actions=[0, 1])
    refused(agent.request("PUT", "/challengers/d", {}), 422, "wrong_task", "separate learner")
