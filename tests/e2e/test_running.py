"""Rotating tokens, the log of calls, and calls from another origin."""

import concurrent.futures
import json
import os
import signal
import subprocess
import threading
import time

import pytest

from harness import BUILD, Daemon, Learner, plain, refused
from test_access import failed_start

L = "/v1/learners/a"
LINEAR = {"task": "regression", "algorithm": "linear"}
APP = "https://app.example"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def wait_for(daemon, text, count=1):
    deadline = time.monotonic() + 60
    while daemon.log.count(text) < count:
        assert time.monotonic() < deadline and daemon.process.poll() is None, daemon.log
        time.sleep(0.002)


def hang_up(daemon):
    count = daemon.log.count("after SIGHUP")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(daemon, "after SIGHUP", count + 1)


def test_a_token_is_rotated_under_load_and_no_valid_call_fails(start_daemon, tmp_path):
    file = tmp_path / "token"
    file.write_text("5ecret-0\n")
    daemon = start_daemon("--token-file", file, "--threads", "2", "--access-log")
    daemon.call("PUT", L, LINEAR, bearer("5ecret-0"))
    wanted, used, done = 0, [0, 0], threading.Event()

    def feed(me):
        client, count = plain.Client(daemon.port), 0
        while not done.is_set() and count < 50000:
            number = wanted
            client.call("POST", L + "/update", {"x": {"n": 1}, "y": 1}, bearer(f"5ecret-{number}"))
            used[me], count = number, count + 1
        return count

    with concurrent.futures.ThreadPoolExecutor() as pool:
        feeders = [pool.submit(feed, me) for me in range(len(used))]
        try:
            for new in range(1, 9):
                file.write_text(f"5ecret-{new - 1}\n5ecret-{new}\n")
                hang_up(daemon)
                wanted = new
                while min(used) < new:
                    assert not [feeder.result() for feeder in feeders if feeder.done()]
                    time.sleep(0.002)
                file.write_text(f"5ecret-{new}\n")
                hang_up(daemon)
                refused(daemon.request("GET", L, None, bearer(f"5ecret-{new - 1}")), 401,
                        "unauthorized")
        finally:
            done.set()
    assert daemon.call("GET", L, None, bearer("5ecret-8"))["step"] == sum(
        feeder.result() for feeder in feeders)
    assert "5ecret" not in daemon.log


def test_a_bad_file_keeps_the_old_tokens(start_daemon, tmp_path):
    full, read = tmp_path / "full", tmp_path / "read"
    full.write_text("5ecret-full")
    read.write_text("5ecret-read")
    daemon = start_daemon("--token-file", full, "--read-token-file", read)
    for contents, said in [("", "must hold"), ("5ecret two\n", "must hold"), (None, "No such file"),
                           ("5ecret-n", "half-written"), ("5ecret-read\n", "same token"),
                           ("1\n2\n3\n4\n5\n", "1 to 4 lines")]:
        full.unlink() if contents is None else full.write_text(contents)
        hang_up(daemon)
        last = daemon.log.rpartition("kept the old tokens")[2]
        assert said in last and "reread" not in daemon.log and "5ecret" not in daemon.log
        for role in "full", "read":
            reply = daemon.request("GET", "/v1/learners", None, bearer(f"5ecret-{role}"))
            assert reply.headers["Coppice-Role"] == role
    refused(daemon.request("GET", "/v1/backup", None, bearer("5ecret-read")), 403, "forbidden")


def test_a_node_passes_on_the_callers_own_token(cluster, tmp_path):
    (tmp_path / "ahead").write_text("new\nold\n")
    (tmp_path / "behind").write_text("old\n")
    behind, ahead = (cluster.spawn("--token-file", tmp_path / name, headers=bearer("old"))
                     for name in ("behind", "ahead"))
    cluster.level()
    reply = ahead.request("PUT", f"/v1/learners/{behind.own_names(1, 'n')[0]}", LINEAR,
                          bearer("old"))
    assert (reply.status, reply.headers["Coppice-Owner"]) == (201, behind.url)


class JsonDaemon(Daemon):
    def start(self):
        self.spawn()
        wait_for(self, "listening on")
        self.port = int(self.log.partition("listening on")[2].split('"')[0].rpartition(":")[2])
        plain.Client.__init__(self, self.port)


