"""The dashboard, in headless Chromium against a real daemon."""

import contextlib
import json
import signal
import sqlite3

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import visits
from chromium import Page, start_chromium
from harness import ROOT, Learner, rows

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


@pytest.fixture(scope="module")
def browser():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """A test fails too if the page throws, or breaks its content security policy."""
    yield Page(browser)
    browser.get("about:blank")
    assert [line for line in browser.get_log("browser")
            if line["level"] == "SEVERE" and line["source"] != "network"] == []


def play(learner, episodes):
    for episode in range(episodes):
        action = learner.act(episode="e", x={"side": episode % 2})["action"]
        learner.act(episode="e", reward=int(action == "left"), terminated=True)


def trained(create, task, algorithm="adaptive", count=400, **params):
    if task == "control":
        learner = create(task, algorithm=algorithm, actions=["left", "right"],
                         params={"trace_every": 10})
        play(learner, 30)
    else:
        learner = create(task, algorithm=algorithm, params=params)
        learner.learn(rows(task, count))
    return learner


def title_of(feature):
    if "reads" in feature:
        return " × ".join(f"{part['input']} ({part['as']})" for part in feature["reads"]) or "Bias"
    return feature.get("rule", f"Feature {feature['id']}")


def test_every_file_is_served(daemon):
    for path in (ROOT / "daemon" / "web").iterdir():
        if path.name != "meson.build":
            assert daemon.request("GET", f"/web/{path.name}").body == path.read_bytes()


def test_every_algorithm_and_task_shows_what_the_api_says(page, daemon, create):
    learners = [(task, trained(create, task, algorithm["name"]))
                for algorithm in daemon.call("GET", "/v1/algorithms")["algorithms"]
                for task in algorithm["tasks"] if task != "choice"]
    assert len(learners) >= 9
    for task, learner in learners:
        page.open(daemon, learner.name)
        page.until(lambda: page.text("h1") == learner.name and page.texts(".tile"))
        recent = learner.get("/metrics")["recent"]
        figure = float(page.texts(".tile .big")[0].rstrip("%"))
        key = {"classification": "accuracy", "regression": "mae", "control": "mean_return"}[task]
        assert figure == pytest.approx(recent[key] * (100 if key == "accuracy" else 1), rel=0.01)
        assert len(page.texts("#scores .line")) == (1 if task == "control" else 3)
        assert page.texts("#inputs .name") == [i["name"] for i in learner.get("/inputs")["inputs"]]
        features = learner.get("/features")["features"][:8]
        assert page.texts("#features td button") == list(map(title_of, features))
        experts = [one for one in learner.get("/experts")["experts"] if one["awake"]]
        assert page.texts("#experts .legend .key") == [
            f"{one['name']} {one['share']:.1%}" for one in experts]
        assert len(page.texts("#experts .line")) == len(experts)
        assert page.run("const c = document.querySelector('canvas'); return c.getContext('2d')"
                        ".getImageData(0, 0, c.width, c.height).data.some(Boolean)")
        page.press("Predict")
        page.shows("#trial .result", "from a base of")
    assert all(name.startswith(daemon.url + "/") for name in page.requests())


