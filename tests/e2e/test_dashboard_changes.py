"""What the dashboard can change, and the dialogs that ask first."""

import contextlib
import sqlite3

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from dashboard import MARKUP, trained
from harness import FOR_GOOD, rows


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
    learner = create("regression", params={"keep_history": FOR_GOOD})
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


def test_a_dialog_names_its_learner_and_goes_with_it(page, daemon, create):
    first, second = (trained(create, "regression", "linear", 20, keep_history=FOR_GOOD)
                     for _ in range(2))
    for learner in first, second:
        kept = learner.post("/checkpoints")["id"]
        learner.request("PUT", "/challengers/rival", {"seed": 2})
        learner.learn(rows("regression", 10))
        learner.predict({"a": 1}, id="waits")
    page.open(daemon, first.name)
    for opener in [f"[data-key=Restore{kept}]", f"[data-key=Delete{kept}]", "#pending td button",
                   "[data-key=Promoterival]", "#features td button", "#manage > .row button"]:
        page.find(opener).send_keys(Keys.ENTER)
        page.shows("dialog .subject", f"Learner {first.name}")
        page.go(second.name)
        assert not page.texts("dialog")
        page.go(first.name)

    # This dialog would open only once its count has come back.
    page.run("performance.clearResourceTimings()")
    page.hold("/forget")
    page.type("#forget [name='First step']", "1")
    page.type("#forget [name='Last step']", "8", Keys.ENTER)
    page.go(second.name)
    page.release()
    page.until(lambda: page.requests("/forget"))
    page.rounds(1)
    assert not page.texts("dialog")
    assert [first.get()["step"], second.get()["step"]] == [30, 30]


def test_a_dialog_spares_a_new_learner_of_the_same_name(page, daemon, create):
    learner = trained(create, "regression", "linear", 20)
    kept = learner.post("/checkpoints")["id"]
    page.open(daemon)
    page.find(f"[data-key=Restore{kept}]")
    page.press("Pause")
    page.find(f"[data-key=Restore{kept}]").send_keys(Keys.ENTER)
    learner.request("DELETE")
    learner.create({"task": "regression"})
    assert learner.post("/checkpoints")["id"] == kept
    learner.learn(rows("regression", 5))
    page.press("Restore", "dialog")
    page.shows("#checkpoints", "nothing was done")
    assert learner.get()["step"] == 5


def test_a_restore_clears_the_forms_answer(page, daemon, create):
    learner = trained(create, "regression", "linear", 20)
    kept = learner.post("/checkpoints")["id"]
    page.open(daemon)
    page.press("Predict")
    page.find("#prediction")
    page.find(f"[data-key=Restore{kept}]").click()
    page.press("Restore", "dialog")
    page.shows("#trial .result", "ask again")
    assert not page.texts("#prediction")


def test_a_learner_is_challenged_frozen_and_downloaded(page, daemon, create, tmp_path):
    learner = trained(create, "regression", "linear", 20)
    page.save_in(tmp_path)
    page.open(daemon)
    page.shows("#manage select", "rules")
    Select(page.find("#manage select")).select_by_value("rules")
    page.type("#manage input", "plain", Keys.ENTER)
    page.shows("#challengers", "plain")
    assert learner.get("/challengers/plain")["algorithm"] == "rules"
    page.press("Freeze")
    page.press("Freeze", "dialog")
    page.shows(".facts", "frozen")
    page.press("Download a snapshot")
    file = tmp_path / f"{learner.name}.snapshot"
    page.until(lambda: file.exists() and file.read_bytes() == learner.snapshot())
    page.press("Unfreeze")
    page.until(lambda: not learner.get()["frozen"])
