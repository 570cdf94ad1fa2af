"""The README's commands do what it says, and the manual's links lead somewhere."""

import json
import os
import re
import signal
import subprocess
import time

from harness import BUILD, ROOT, Client


def code_block(page, holding):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    return next(block for block in blocks if holding in block)


def json_values(text):
    decoder, values = json.JSONDecoder(), []
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


def test_walk_through(daemon):
    script = code_block("README.md", "curl").replace("http://127.0.0.1:8470", daemon.url)
    replies = json_values(subprocess.check_output(["bash", "-e", "-c", script], text=True))
    assert not [reply for reply in replies if "code" in reply]
    explained, held, late, metrics, inputs = replies[-5:]
    assert explained["prediction"] == "busy"
    assert {"temp", "city"} <= set(explained["explanation"]["inputs"])
    assert late["probabilities"] == held["probabilities"]
    assert metrics["step"] == 41
    assert metrics["all"]["accuracy"] > metrics["baselines"]["prior"]["all"]["accuracy"]
    assert inputs["inputs"][0]["name"] in ("temp", "city")


def test_the_documented_query_shows_traces_under_a_live_daemon(daemon):
    daemon.call("PUT", "/v1/learners/shop", {"task": "regression"})
    daemon.batch("/v1/learners/shop/update", [{"x": [i % 7], "y": i % 7} for i in range(200)])
    rows = subprocess.check_output(["bash", "-e", "-c", code_block("docs/storage.md", "sqlite3")],
                                   cwd=daemon.folder, text=True).split()
    best = daemon.call("GET", "/v1/learners/shop/features")["features"][0]
    assert [float(cell) for cell in rows[0].split("|")] == [200, best["id"], best["utility"]]


def test_run_with_demo_feeds_learners_and_stops_cleanly(tmp_path):
    with subprocess.Popen([ROOT / "scripts" / "run", "--demo", "--listen", "127.0.0.1:0"],
                          cwd=tmp_path, env={**os.environ, "COPPICE_BUILD": str(BUILD)}, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        try:
            line = next(line for line in run.stderr if "dashboard is at" in line)
            client = Client(int(re.search(r":(\d+)/", line)[1]))
            for _ in range(600):
                if any(each["step"] for each in client.call("GET", "/v1/learners")["learners"]):
                    break
                time.sleep(0.1)
            else:
                raise AssertionError("the demo taught nothing")
        finally:
            run.send_signal(signal.SIGTERM)
        assert "stopped" in run.stderr.read()
    assert run.returncode == 0
    assert (tmp_path / "coppice.db").exists()


def test_links():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