def test_a_choice_learner_shows_its_policies_and_ranks_an_offer(page, daemon, create):
    learner = create("choice", seed=1, params={"trace_every": 20})
    learner.request("PUT", "/challengers/rival", {"seed": 2})
    learner.learn(visits.log(200, baseline="a2"))
    offer = {"x": {MARKUP: MARKUP}, "candidates": [MARKUP]}
    learner.learn([{**offer, "choice": MARKUP, "probability": 1, "reward": 1}] * 2)
    learner.post("/choose", offer)
    page.open(daemon, learner.name)
    page.shows("#scores", "95% interval")
    metrics = learner.get("/metrics")
    tip = page.read_plot("#scores", Keys.END)
    for name, estimate in metrics["policies"].items():
        assert f"{estimate['low']:.3g} to {estimate['high']:.3g}" in page.text("#scores table")
        assert f"{name.title()}\n{estimate['value']:.3g}" in tip
    assert len(page.texts("#scores .line")) == 4 and len(page.texts("#scores .band")) == 3
    assert page.texts("#candidates td .text") == [one["id"] for one in metrics["candidates"]]
    assert "country × topic" in page.text("#pairs") and MARKUP in page.text("#pending")
    rival = learner.get("/challengers/rival")
    assert f"Reward\n{rival['value']:.3g}" in page.text("#challengers")

    page.press("Add a candidate")
    page.type(".candidate input", MARKUP)
    page.press("Rank")
    page.shows("#trial .result", "Strongest pairs")
    assert sorted(page.texts("#trial td .text")) == [MARKUP, "new-2", "new-3"]
    page.press("JSON")
    page.type("#trial textarea", '{"candidates": ["only"]}')
    page.press("Rank")
    page.shows("#prediction", "only")
    assert not page.texts("main img") and learner.get("/metrics") == metrics


def test_a_threshold_follows_the_pointer_and_the_keys(page, daemon, create):
    learner = trained(create, "classification", "linear")
    page.open(daemon, learner.name)
    page.shows("#thresholds", "Average precision")
    Select(page.find("#thresholds select")).select_by_value("middle")
    table = learner.get("/metrics/thresholds?class=middle")
    page.shows("#thresholds", f"{table['positives']} of the last 399")
    page.find("#trade-off input").send_keys(Keys.HOME, Keys.RIGHT)
    page.shows("#trade-off p", f"flags {table['thresholds'][1]['flagged']} of 399")
    drag = webdriver.ActionChains(page.driver, duration=0)
    drag.drag_and_drop_by_offset(page.find("#trade-off .plot"), -60, -80).perform()
    assert 10 < float(page.texts("#trade-off b")[2].rstrip("%")) < 50
    first = learner.get("/metrics/calibration?class=middle")["bins"][0]
    assert f"{first['count']} examples" in page.read_plot("#calibration", Keys.LEFT, Keys.HOME)


def test_events_are_listed_as_text_and_marked_on_the_curve(page, daemon, create):
    learner = trained(create, "regression", "linear", count=300)
    learner.patch(inputs=[{"name": MARKUP}])
    learner.post("/predict", [{"x": {"a": 0.1 * (at % 9), "noise": at % 4}} for at in range(1300)])
    page.open(daemon, learner.name)
    page.shows("#events", 'Input drift input "colour" went missing')
    assert MARKUP in page.text("#events") and page.texts("#scores .flag.change")
    assert "Input drift: colour" in page.read_plot("#scores", Keys.END)


def test_empty_states_lead_on(page, daemon, create):
    page.open(daemon)
    page.shows("#welcome", f"coppice demo --url {daemon.url}")
    learner = create("classification")
    page.poll()
    page.shows("#scores", "begins with the first scored example")
    page.press("Predict")
    page.shows("#trial", "nothing to go on")
    assert not {"NaN", "null", "undefined"} & set(page.text("body").split())
    learner.learn(rows("classification", 5))
    page.poll()
    page.shows("#classes", "middle")
    assert "Step 5" in page.read_plot("#scores", Keys.END)
    learner.request("DELETE")
    page.poll()
    page.shows("#learner .error", learner.name)
    assert not page.texts(".tile")
    page.find("#learner a").click()
    page.shows("#welcome", "No learners yet")


def test_it_updates_by_itself_and_fetches_nothing_twice(page, daemon, create):
    learner = trained(create, "regression")
    page.open(daemon)
    page.type("#trial input", "1.25")
    learner.learn(rows("regression", 300, seed=1))
    page.shows(".tiles", "700")
    assert page.run("return document.activeElement.value") == "1.25"
    last = learner.get("/metrics/history")["points"][-1]
    tip = page.read_plot("#scores", Keys.END).splitlines()
    assert tip[0] == "Step 700"
    assert [float(tip[2]), float(tip[4])] == pytest.approx(
        [last["mae"], last["baselines"]["prior"]["mae"]], rel=0.01)
    assert len(page.requests("/traces")) == len(set(page.requests("/traces"))) == 7
    asked = len(page.requests("/features"))
    page.rounds(4)
    assert len(page.requests("/features")) <= asked + 1
    page.press("Pause")
    assert page.run("const real = fetch; let calls = 0;"
                    "window.fetch = (...all) => { calls++; return real(...all); };"
                    "document.dispatchEvent(new Event('visibilitychange')); return calls") == 0


