"""How inputs are read, their strongest terms, warnings, and the experts' shares."""

import random
from urllib.parse import quote

import pytest

from harness import Learner, refused, rows, sql

SMALL = {"params": {"features": 8, "replays": 1, "trace_every": 50}}
READERS = pytest.mark.parametrize("definition", [SMALL, {"algorithm": "linear"}],
                                  ids=["adaptive", "linear"])
FILLER = "the a we you it on at for with and to of now then here".split()


def messages(count, target=lambda spam: "spam" if spam else "ham"):
    """One word and one tag tell spam."""
    rng = random.Random(0)
    return [{"x": {"body": " ".join(rng.sample(FILLER, 5) + ["ПРИЗ" if spam else "lunch"]),
                   "flags": [rng.choice("pqr"), "link" if spam else "reply"],
                   "size": rng.random(), "city": rng.choice(["Oslo", "Bergen"]),
                   "sent": f"2024-05-{rng.randrange(10, 28)}"}, "y": target(spam)}
            for spam in (rng.random() < 0.4 for _ in range(count))]


def effects(reply):
    sizes = [abs(term["effect"]) for term in reply["terms"]]
    assert sizes == sorted(sizes, reverse=True)
    return {term["text"]: term for term in reply["terms"]}


@READERS
def test_an_input_says_how_it_is_read_and_lists_its_strongest_terms(create, definition):
    learner = create("classification", **definition)
    examples = messages(200)
    learner.learn(examples)
    before = learner.snapshot()
    listed = {one["name"]: one for one in learner.get("/inputs")["inputs"]}
    assert {name: listed[name]["read_as"] for name in examples[0]["x"]} == {
        "body": ["text"], "flags": ["tags"], "size": ["number"], "city": ["category"],
        "sent": ["time"]}
    assert (listed["body"]["texts"], listed["city"]["texts"]) == (200, 0)
    assert [{"input": "body", "as": "word"}] in [
        feature.get("reads") for feature in learner.get("/features")["features"]]
    for name, one in listed.items():
        assert one.items() < learner.get(f"/inputs/{quote(name)}").items()
    words = effects(learner.get("/inputs/body?limit=2"))
    assert {text: term["class"] for text, term in words.items()} == {"приз": "spam", "lunch": "ham"}
    assert words["приз"]["count"] == sum(example["y"] == "spam" for example in examples)
    tags = effects(learner.get("/inputs/flags?class=spam"))
    assert tags["link"]["effect"] > 0 > tags["reply"]["effect"] and tags["link"]["kind"] == "tag"
    assert learner.get("/inputs/size")["terms"] == []
    assert learner.snapshot() == before


@pytest.mark.parametrize("word, filler", [("免费", "今天气朋友学校。a"), ("ฟรี", "กขคงจฉช.a")])
def test_a_word_of_two_characters_is_listed_whole(create, word, filler):
    rng = random.Random(0)
    learner = create("classification", algorithm="linear")
    learner.learn([{"x": {"body": "".join(rng.sample([*rng.sample(filler, 5), word * spam], 6))},
                    "y": spam} for spam in [0, 1] * 100])
    terms = effects(learner.get("/inputs/body?class=1&limit=1000"))
    assert [text for text in terms if terms[text]["kind"] == "word_pair"] == [word]
    assert next(iter(terms)) == word


@READERS
def test_an_explanation_names_the_strongest_words(create, definition):
    learner = create("classification", **definition)
    learner.learn(messages(200))
    reply = learner.predict({"body": "a Приз for you"}, explain=True)
    best = next(iter(effects(reply["explanation"]).values()))
    assert best.pop("effect") > 0
    assert best == {"input": "body", "text": "приз", "kind": "word", "class": "spam"}
    assert "terms" not in learner.predict({"size": 1}, explain=True)["explanation"]


@READERS
def test_a_term_names_its_output(create, definition):
    learner = create("regression", inputs=[{"name": "flags", "type": "ignore"}], **definition)
    learner.learn(messages(200, lambda spam: {"down": -50 * spam, "up": 50 * spam}))
    for query, output, sign in [("", "down", -1), ("?output=up", "up", 1)]:
        term = effects(learner.get("/inputs/body" + query))["приз"]
        assert term["output"] == output and term["effect"] * sign > 1
    terms = learner.predict({"body": "a приз for you"}, explain=True)["explanation"]["terms"]
    assert {(term["text"], term["output"], term["effect"] > 0) for term in terms[:2]} == {
        ("приз", "up", True), ("приз", "down", False)}


@pytest.mark.parametrize("definition", [
    SMALL, {"revision": 1}, {"algorithm": "linear"}, {"algorithm": "rules"}])
def test_levels_have_their_effects_in_the_targets_units(create, definition):
    learner = create("regression", **definition)
    learner.learn(rows("regression", 500))
    levels = effects(learner.get("/inputs/colour"))
    assert levels["red"]["effect"] - levels["blue"]["effect"] == pytest.approx(4, abs=1.5)