def test_the_log_has_every_call_and_no_token_or_value(tmp_path):
    (tmp_path / "token").write_text("5ecret")
    full = bearer("5ecret")
    with JsonDaemon("--log-format", "json", "--access-log", "--token-file",
                    tmp_path / "token") as daemon:
        calls = [("PUT", L, LINEAR),
                 ("POST", L + "/predict", {"id": "5ecret", "x": {"n": "5ecret"}}),
                 ("GET", L + "/pending/5ecret", None), ("GET", L + "/inputs/5ecret", None),
                 ("POST", L + "/update", {"x": {"n": 1}, "y": "5ecret"}),
                 ("POST", L + "/forget", {"where": {"n": "5ecret"}, "dry_run": True}),
                 ("GET", L + "?token=5ecret", None), ("GET", "/5ecret", None), ("5ecret", L, None),
                 ("DELETE", "/v1/learners/%0A%225ecret", None),
                 ("POST", L + "/checkpoints/77/restore", None)]
        statuses = [daemon.request(*call, {**full, "Idempotency-Key": f"5ecret{i}"}).status
                    for i, call in enumerate(calls)]
        statuses.append(daemon.request("DELETE", L, None, bearer("5ecret-not")).status)
        assert daemon.stop() == 0 and "5ecret" not in daemon.log
        lines = [line for line in map(json.loads, daemon.log.splitlines()) if "status" in line]
    assert [line["status"] for line in lines] == statuses
    assert lines[0].items() >= {"message": "admin", "method": "PUT", "learner": "a", "role": "full",
                                "route": "/v1/learners/{name}", "client": "127.0.0.1"}.items()
    assert lines[1]["message"] == "access" and lines[-2]["checkpoint"] == 77
    assert (lines[-1]["role"], lines[-1]["code"]) == ("none", "unauthorized")


def test_only_administrative_calls_are_logged_unasked(daemon):
    Learner(daemon, "a").create(LINEAR).update({"n": 1}, 1)
    assert daemon.log.count(" route=") == 1
    assert "admin method=PUT route=/v1/learners/{name} learner=a role=full status=201" in daemon.log


def test_an_alarm_is_logged_without_the_inputs_value(daemon):
    learner = Learner(daemon, "a").create({"task": "regression"})
    learner.learn([{"x": {"n": i % 17}, "y": 1} for i in range(1500)])
    learner.post("/predict", [{"x": {"n": 4321}}] * 1500)
    assert any("4321" in event["detail"] for event in learner.get("/events")["events"])
    alarms = [line for line in daemon.log.splitlines() if "warning learner a" in line]
    assert alarms and not any("4321" in line for line in alarms)


@pytest.mark.parametrize("token", [None, "t"])
def test_only_the_allowed_origin_may_read_replies(start_daemon, tmp_path, token):
    (tmp_path / "token").write_text("t")
    flags = ["--token-file", tmp_path / "token"] if token else []
    daemon = start_daemon("--allow-origin", APP, *flags)
    browser, asking = plain.Client(daemon.port), {"Access-Control-Request-Method": "PUT"}
    reply = browser.request("OPTIONS", L, None, {"Origin": APP, **asking})
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (204, APP)
    assert "PUT" in reply.headers["Access-Control-Allow-Methods"]
    assert "Authorization" in reply.headers["Access-Control-Allow-Headers"]
    for path, sent, status in [("/v1/learners", "t", 200), (L, "t", 404),
                               (L, "wrong", 401 if token else 404)]:
        reply = daemon.request("GET", path, None, {"Origin": APP, **bearer(sent)})
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, APP)
        assert "Idempotency-Replayed" in reply.headers["Access-Control-Expose-Headers"]
    for other in APP + ".test", "http://app.example", "null":
        for method in "OPTIONS", "GET":
            reply = browser.request(method, L, None, {"Origin": other, **asking})
            assert reply.status == (401 if token else 403) and reply.headers["Vary"] == "Origin"
            assert "Access-Control-Allow-Origin" not in reply.headers
    if not token:
        refused(daemon.request("GET", L, None, {"Origin": APP, "Host": "app.example"}), 403,
                "foreign_host")


@pytest.mark.parametrize("flag, value", [
    ("--log-format", "xml"), *(("--allow-origin", origin) for origin in [
        "*", "null", APP + "/", APP + ":443", "https://App.example", APP + "\r\nX: y"])])
def test_a_bad_setting_is_refused(tmp_path, flag, value):
    assert f"{flag} must be" in failed_start("--db", tmp_path / "a.db", "--listen", "127.0.0.1:0",
                                             flag, value)


def test_a_token_from_a_pipe_does_not_hold_up_the_others_rotation(start_daemon, tmp_path):
    pipe, file = tmp_path / "pipe", tmp_path / "read"
    os.mkfifo(pipe)
    file.write_text("read-1\n")
    threading.Thread(target=pipe.write_text, args=("full\n",), daemon=True).start()
    daemon = start_daemon("--token-file", pipe, "--read-token-file", file)
    file.write_text("read-2\nread-3\n")
    hang_up(daemon)
    assert [daemon.request("GET", "/v1/learners", None, bearer(token)).status
            for token in ("full", "read-1", "read-3")] == [200, 401, 200]
    subprocess.run([BUILD / "client" / "coppice", "list", "--url", daemon.url,
                    "--token-file", file], check=True)