def test_a_long_history_costs_a_bounded_number_of_traces(page, daemon, create):
    learner = trained(create, "regression", "generate_and_test", 4500,
                      features=4, trace_every=1, trace_keep=10000)
    page.open(daemon)
    assert "Step 4,500" in page.read_plot("#scores", Keys.END)
    assert 80 <= len(page.requests("/traces")) <= 160
    first = [point for point in learner.get("/metrics/history?to=32")["points"] if point["count"]]
    tip = page.read_plot("#scores", Keys.HOME).splitlines()
    assert float(tip[2]) == pytest.approx(sum(p["mae"] for p in first) / len(first), rel=0.15)
    page.press("Recent")
    page.until(lambda: "Step 4,401" in page.read_plot("#scores", Keys.HOME))


def test_a_network_that_wakes_late_replaces_nothing(page, daemon, create):
    learner = trained(create, "regression", features=8, replacement_rate=0)
    first, *_, last = (len(sample["features"]) for sample in learner.get("/traces")["samples"])
    assert first < last
    page.open(daemon)
    page.shows("#utility", "· 0 changes seen")


def test_replacements_are_marked_and_a_cell_opens_its_feature(page, daemon, create):
    learner = trained(create, "regression", "generate_and_test", 1000,
                      features=16, replacement_rate=0.005)
    samples = [{feature["slot"]: feature["id"] for feature in sample["features"]}
               for sample in learner.get("/traces")["samples"]]
    changes = sum(old[slot] != new[slot] for old, new in zip(samples, samples[1:]) for slot in new)
    assert changes > 1
    page.open(daemon)
    page.shows("#utility", f"{changes} changes seen")
    assert page.run("const c = document.querySelector('canvas'), g = c.getContext('2d');"
                    "const d = g.getImageData(0, 0, c.width, c.height).data;"
                    "return d.some((red, at) => at % 4 === 0 && red > d[at + 1] + 60)")
    title = f"Feature {samples[-1][1]}"
    assert page.read_plot("#utility", Keys.END, Keys.DOWN).splitlines()[0] == title
    page.read_plot("#utility", Keys.ENTER)
    page.shows("dialog", "Weights from inputs")
    assert page.text("dialog h2") == title


def test_it_shows_layers_and_a_timeline_of_births_and_deaths(page, daemon, create):
    learner = trained(create, "regression", "generate_and_test", 200,
                      layers=3, features=8, replacement_rate=1 / 64, maturity=5)
    kept = learner.post("/checkpoints")["id"]
    page.open(daemon)
    page.shows("#lives", "75 births · 75 deaths")
    learner.learn(rows("regression", 100, seed=1))
    page.shows("#lives", "111 births · 111 deaths")
    names = ["main 1", "main 2", "main 3"]
    assert page.texts("#lives .key") == names
    assert set(names) <= set(page.texts("#utility text"))
    last = learner.get("/replacements")["replacements"][-1]
    assert page.read_plot("#lives", Keys.END).splitlines()[0] == f"Feature {last['removed']}"

    learner.post(f"/checkpoints/{kept}/restore")
    page.shows("#lives", "75 births · 75 deaths")
    assert [row.split("\t")[:4] for row in page.texts("#layers tbody tr")] == [
        [name, "8", "25", f"{one['dead']:.1%}"]
        for name, one in zip(names, learner.get("/layers")["layers"])]
    page.read_plot("#lives", Keys.END, Keys.ENTER)
    page.shows("dialog", "It has been replaced")


