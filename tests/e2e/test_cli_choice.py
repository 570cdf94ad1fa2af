"""Choice from the command line: its calls, and logs in our own form and in DSJSON."""

import json
import re

import pytest

import visits
from command_line import CommandLine
from harness import FOR_GOOD, ROOT, Learner

DSJSON = ROOT / "tests/fuzz/corpus/log/dsjson"
KEEP = ["--param", f"keep_history={FOR_GOOD}"]
GOOD = {"candidates": ["a", "b"], "choice": "a", "probability": 0.5, "reward": 1}
ACTIONS = {"_multi": [{"f": 1}, {"f": 2}]}
EVENT = {"_label_cost": 0, "_label_probability": 0.5, "_labelIndex": 0, "c": ACTIONS}


@pytest.fixture
def coppice(daemon):
    return CommandLine(daemon.url)


def lines(entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def kept(coppice, name):
    return [json.loads(line) for line in coppice("decisions", name, "--json").stdout.splitlines()]


def test_a_decision_is_chosen_rewarded_and_listed(daemon, coppice):
    coppice("create", "a", "--task", "choice", *KEEP)
    offer = ["-x", "country=NO", "-c", "007", "-c", '{"id": "b\\u001b", "x": {"topic": "ski"}}']
    made = coppice.json("choose", "a", "--id", "v", "--slots", 2, "--baseline", "007", *offer)
    assert coppice.json("reward", "a", "--id", "v", "--slot", 1, "--reward", -2)["held"]
    coppice("reward", "a", "-", text='{"id": "v", "slot": 0, "reward": 3}')
    coppice("update", "a", *offer, "--choice", "007", "--probability", 0.25, "--reward", 1)
    first, second = kept(coppice, "a")
    assert [first, second] == Learner(daemon, "a").get("/decisions")["decisions"]
    assert (first["choices"], first["reward"]) == (made["choices"], [3, -2])
    assert first["baseline"] == "007"
    assert first["candidates"] == [{"id": "007"}, {"id": "b\x1b", "x": {"topic": "ski"}}]
    assert (second["choice"], second["probability"], second["reward"]) == ("007", 0.25, 1)
    for words in ["predict", "a", *offer, "--explain"], ["metrics", "a"], ["decisions", "a"]:
        shown = coppice(*words).stdout
        assert "b\\x1b" in shown and "\x1b" not in shown
    for command, waiting in ("predict", 0), ("choose", 2):
        replies = coppice(command, "a", "-", text=lines([{"candidates": [7]}] * 2)).stdout
        assert [json.loads(line)["choice"] for line in replies.splitlines()] == [7, 7]
        assert coppice.json("metrics", "a")["pending"] == waiting
    assert "line 2" in coppice.error(3, "choose", "a", "-", text='\n{"candidates": []}')
    assert "not valid JSON" in coppice.error(2, "choose", "a", "-c", "{id: 1}")
    assert "--target does not apply" in coppice.error(2, "learn", "a", "-t", "y", text="x,y\n1,2")


def test_a_log_is_learned_and_evaluated_as_the_routes_do_it(daemon, coppice, create, tmp_path):
    log = visits.log(120, baseline="a2")
    picks = [{"id": one["id"], "choice": "a0"} for one in log]
    twin = create("choice", seed=1, params={"keep_history": FOR_GOOD})
    twin.learn(log)
    metrics, own = twin.get("/metrics"), twin.post("/evaluate", {"decisions": picks})
    path = tmp_path / "log.jsonl"
    path.write_text(lines(log))
    assert coppice.json("learn", path, "--seed", 1)["metrics"] == metrics
    assert coppice.json("evaluate", twin.name, "-", text=lines(picks))["policy"] == own
    learners = coppice.json("list")
    assert coppice.json("evaluate", path, "-", "--seed", 1, text=lines(picks)) == {
        **metrics["all"], "policy": own, "passed_over": 0, "bad": 0}
    assert coppice.json("list") == learners

    greedy = metrics["policies"]["greedy"]
    figures = " +".join(f"{greedy[key]:.4g}" for key in ("value", "low", "high"))
    assert re.search(f"^greedy +120 +{figures}", coppice("metrics", "log").stdout, re.M)
    assert re.search("^country +candidate.topic ", coppice("inputs", "log").stdout, re.M)
    assert "mean_reward  greedy" in coppice("history", "log").stdout
    coppice("challenge", "log", "rival")
    assert "gain.low" in coppice("challengers", "log").stdout
    wrong = lines([picks[0], {"id": "x"}])
    assert "line 2: an entry needs" in coppice.error(3, "evaluate", twin.name, "-", text=wrong)
    assert "is a log" in coppice.error(3, "evaluate", twin.name, path)


def test_a_log_reads_the_same_however_it_was_saved(coppice, tmp_path):
    log = [{**GOOD, "id": f"é{i}", "time": i, "x": {"note": 'a "}] \\ NaN', "n": 0.1 + 0.2}}
           for i in range(3)]
    clean = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in log)
    forms = [clean.encode(), clean.encode("utf-16"), clean.encode("cp1252"),
             ("# a log\n\n" + clean).replace("\n", "\r\n").strip().encode("utf-8-sig"),
             json.dumps(log).encode(), json.dumps(log, indent=2).encode(),
             "\n".join(json.dumps(one, indent=1) for one in log).encode(),
             (json.dumps({"decisions": log[:2], "next": "]"}, indent=2)
              + json.dumps({"decisions": log[2:], "next": None})).encode()]
    for form in forms:
        (tmp_path / "log").write_bytes(form)
        coppice("learn", "a", tmp_path / "log", *KEEP)
    assert kept(coppice, "a") == [
        {**one, "candidates": [{"id": "a"}, {"id": "b"}]} for one in log] * len(forms)


