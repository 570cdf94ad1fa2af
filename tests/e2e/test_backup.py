"""GET /v1/backup, and the command that saves it."""

import http.server
import os
import resource
import signal
import socket
import subprocess
import threading
import time

import pytest

import on_postgres
from harness import BUILD, Client, Learner, plain, refused, sql

pytestmark = pytest.mark.skipif(on_postgres.WANTED, reason="backups are of SQLite")
FILES = ["coppice.db", "coppice.db-shm", "coppice.db-wal", "coppice.db.lock"]
LINEAR = {"task": "regression", "algorithm": "linear"}


def back_up(url, path):
    return subprocess.run([BUILD / "client" / "coppice", "backup", path, "--url", url],
                          env=plain.environment({}), capture_output=True, text=True)


def beside(daemon):
    return sorted(path.name for path in daemon.folder.glob("coppice.db*"))


def pad(daemon, mebibytes):
    daemon.stop()
    sql(daemon.db, f"CREATE TABLE padding AS SELECT zeroblob({mebibytes << 20})")
    daemon.start()


def test_a_backup_under_load_has_every_acknowledged_update(start_daemon, tmp_path):
    daemon = start_daemon()
    steps, done = {"a": 0, "b": 0}, threading.Event()

    def feed(name):
        client = plain.Client(daemon.port)
        while not done.is_set() and steps[name] < 20000:
            steps[name] = client.call("POST", f"/v1/learners/{name}/update",
                                      {"x": {"n": steps[name] % 7}, "y": 1})["step"]

    feeders = [threading.Thread(target=feed, args=[name]) for name in steps]
    for name, feeder in zip(steps, feeders):
        Learner(daemon, name).create(LINEAR)
        feeder.start()
    try:
        while min(steps.values()) < 100:
            assert all(feeder.is_alive() for feeder in feeders)
            time.sleep(0.005)
        before = dict(steps)
        result = back_up(daemon.url, tmp_path / "coppice.db")
    finally:
        done.set()
        for feeder in feeders:
            feeder.join()
    assert result.returncode == 0, result.stderr
    assert os.listdir(tmp_path) == ["coppice.db"] and beside(daemon) == FILES
    assert sql(tmp_path / "coppice.db", "PRAGMA integrity_check") == [("ok",)]
    restored = start_daemon(folder=tmp_path)
    for name, step in before.items():
        assert step < Learner(restored, name).update({"n": 1}, 1)["step"] <= steps[name] + 1


def test_there_is_one_at_a_time_and_a_dropped_one_leaves_nothing(daemon):
    pad(daemon, 16)
    with socket.socket() as slow:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        slow.connect(("127.0.0.1", daemon.port))
        slow.sendall(b"GET /v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert slow.recv(12) == b"HTTP/1.1 200"
        refused(daemon.request("GET", "/v1/backup"), 409, "backup_running")
        Learner(daemon, "a").create(LINEAR).update({"n": 1}, 1)
        assert beside(daemon) == FILES
    deadline = time.monotonic() + 60
    while (reply := Client(daemon.port).request("GET", "/v1/backup")).status != 200:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert reply.body.startswith(b"SQLite format 3\0") and len(reply.body) > 16 << 20


def test_no_room_for_the_copy_is_an_error_that_keeps_the_last_backup(daemon, tmp_path):
    pad(daemon, 2)
    (tmp_path / "last").write_text("the last")
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1 << 20, usual[1]))
    refused(daemon.request("GET", "/v1/backup"), 507, "disk_full", "backup")
    assert back_up(daemon.url, tmp_path / "last").returncode != 0
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, usual)
    assert daemon.request("GET", "/v1/backup").status == 200 and beside(daemon) == FILES
    result = back_up(daemon.url, "/dev/full")
    assert result.returncode == 1 and "No space left" in result.stderr


@pytest.mark.parametrize("body, missing, said", [
    (b"SQLite format 3\0" + bytes(100), 1, "broke off"), (b"<html>" * 9, 0, "not a database"),
    (b"", 0, "not a database")])
def test_the_command_keeps_only_a_whole_database(tmp_path, body, missing, said):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s"
                             % (len(body) + missing, body))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        result = back_up(f"http://127.0.0.1:{server.server_port}", tmp_path / "backup.db")
        server.shutdown()
    assert result.returncode != 0 and said in result.stderr and not os.listdir(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_a_stalled_backup_and_keeps_the_last(tmp_path, number):
    (tmp_path / "backup.db").write_text("the last")
    with socket.create_server(("127.0.0.1", 0)) as silent, subprocess.Popen(
            [BUILD / "client" / "coppice", "backup", tmp_path / "backup.db", "--url",
             f"http://127.0.0.1:{silent.getsockname()[1]}"], env=plain.environment({})) as command:
        with silent.accept()[0]:
            assert len(os.listdir(tmp_path)) == 2
            command.send_signal(number)
            try:
                assert command.wait(60) == 130
            finally:
                command.kill()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last"]


def test_a_node_of_a_cluster_points_to_pg_dump(cluster):
    refused(cluster.spawn().request("GET", "/v1/backup"), 409, "backup_unsupported", "pg_dump")