def test_the_form_predicts_as_the_api_does(page, daemon, create):
    learner = create("regression")
    learner.learn([{"x": [row["x"]["a"], row["x"]["colour"]], "y": {"up": row["y"], "down": 1}}
                   for row in rows("regression", 300)])
    before = learner.snapshot()
    page.open(daemon)
    page.type("#trial label:nth-child(2) input", "red")
    page.type("#trial label:nth-child(1) input", "1.5", Keys.ENTER)
    page.shows("#prediction", "up")
    shown = dict(line.split() for line in page.text("#prediction").splitlines())
    reply = learner.predict([1.5, "red"], quantiles=[0.1, 0.9])
    assert float(shown["up"]) == pytest.approx(reply["prediction"]["up"], rel=1e-5)
    low, high = (quantile["up"] for quantile in reply["quantiles"])
    assert f"up 80% interval: {low:.3g} to {high:.3g}" in page.text("#interval")
    assert "Warning" not in page.text("#trial .result")
    recent = learner.get("/metrics")["recent"]
    assert page.texts(".tile .big")[3:5] == [f"{recent[name]:.1%}"
                                             for name in ["total_ratio", "coverage"]]
    page.press("JSON")
    for text, answer in [('{"typo": 1}', "ignored: typo"), ("{", "Not JSON"),
                         ("[1, 2, 3]", "x has 3 items"), ('{}, "id": "held"', "Not JSON"),
                         ('["x", "red"]', "not a number")]:
        page.type("form > textarea", text)
        page.press("Predict")
        page.shows("#trial .result", answer)
    assert learner.snapshot() == before


def test_the_form_starts_with_values_that_the_inputs_take(page, daemon, create):
    create("regression").learn([
        {"x": {"x1": 4e-9 + i % 3 * 1e-9, "x2": i % 4 > 0, "x3": "rare" if i < 2 else "usual",
               "x10": 7.25}, "y": i} for i in range(12)])
    page.open(daemon)
    page.find(".fields input")
    assert page.run("return [...document.querySelectorAll('.fields input')].map((n) => n.value)") \
        == ["5e-9", "1", "usual", "7.25"]


def test_a_rule_shows_the_lead_of_the_class_it_favours(page, daemon, create):
    learner = create("classification", algorithm="rules")
    learner.learn([{"x": row["x"], "y": row["y"] == "low"} for row in rows("classification", 400)])
    weights = [rule["weight"] for rule in learner.get("/features")["features"][:8]]
    page.open(daemon)
    page.find("#features .label")
    shown = [text.split("+") for text in page.texts("#features td:nth-child(2)")]
    assert [name.strip() for name, _ in shown] == [max(w, key=w.get) for w in weights]
    assert [float(lead) for _, lead in shown] == pytest.approx(
        [abs(w["true"] - w["false"]) for w in weights], rel=0.01)


def test_names_and_labels_stay_text(page, daemon, create):
    learner = create("classification", algorithm="rules")
    learner.learn([{"x": {MARKUP: MARKUP + str(i % 2), "__proto__": i % 3},
                    "y": MARKUP + str(i % 2)} for i in range(600)])
    learner.post("/checkpoints", {"label": MARKUP})
    with page.slow_network():
        page.open(daemon)
        page.press("Predict")
    for card in ["#prediction", "#inputs", "#classes", "#features", "#checkpoints", ".fields"]:
        page.shows(card, MARKUP)
    assert "__proto__" in page.text("#trial .result")
    page.find("#features td button").click()
    page.shows("dialog", MARKUP)
    assert page.run("return document.querySelectorAll('main img, dialog img, .text b').length") == 0


