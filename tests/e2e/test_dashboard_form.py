"""The dashboard's form for predictions: nothing typed is dropped without a mark."""

import json

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from dashboard import MARKUP
from harness import rows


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


def field(name):
    return f"#trial label:has([title='{name}'])"


def predicted(page):
    page.run("document.querySelector('#trial .result').replaceChildren()")
    page.press("Predict")
    return float(page.until(lambda: page.text("#prediction")).replace(",", "").replace("−", "-"))


@pytest.mark.parametrize("algorithm", ["adaptive", "generate_and_test"])
def test_a_typed_value_is_read_or_marked(page, daemon, create, algorithm):
    learner = create("regression", algorithm=algorithm)
    learner.learn([{"x": {**row["x"], "open": i % 2 > 0, "when": f"2024-05-17T{i % 24:02}:00"},
                    "y": row["y"] + i % 2 + i % 24}
                   for i, row in enumerate(rows("regression", 200))])
    page.open(daemon)
    x = {"a": 0.5, "noise": -2, "open": True, "when": "2024-05-17T08:30", "colour": "red"}
    for name, text, shown in [("a", ".5", "0.5"), ("noise", "−2 ", "-2"), ("open", "True", "true"),
                              ("when", "2024-05-17 8:30", "2024-05-17 08:30"),
                              ("colour", "red ", "red")]:
        page.type(f"{field(name)} input", text)
        assert page.text(f"{field(name)} .mark") == f"Read as {shown}"
    assert predicted(page) == pytest.approx(learner.predict(x)["prediction"], rel=1e-5)
    for name, text, mark in [("colour", "Red", "Did you mean “red”"), ("a", "1,5", "Not a number"),
                             ("when", "soon", "as a time")]:
        page.type(f"{field(name)} input", text)
        assert mark in page.text(f"{field(name)} [aria-invalid=true] + .mark")
    page.press("JSON")
    page.type("form > textarea", '{"a": ".5", "colour": "mauve"}')
    page.press("Predict")
    page.shows("#trial .result", "colour: Never seen")
    assert "a: May not be read. Send 0.5" in page.text("#trial .result")


def test_unknown_words_are_marked_and_the_interval_is_chosen(page, daemon, create):
    learner = create("regression", algorithm="linear", inputs=[{"name": "note", "type": "text"}])
    learner.learn([{"x": {"note": ["big sale", "calm day"][i % 2]}, "y": i % 7} for i in range(60)])
    page.open(daemon)
    page.type("[data-kind=text] textarea", "zzzz")
    Select(page.find("#trial select")).select_by_visible_text("95% interval")
    page.press("Predict")
    page.shows(field("note"), "added nothing")
    low, high = learner.predict({"note": "zzzz"}, quantiles=[0.025, 0.975])["quantiles"]
    assert page.text("#interval") == f"95% interval: {low:.3g} to {high:.3g}"


def test_every_input_is_reached_and_what_was_typed_stays(page, daemon, create):
    learner = create("regression", algorithm="linear")
    learner.learn([{"x": {f"v{at}": (i * at) % 7 for at in range(1, 31)}, "y": i % 7}
                   for i in range(40)])
    page.open(daemon)
    page.shows("#trial", "Typical values stand for 6 other inputs")
    learner.learn([{"x": {"late": i}, "y": i} for i in range(5)])
    page.poll()
    page.type("#trial .finder", "LATE")
    page.type(f"{field('late')} input", "3")
    page.type("#trial .finder", "v")
    page.press("Show more inputs")
    assert len(page.texts("#trial label")) == 31
    page.press("Predict")
    page.shows("#trial .result summary", "and 23 smaller")
    page.find("#trial .result summary").send_keys(Keys.ENTER)
    assert len(page.texts("#trial .result .bars li")) == 31

    page.press("JSON")
    source = page.find("form > textarea")
    assert json.loads(source.get_property("value"))["late"] == 3
    page.type("form > textarea", '{"v1": 2}')
    page.press("Form")
    page.shows("#kept", "kept, but not used")
    page.press("JSON")
    assert source.get_property("value") == '{"v1": 2}'
    page.press("Copy the form here")
    assert '"late": 3' in source.get_property("value")
    page.press("Form")
    learner.patch(inputs=[{"name": "late", "type": "ignore"}])
    learner.update({"v1": 1}, 1)
    page.poll()
    page.shows(field("late"), "no longer reads")
