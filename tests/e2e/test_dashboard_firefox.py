"""One pass through the dashboard in Firefox, behind a proxy's prefix and by keys."""

import pytest
from selenium.webdriver import Keys

from chromium import Page
from dashboard import MARKUP, OUT_OF_SIGHT, behind_prefix, trained
from firefox import start_firefox
from harness import rows


def test_the_main_paths_work_in_firefox(daemon, create, tmp_path):
    learner = trained(create, "regression", trace_every=10)
    other = trained(create, "classification", "rules")
    kept = learner.post("/checkpoints", {"label": MARKUP})["id"]
    learner.learn(rows("regression", 100))
    with start_firefox(tmp_path) as driver, behind_prefix(daemon) as url:
        page = Page(driver)
        driver.get(url)
        page.shows("#checkpoints", MARKUP)
        assert page.run("const c = document.querySelector('canvas'); return c.getContext('2d')"
                        ".getImageData(0, 0, c.width, c.height).data.some((part) => part > 0)")
        for at, text in enumerate([".5", "red", "+1"], 1):
            page.type(f"#trial label:nth-child({at}) input", text)
        page.press("Predict")
        assert float(page.until(lambda: page.text("#prediction"))) == pytest.approx(
            learner.predict({"a": 0.5, "colour": "red", "noise": 1})["prediction"], rel=1e-5)
        assert "Step 500" in page.read_plot("#scores", Keys.END)
        page.read_plot("#scores", "+")
        page.shows("#range", "Showing steps 250 to 500")

        page.find(f"[data-key=Restore{kept}]").send_keys(Keys.ENTER)
        page.shows("dialog", f"Learner {learner.name}")
        page.go(other.name)
        assert not page.texts("dialog") and page.texts("#features .rule")
        page.go(learner.name)
        page.find(f"[data-key=Restore{kept}]").send_keys(Keys.ENTER)
        page.press("Restore", "dialog")
        page.shows("#checkpoints", "Restored to step 400")

        driver.command("SetWindowRect", width=390, height=800)
        page.until(lambda: page.run("return innerWidth") <= 500)
        assert page.run(OUT_OF_SIGHT) == []
        assert page.text("#status") == "Live"