def test_words_and_tags_are_typed_explained_and_listed_as_text(page, daemon, create):
    learner = create("classification", algorithm="linear", inputs=[{"name": "..", "type": "text"}])
    learner.learn([{"x": {"..": f"{word} for you", "flags": [tag, "new"], "mixed": [1, "a"]},
                    "y": tag} for word, tag in [("приз", MARKUP), ("lunch", "ham")] * 20])
    page.open(daemon)
    page.type("[data-kind=text] textarea", "a приз")
    page.type("[data-kind=tags] input", "new, " + MARKUP, Keys.ENTER)
    assert page.texts(".fields .name") == ["..", "flags", "mixed.0", "mixed.1"]
    for term in ["приз (..)", f"{MARKUP} (flags)"]:
        page.shows(".terms", term)
    assert {"text", "tags"} < set(page.texts("#inputs small"))
    for name, term in [("..", "приз"), ("flags", MARKUP)]:
        page.press(name, "#inputs")
        page.shows("#terms td:first-child", term)
    assert set(page.texts("#terms .label")) == {MARKUP, "ham"}
    Select(page.find("#terms select + select")).select_by_value("ham")
    page.until(lambda: set(page.texts("#terms .label")) == {"ham"})
    assert not page.run("return document.querySelector('main img')")
    learner.learn([{"x": {"flags": ["later"], "mixed": ["a", "b"]}, "y": "ham"}] * 5)
    page.until(lambda: page.poll() or "later" in page.texts("#terms td:first-child"))


def test_a_stray_value_is_counted_and_a_lead_on_the_loss_is_told(page, daemon, create):
    learner = create("classification", algorithm="linear", classes=["no", "yes"])
    notes = [("all is well", "no")] * 9 + [("look at this", label) for label in ["no", "no", "yes"]]
    learner.learn([{"x": {"note": note}, "y": label} for note, label in [(7, "no"), *notes * 50]])
    page.open(daemon)
    page.shows("#inputs small", "2 levels, text, 1 number")
    page.shows(".tiles", "commonest class · beaten only on log loss")


def test_checkpoints_are_taken_restored_and_deleted(page, daemon, create):
    learner = trained(create, "regression")
    page.open(daemon)
    page.type("#checkpoints input", "good", Keys.ENTER)
    page.shows("#checkpoints table", "good")
    learner.learn(rows("regression", 200))
    page.poll()
    page.shows(".tiles", "600")
    [taken] = [c["id"] for c in learner.get("/checkpoints")["checkpoints"] if c["label"] == "good"]
    for answer in ["Cancel", "Restore"]:
        assert learner.get()["step"] == 600
        page.find(f"[data-key=Restore{taken}]").click()
        page.press(answer, "dialog")
        page.until(lambda: not page.run("return document.querySelector('dialog')"))
    page.shows("#checkpoints table", "Before a restore")
    assert learner.get()["step"] == 400
    assert "Step 400" in page.read_plot("#scores", Keys.END)
    page.find(f"[data-key=Delete{taken}]").click()
    page.press("Delete", "dialog")
    page.until(lambda: "good" not in page.text("#checkpoints table"))


def test_steps_and_values_are_forgotten_once_confirmed(page, daemon, create):
    learner = create("regression", params={"keep_history": 3600})
    learner.learn([{"x": {"user": f"<b>{i % 4}"}, "y": i} for i in range(40)])
    page.open(daemon)
    page.shows("#forget", "back to step 1.")
    page.type("#forget [name='First step']", "1")
    page.type("#forget [name='Last step']", "8", Keys.ENTER)
    page.shows("dialog", "8 examples, exactly")
    assert learner.get()["step"] == 40
    page.press("Forget", "dialog")
    page.shows("#forget", "leaves step 32")
    page.type("#forget [name=Input]", "user")
    page.type("#forget [name=Value]", "<b>1", Keys.ENTER)
    page.shows("dialog", "cannot be undone")
    page.press("Forget", "dialog")
    page.shows("#forget", "leaves step 24")
    assert learner.get()["step"] == 24


