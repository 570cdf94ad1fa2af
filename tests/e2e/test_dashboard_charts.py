"""The dashboard's charts, and the range of steps that they share."""

import re

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from dashboard import MARKUP, trained
from harness import rows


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


def test_it_updates_by_itself_and_fetches_nothing_twice(page, daemon, create):
    learner = trained(create, "regression")
    page.open(daemon)
    page.type(".fields input", "1.25")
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


def test_the_charts_share_a_zoom(page, daemon, create):
    def shows(first, last):
        page.shows("#range", f"Showing steps {first} to {last}")

    trained(create, "regression", count=800, trace_every=10, features=8)
    page.open(daemon)
    page.type("#range [name=From]", "200")
    page.type("#range [name=To]", "6oo", Keys.ENTER)
    page.shows("#range", "Give a step")
    assert page.find("#range [aria-invalid=true]").get_attribute("name") == "To"
    page.type("#range [name=To]", "600", Keys.ENTER)
    shows(200, 600)
    for chart in ["#scores", "#experts", "#utility"]:
        assert re.search(r"Step\s210", page.read_plot(chart, Keys.END, Keys.HOME))
        assert re.search(r"Step\s600", page.read_plot(chart, Keys.END))
    for keys, first, last in [([Keys.ESCAPE, "+"], 300, 500), ([Keys.PAGE_UP], 200, 400),
                              ([Keys.END, "+"], 300, 400), ([Keys.ESCAPE, "-"], 250, 450)]:
        page.read_plot("#scores", *keys)
        shows(first, last)
    page.read_plot("#scores", "0")
    page.until(lambda: "Step 800" in page.read_plot("#scores", Keys.END))

    plot = page.find("#utility .plot")
    page.run("arguments[0].scrollIntoView()", plot)
    webdriver.ActionChains(page.driver, duration=0).drag_and_drop_by_offset(plot, 99, 0).perform()
    page.shows("#range", "Showing steps 3")
    assert not page.texts("dialog")
    page.type("#range [name=From]", "2001-01-01 8:30")
    page.type("#range [name=To]", "100", Keys.ENTER)
    shows(0, 100)


def test_a_long_life_is_shown_whole(page, daemon, create):
    trained(create, "regression", "generate_and_test", 4500,
            features=2, replacement_rate=0, trace_every=1, trace_keep=10000)
    page.open(daemon)
    page.find("#features td button").click()
    assert "Step 4,500" in page.read_plot("dialog", Keys.END)
    assert "Step 1\n" in page.read_plot("dialog", Keys.HOME)