def test_an_array_on_one_line_may_be_longer_than_any_line(coppice, tmp_path):
    log = [{**GOOD, "id": i, "x": {"a": "{"}, "pad": "{" * 100_000} for i in range(170)]
    (tmp_path / "log").write_text(json.dumps(log))
    coppice("learn", "a", tmp_path / "log", "--ignore", "pad", "--from-line", 161, *KEEP)
    assert [(one["id"], one["x"]) for one in kept(coppice, "a")] == [
        (str(i), {"a": "{"}) for i in range(160, 170)]


def test_dsjson_is_taken_exactly_and_the_rest_is_named(coppice):
    run = coppice("learn", "a", DSJSON, *KEEP)
    assert "Learned 4 decisions; passed over 2." in run.stdout
    for note in ["(2) passed over, as rewards", "(3) passed over, as _skipLearn",
                 "(4) with a pdrop", "(4) without a _tag", "(5) with features of slots",
                 "(1) with names that start", "(6) whose _label_Action"]:
        assert f"1 line {note}" in run.stderr
    first, second, slots, plain = kept(coppice, "a")
    assert first == {
        "id": "e1", "time": 1715938200.25, "baseline": "ski", "choice": "tax", "probability": 0.8,
        "reward": 1, "x": {"User.country": "NO", "User.v": [0.5, 2], "_text": "a cold day"},
        "candidates": [{"id": "ski", "x": {"i.constant": 1, "i.id": "ski", "j.tag": ["a", "b"],
                                           "j.n": 3, "j.size.w": 3}},
                       {"id": "tax", "x": {"i.constant": 1, "i.id": "tax", "j.tag": "c"}}]}
    assert second["candidates"][1] == {"id": 2, "x": {"f": 0.1 + 0.2}}
    assert (second["choice"], second["probability"], second["reward"]) == (2, 0.75, 2.5)
    assert [slots[key] for key in ("choices", "slot_probabilities", "reward", "baseline")] == [
        ["z", "x"], [0.5, 0.5], [0, 3], ["x", "y"]]
    assert (plain["x"], plain["choice"], plain["reward"]) == ({"hour": 3}, "p", -4)


def test_a_services_checkpoints_and_unshown_choices_are_passed_over(coppice, tmp_path):
    checkpoint = [{"PartitionId": str(i), "Offset": "8"} for i in range(32)]
    path = tmp_path / "log"
    path.write_text(lines([checkpoint, EVENT, {**EVENT, "_deferred": True}, checkpoint, EVENT,
                           [EVENT]]))
    run = coppice("learn", "a", path)
    assert "Learned 3 decisions; passed over 3." in run.stdout
    assert "2 lines (1, 4) passed over, as checkpoints" in run.stderr


