"""/metrics: what Prometheus accepts, what it counts, and how many series it can have."""

import subprocess

from harness import Learner, rows

UPDATE = 'method="POST",route="/v1/learners/{name}/update"'
DURATION = "coppice_http_request_duration_seconds"


def scrape(daemon):
    reply = daemon.request("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    checked = subprocess.run(["promtool", "check", "metrics"], input=reply.body,
                             capture_output=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")
    lines = [line.rsplit(" ", 1) for line in reply.body.decode().splitlines() if line[0] != "#"]
    series = {name: float(value) for name, value in lines}
    assert len(series) == len(lines)
    return series


def test_a_new_daemon_passes_promtool(daemon):
    assert scrape(daemon)["coppice_learners"] == 0


def test_it_counts_what_happened(daemon, create):
    learner = create("regression")
    for example in rows("regression", 5):
        learner.learn(example)
    learner.learn(rows("regression", 20))
    assert learner.request("POST", "/update", b"{").status == 400
    series = scrape(daemon)
    assert series["coppice_steps_total"] == 25
    assert series[f'coppice_learner_step{{learner="{learner.name}"}}'] == 25
    assert series[f'coppice_http_requests_total{{{UPDATE},code="200"}}'] == 6
    assert series[f'coppice_http_requests_total{{{UPDATE},code="400"}}'] == 1
    buckets = {float(name.split('"')[-2]): count for name, count in series.items()
               if name.startswith(f"{DURATION}_bucket{{{UPDATE}")}
    counts = [buckets[bound] for bound in sorted(buckets)]
    assert len(counts) > 8 and counts == sorted(counts)
    assert buckets[float("inf")] == series[f"{DURATION}_count{{{UPDATE}}}"] == 7
    assert series[f"{DURATION}_sum{{{UPDATE}}}"] > 0


def test_callers_cannot_add_series_without_bound(daemon):
    def vary(numbers):
        for number in numbers:
            learner = Learner(daemon, f"l{number:04}")
            learner.create({"task": "classification", "algorithm": "rules"})
            learner.update({f"input{number}": 1}, f"label{number}")
            assert learner.request("GET", f"/features/{number + 1000}").status == 404
            assert daemon.request("GET", f"/nowhere/{number}").status == 404
            assert daemon.request("GET", f"/web/{number}.js").status == 404
            assert daemon.request(f"VERB{number}", "/healthz").status == 405
        return scrape(daemon)

    scrape(daemon)
    before, after = vary(range(110)), vary(range(110, 220))
    assert after["coppice_learners"] == 220
    assert after.keys() == before.keys()
    assert sum(name.startswith("coppice_learner_step") for name in after) == 100