def test_waiting_ids_are_listed_as_text_and_dropped(page, daemon, create):
    learner = create("classification", clock="event", params={"label_delay": 60})
    learner.update({"a": 1}, "yes", time=0)
    learner.post("/predict", [{"id": id, "x": {"a": 1}, "time": 5} for id in ["<b>/1", "two"]])
    learner.post("/update", {"id": "two", "y": "<i>", "time": 6})
    page.open(daemon)
    page.shows("#pending", "2 ids, oldest first · 1 label held")
    assert "<b>/1" in page.text("#pending table") and "<i>" in page.text("#pending table")
    page.press("Predict", "#trial")
    page.shows("#trial .result", "yes")
    page.press("Drop", "#pending")
    page.press("Drop", "dialog")
    page.shows("#pending", "1 id,")
    assert [each["id"] for each in learner.get("/pending")["pending"]] == ["two"]


def test_challengers_stand_side_by_side_and_one_is_promoted(page, daemon, create):
    learner = create("regression", algorithm="linear", inputs=[{"name": "a", "type": "ignore"}])
    for name, body in [("sighted", {"inputs": [{"name": "a", "type": "number"}]}),
                       ("strict", {"inputs": [{"name": "colour", "type": "number"},
                                              {"name": MARKUP, "type": "text"}]})]:
        daemon.call("PUT", f"{learner.path}/challengers/{name}", body)
    learner.learn(rows("regression", 600))
    page.open(daemon)
    page.shows("#challengers li:first-child", "better")
    for words in ["a as number", MARKUP, "it has lately skipped"]:
        assert words in page.text("#challengers")
    assert page.run("return [...document.querySelectorAll('#challengers, #challengers *')]"
                    ".every((n) => n.scrollWidth <= n.clientWidth + 1 || !n.clientWidth)")
    page.find("[data-key=Promotesighted]").click()
    page.press("Promote", "dialog")
    page.shows("#challengers ul", "previous")
    assert {"name": "a", "type": "number"} in learner.get()["inputs"]
    page.find("[data-key=Deletestrict]").click()
    page.press("Delete", "dialog")
    page.until(lambda: "strict" not in page.text("#challengers ul"))


def test_sorted_labels_are_pointed_out(page, daemon, create):
    learner = create("classification", algorithm="linear", clock="event",
                     params={"pending_ttl": 400, "default_y": 0})
    for start in range(0, 1200, 200):
        ids = range(start, start + 200)
        learner.post("/predict", [{"id": i, "x": {"a": 1}, "time": i} for i in ids])
        learner.post("/update", [{"id": i, "y": 1, "time": ids[-1]} for i in ids[::10]])
    page.open(daemon)
    page.shows("#pending", "Labels are coming sorted")


def test_a_damaged_learner_can_be_restored(page, daemon, create):
    learner = trained(create, "regression")
    good = learner.post("/checkpoints")["id"]
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.db)) as db, db:
        db.execute("UPDATE checkpoints SET state = x'00' WHERE kind = 'auto'")
        db.execute("DELETE FROM journal")
    daemon.start()
    page.open(daemon)
    page.shows("#learner .error", "damaged")
    page.find(f"[data-key=Restore{good}]").click()
    page.press("Restore", "dialog")
    page.shows(".tiles", "400")
    assert not page.texts("#learner .error")


def test_it_asks_for_a_token(page, start_daemon, tmp_path):
    for name in ["full", "read"]:
        (tmp_path / name).write_text(f"{name}-secret\n")
    daemon = start_daemon("--token-file", tmp_path / "full", "--read-token-file", tmp_path / "read")
    daemon.call("PUT", "/v1/learners/private", {"task": "regression"},
                {"Authorization": "Bearer full-secret"})
    page.open(daemon)
    page.type("#token", "wrong", Keys.ENTER)
    page.shows("#sign-in", "refused that token")
    page.type("#token", " read-secret ", Keys.ENTER)
    page.press("Take one")
    page.shows("#checkpoints", "needs the full token")
    assert "secret" not in json.dumps([page.requests(), page.driver.current_url])
    page.driver.refresh()
    page.shows("h1", "private")
    page.press("Forget token")
    page.shows("#sign-in", "needs a token")
    assert "private" not in page.text("body")