@pytest.mark.parametrize("entry, name, other", [(GOOD, "id", {"reward": 0}),
                                                (EVENT, "EventId", {"_label_cost": 1})])
def test_a_decision_that_comes_twice_is_learned_once(coppice, tmp_path, entry, name, other):
    path, once = tmp_path / "log", {**entry, name: "e"}
    path.write_text(lines([once, entry, entry, once, {**once, **other}]))
    run = coppice("learn", "a", path, "--batch", 1)
    assert "Learned 4 decisions; passed over 1." in run.stdout
    assert "(4) passed over, as exact copies" in run.stderr and "(5) with the id of" in run.stderr
    assert coppice.json("learn", "a", path, "--ignore", name)["learned"] == 5


FAULTS = [
    ({**GOOD, "candidates": []}, "needs candidates"),
    ({**GOOD, "candidates": ["a", 7, "7"]}, 'two candidates have the id "7"'),
    ({**GOOD, "choice": "c"}, '"c", in choice, is not among'),
    ({**GOOD, "probability": 0}, "above 0 and at most 1"),
    ({**GOOD, "reward": None}, "--default-reward"),
    ({**GOOD, "reward": "1"}, "without quotes"),
    ({**EVENT, "_labelIndex": 2}, "_labelIndex must name one of the 2 actions"),
    ({**EVENT, "_label_probability": 1.5}, "above 0 and at most 1"),
    ({**EVENT, "pdrop": 1}, "pdrop"),
    ({**EVENT, "_label_cost": None, "o": [{"v": 1}, {"v": 2}]}, "not one number"),
    ({**EVENT, "c": {"_multi": [{"__aid": 5}]}}, "__aid"),
    ({**EVENT, "c": {"_multi": [{"_slot_id": 0}]}}, "slate"),
    ({"_label_ca": {"cost": 1}, "c": {}}, "from a range"),
    ({"c": {**ACTIONS, "_slots": [{"_inc": [1]}]}, "_outcomes": []}, "_inc"),
    ('{"candidates": ["a", ', "cut short"),
    ('{"candidates": ["a', "cut short"),
    ('{"reward": 1 2}', "not valid near"),
    ('{"id": "\\u0000"}', "cannot be sent"),
    ("[checkpoint 12]", "object was expected"),
]


def test_a_bad_decision_is_named_and_changes_nothing(coppice, tmp_path):
    path = tmp_path / "log"
    written = [entry if isinstance(entry, str) else json.dumps(entry) for entry, _ in FAULTS]
    for line, (_, cause) in zip(written, FAULTS):
        path.write_text(f"{lines([GOOD])}{line}\n{lines([GOOD])}")
        said = coppice.error(3, "learn", "a", path, "--batch", 1)
        assert "line 2: " in said and cause in said
    path.write_text(json.dumps([GOOD, GOOD, FAULTS[0][0]]))
    assert "entry 3: " in coppice.error(3, "learn", "a", path)
    path.write_text(json.dumps([GOOD, GOOD], indent=1)[:-1])
    assert "never closed" in coppice.error(3, "learn", "a", path)
    assert coppice.json("list")["learners"] == []
    path.write_text("".join(f"{line}\n{lines([GOOD])}" for line in written))
    report = coppice.json("learn", "a", path, "--skip-bad")
    # Amid DSJSON events, the last passes for a checkpoint.
    assert (report["learned"], report["bad"]) == (len(FAULTS), len(FAULTS) - 1)


def test_options_mend_a_log_or_resume_it(coppice):
    text = json.dumps([{**GOOD, "id": i, "reward": None, "ranking": []} for i in range(3)])
    mend = ["learn", "a", *KEEP, "--default-reward", -1, "--first-is-baseline", "--ignore"]
    assert "--type country=ignore" in coppice.error(3, *mend, "country", text=text)
    coppice(*mend, "ranking", "--from-line", 3, text=text)
    [only] = kept(coppice, "a")
    assert (only["id"], only["reward"], only["baseline"]) == ("2", -1, "a")
    coppice("create", "b", "--task", "regression")
    assert "needs a choice learner" in coppice.error(1, "learn", "b", text=text)
