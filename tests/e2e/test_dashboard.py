"""The dashboard's panels, in headless Chromium against a real daemon."""

import pytest
from selenium.webdriver import Keys

import visits
from dashboard import MARKUP, trained
from harness import rows


def title_of(feature):
    if "reads" in feature:
        return " × ".join(f"{part['input']} ({part['as']})" for part in feature["reads"]) or "Bias"
    return feature.get("rule", f"Feature {feature['id']}")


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


def test_a_stray_value_is_counted_and_a_lead_on_the_loss_is_told(page, daemon, create):
    learner = create("classification", algorithm="linear", classes=["no", "yes"])
    notes = [("all is well", "no")] * 9 + [("look at this", label) for label in ["no", "no", "yes"]]
    learner.learn([{"x": {"note": note}, "y": label} for note, label in [(7, "no"), *notes * 50]])
    page.open(daemon)
    page.shows("#inputs small", "2 levels, text, 1 number")
    page.shows(".tiles", "commonest class · beaten only on log loss")


def test_sorted_labels_are_pointed_out(page, daemon, create):
    learner = create("classification", algorithm="linear", clock="event",
                     params={"pending_ttl": 400, "default_y": 0})
    for start in range(0, 1200, 200):
        ids = range(start, start + 200)
        learner.post("/predict", [{"id": i, "x": {"a": 1}, "time": i} for i in ids])
        learner.post("/update", [{"id": i, "y": 1, "time": ids[-1]} for i in ids[::10]])
    page.open(daemon)
    page.shows("#pending", "Labels are coming sorted")