def test_it_outlives_the_daemon(page, daemon, create):
    learner = trained(create, "classification")
    page.open(daemon)
    page.shows(".tiles", "400")
    daemon.stop(signal.SIGKILL)
    page.poll()
    page.shows("#notice", "does not answer")
    assert "400" in page.text(".tiles")
    daemon.start()
    learner.learn(rows("classification", 23))
    page.poll()
    page.shows(".tiles", "423")
    assert not page.texts("#notice")


def test_nodes_are_listed_as_text_when_there_are_several(page, daemon):
    page.open(daemon)
    page.shows("#status", "Live")
    assert page.requests("v1/cluster") and not page.texts("#cluster")
    page.answer("v1/cluster", 200, {"nodes": [
        {"url": "http://one:8470", "alive": True, "slots": 1024, "learners": 1},
        {"url": MARKUP, "alive": False, "slots": 0, "learners": 0}]})
    page.poll()
    page.shows("#cluster summary", "1 of 2 nodes alive")
    listed = ["http://one:8470", "alive", "1,024 slots · 1 learner",
              MARKUP, "dead", "0 slots · 0 learners"]
    assert page.texts("#nodes li > *") == listed
    page.answer("v1/cluster", 503, {"code": "cut_off"})
    page.rounds(1)
    assert page.texts("#nodes li > *") == listed and page.text("#status") == "Live"


def test_a_takeover_is_waited_out_calmly(page, daemon, create):
    first, second = (trained(create, "regression", "linear", 20) for _ in range(2))
    page.open(daemon, first.name)
    tiles = page.until(lambda: page.texts(".tile .big"))
    page.answer("v1/learners/", 503, {"code": "owner_unreachable", "detail": "no owner"})
    first.learn(rows("regression", 5))
    page.poll()
    page.shows("#status", "Waiting")
    assert not page.text("#notice") and page.texts(".tile .big")[0] == tiles[0]

    # A learner that has not been drawn yet must not be taken for a damaged one.
    page.open(daemon, second.name)
    page.shows("h1", second.name)
    page.run("const now = performance.now.bind(performance); performance.now = () => now() + 1e4")
    page.rounds(1)
    page.shows("#notice", "no owner")
    assert page.text("#status") == "Waiting" and not page.text(".problem")
    page.answer("")
    page.poll()
    page.shows("#status", "Live")
    assert page.texts(".tile") and not page.text("#notice")


def test_a_learner_beyond_the_first_page_is_found(page, daemon):
    for number in range(105):
        Learner(daemon, f"shop-{number:03}").create({"task": "regression", "algorithm": "elf"})
    page.open(daemon)
    page.until(lambda: len(page.texts("#learners a")) == 100)
    page.type("#filter", "P-104")
    page.until(lambda: page.texts("#learners .name") == ["shop-104"])
    page.find("#learners a").send_keys(Keys.ENTER)
    page.shows("h1", "shop-104")


def test_dark_light_and_narrow(page, daemon):
    def brightness():
        colour = page.run("return getComputedStyle(document.documentElement).backgroundColor")
        return int(colour[4:].split(",")[0])

    learner = Learner(daemon, "n" * 128).create({"task": "classification", "algorithm": "rules"})
    learner.learn([{"x": {"w" * 100: i % 2}, "y": "y" * 100 + str(i % 2)} for i in range(400)])
    emulate = page.driver.execute_cdp_cmd
    emulate("Emulation.setDeviceMetricsOverride",
            {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False})
    try:
        page.open(daemon)
        page.press("Predict")
        page.find("#prediction")
        assert page.run("return document.documentElement.scrollWidth") <= 340
        assert brightness() > 200
        emulate("Emulation.setEmulatedMedia",
                {"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
        page.until(lambda: brightness() < 50)
        page.press("Theme: auto")
        page.driver.refresh()
        page.shows("#theme", "light")
        assert brightness() > 200
    finally:
        emulate("Emulation.clearDeviceMetricsOverride", {})
        emulate("Emulation.setEmulatedMedia", {"features": []})