def test_any_name_is_reached(create):
    names = ["a/b", "a.b c", "a+b%20?#&", "価格", "..", "é" * 128]
    learner = create("regression", algorithm="linear")
    learner.update(dict.fromkeys(names, "level"), 1)
    for name in names:
        encoded = quote(name, safe="")
        assert learner.get("/inputs/" + encoded)["name"] == name
        assert learner.get("/inputs/-?name=" + encoded)["name"] == name
    assert learner.get("/inputs/a/b")["name"] == "a/b"
    for route, *problem in [("nope", 404, "unknown_input", "nope"), ("%FF", 404, "unknown_input"),
                            ("x" * 257, 422, "invalid_name", "256"), ("%00", 422, "invalid_name"),
                            ("a/b?class=z", 422, "invalid_query", '"z"'),
                            ("a/b?limit=1001", 422, "invalid_query", "1000")]:
        refused(learner.request("GET", "/inputs/" + route), *problem)


@pytest.mark.parametrize("task, more", [("classification", {}), ("control", {"actions": [0, 1]})])
def test_a_new_learner_has_no_terms(create, task, more):
    learner = create(task, inputs=[{"name": "city", "levels": ["Oslo"]}], **more)
    reply = learner.get("/inputs/city?limit=1000")
    assert reply["terms"] == reply["read_as"] == []


@READERS
def test_warnings_reach_the_reply_of_their_own_example(create, definition):
    learner = create("classification", **definition)
    learner.learn(messages(60))
    batch = [{"x": {"size": "large"}, "y": "ham"}, {"x": {"size": 1}, "y": "ham"},
             {"x": {"city": "oslo"}, "y": "ham"}]
    for route in ["/predict", "/update"]:
        word, clean, spelling = learner.post(route, batch)
        assert '"size"' in word["warnings"][0] and "send a JSON number" in word["warnings"][0]
        assert "warnings" not in clean
        assert '"Oslo"' in spelling["warnings"][0]
    assert '"spam"' in learner.update({}, "Spam")["warnings"][0]


def test_the_experts_shares_are_traced_and_kept(daemon, create):
    learner = create("classification", **SMALL)
    learner.learn(messages(200))
    awake = [{key: one[key] for key in ["id", "name", "share"]}
             for one in learner.get("/experts")["experts"] if one["awake"]]
    assert len(awake) > 2 and sum(one["share"] for one in awake) == pytest.approx(1, abs=1e-4)
    samples = learner.get("/traces")["samples"]
    assert [sample["step"] for sample in samples] == [50, 100, 150, 200]
    assert samples[-1]["experts"] == awake != samples[0]["experts"]
    assert learner.get(f"/traces?feature={awake[0]['id']}&from=200")["samples"] == [
        {**samples[-1], "features": [], "experts": awake[:1]}]
    daemon.restart()
    copy = Learner(daemon, "copy")
    assert copy.request("PUT", "/snapshot", learner.snapshot()).status == 201
    assert copy.get("/traces")["samples"] == samples
    daemon.stop()
    last = "WHERE learner = 'copy' AND step = 200"
    assert dict(sql(daemon.db, f"SELECT expert, share FROM expert_shares {last}")) == {
        one["name"]: pytest.approx(one["share"]) for one in awake}
    assert set(sql(daemon.db, f"SELECT feature FROM utility_traces {last}")) == {
        (feature["id"],) for feature in samples[-1]["features"]}


@READERS
def test_all_of_it_survives_a_crash_a_snapshot_a_clone_and_a_restore(daemon, create, definition):
    question = {"x": {"body": "a приз for you", "flags": ["link"], "city": "oslo"},
                "explain": True, "quantiles": [0.1, 0.9]}

    def shown(one):
        routes = ["/inputs", "/inputs/body", "/inputs/flags", "/inputs/city", "/experts",
                  "/features", "/traces", "/metrics"]
        held = one.predict({"size": 1}, id="held", quantiles=[0.3])
        return [one.post("/predict", question), *map(one.get, routes), held]

    learner = create("regression", **definition)
    learner.learn(messages(150, lambda spam: 50 * spam))
    before = shown(learner)
    assert before[0]["explanation"]["terms"] and before[0]["warnings"] and before[2]["terms"]
    daemon.restart()
    assert shown(learner) == before
    copy = Learner(daemon, "copy")
    assert copy.request("PUT", "/snapshot", learner.snapshot()).status == 201
    clone = Learner(daemon, "clone").create({"from": {"learner": learner.name}})
    assert shown(copy) == shown(clone) == before
    taken = learner.post("/checkpoints")["id"]
    learner.learn(messages(50, lambda spam: 50 * (not spam)))
    assert shown(learner)[2]["terms"] != before[2]["terms"]
    learner.post(f"/checkpoints/{taken}/restore")
    assert shown(learner) == before


def test_a_learner_that_reports_no_blend_has_no_experts(create):
    learner = create("regression", revision=1)
    learner.learn(rows("regression", 100))
    assert learner.get("/experts") == {"step": 100, "experts": []}
    assert "experts" not in learner.get("/traces")["samples"][0]
