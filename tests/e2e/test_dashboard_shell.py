"""Around the dashboard's panels: the list, tokens, outages, keys, phones and proxies."""

import json
import signal

from selenium.webdriver import Keys

import on_postgres
from dashboard import MARKUP, OUT_OF_SIGHT, behind_prefix, trained
from harness import ROOT, Learner, rows, sql


def test_every_file_is_served(daemon):
    for path in (ROOT / "daemon" / "web").iterdir():
        if path.name != "meson.build":
            assert daemon.request("GET", f"/web/{path.name}").body == path.read_bytes()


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
    page.shows("#checkpoints", "needs the full token")
    assert page.texts("#checkpoints form button:disabled") == ["Take one"]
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


def test_what_a_token_cannot_do_is_disabled(page, start_daemon, tmp_path):
    flags = []
    for role, flag in [("full", "--token-file"), ("learn", "--learn-token-file"),
                       ("read", "--read-token-file")]:
        (tmp_path / role).write_text(f"{role}-secret")
        flags += [flag, tmp_path / role]
    daemon = start_daemon(*flags)
    for method, route, body in [("PUT", "", {"task": "regression"}), ("POST", "/checkpoints", {}),
                                ("PUT", "/challengers/rival", {"seed": 1}),
                                ("POST", "/predict", {"id": 1, "x": {"a": 1}})]:
        daemon.call(method, f"/v1/learners/one{route}", body,
                    {"Authorization": "Bearer full-secret"})
    cards = ["challengers", "pending", "checkpoints", "forget", "manage"]
    page.open(daemon)
    for role, allowed in [("read", []), ("learn", ["pending"]), ("full", cards)]:
        page.type("#token", f"{role}-secret", Keys.ENTER)
        page.find("#pending button")
        for card in cards:
            assert bool(page.texts(f"#{card} button:enabled")) == (card in allowed), (role, card)
            assert ("full token" in page.text(f"#{card} .refusal")) != (card in allowed)
        assert page.texts("#trial .primary:enabled")
        assert bool(page.texts("#backup:enabled")) == (role == "full")
        page.press("Forget token")


def test_a_backup_is_downloaded(page, daemon, create, tmp_path):
    learner = trained(create, "regression", "linear", 20)
    page.save_in(tmp_path)
    page.open(daemon)
    page.press("Backup")
    if on_postgres.WANTED:
        page.shows("#backup-outcome .error", "The daemon says")
        return
    page.shows("#backup-outcome", "Downloaded")
    [file] = page.until(lambda: [one for one in tmp_path.glob("*.db") if one.stat().st_size])
    assert sql(file, "PRAGMA integrity_check") == [("ok",)]
    assert sql(file, "SELECT name FROM learners") == [(learner.name,)]


def test_another_learner_opens_while_calls_are_still_out(page, daemon, create):
    first, second = (trained(create, "regression", "linear", count) for count in (20, 30))
    page.open(daemon, first.name)
    page.find(".tile")
    page.hold(f"learners/{first.name}/")
    # Or the page would give the calls up in the end, and so pass however long it had waited.
    page.run("AbortSignal.timeout = () => new AbortController().signal")
    first.learn(rows("regression", 1))
    page.poll()
    page.until(lambda: page.run("return held"))
    page.go(second.name)
    assert page.text("#status") == "Live" and not page.text("#notice")


def test_many_learners_are_paged_and_worked_by_keys_alone(page, daemon):
    for number in range(205):
        Learner(daemon, f"shop-{number:03}").create({"task": "regression", "algorithm": "linear"})
    page.open(daemon)
    page.find(".tile")
    assert page.tab_to("main *") <= 10
    page.driver.refresh()
    page.find(".tile")
    page.tab_to("#pages button:last-child")
    for first in ["shop-100", "shop-200"]:
        page.keys(Keys.ENTER)
        page.until(lambda: page.texts("#learners .name")[0] == first)
    assert len(page.texts("#learners a")) == 5
    page.press("Previous")
    page.shows("#learners", "shop-100")
    page.find("#filter").send_keys(Keys.TAB)
    page.keys(Keys.END, Keys.UP, Keys.ENTER)
    page.shows("h1", "shop-198")
    assert page.focus_is("main")

    page.find(".tile")
    page.tab_to("#checkpoints input")
    page.keys("mine", Keys.ENTER)
    page.shows("#checkpoints table", "mine")
    page.tab_to("[data-key^=Delete]")
    page.keys(Keys.ENTER)
    page.tab_to("dialog .primary")
    page.keys(Keys.ENTER)
    page.until(lambda: "mine" not in page.text("#checkpoints table"))
    assert page.focus_is("#checkpoints")


def test_every_action_is_in_sight_on_a_phone(page, daemon, create):
    learner = trained(create, "regression", "linear", 20)
    learner.post("/checkpoints", {"label": "before the sale"})
    learner.request("PUT", "/challengers/rival", {"seed": 2})
    learner.predict({"a": 1}, id="order-17")
    with page.phone():
        page.open(daemon)
        page.find("#pending button")
        assert page.run(OUT_OF_SIGHT) == []


def test_it_works_behind_a_prefix(page, daemon, create):
    learner = trained(create, "regression", "linear", 20)
    with behind_prefix(daemon) as url:
        page.driver.get(url)
        page.press("Predict")
        page.find("#prediction")
        page.press("Take one")
        page.shows("#checkpoints", "Took checkpoint")
        assert page.driver.current_url == f"{url}#/{learner.name}"
        assert all(name.startswith(url) for name in page.requests())
