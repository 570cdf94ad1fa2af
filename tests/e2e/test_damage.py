"""Full and failing disks, damaged rows and pages, the wrong file, and backups."""

import concurrent.futures
import random
import resource
import signal
import sqlite3
import subprocess

import pytest

from harness import Client, refused, sql
from measure import counter
from specimens import Specimen
from watch import failed_start, wait_until

LEARNER = Specimen("generate_and_test", "regression", {"features": 256, "trace_every": 5})
A, B = "/v1/learners/a", "/v1/learners/b"
PROBE = {"x": {"size": 0.3, "lit": True, "colour": "g"}}


def teach(client, path, count, seed=0):
    rng = random.Random(seed)
    return client.request("POST", path + "/update", [LEARNER.example(rng) for _ in range(count)])


def create(client, *paths):
    for path in paths:
        client.call("PUT", path, LEARNER.definition)
        assert teach(client, path, 20).status == 200


def view(client, path):
    return client.call("POST", path + "/predict", PROBE), client.call("GET", path + "/metrics")


@pytest.mark.parametrize("fault, status, code", [("full", 507, "disk_full"),
                                                 ("broken", 503, "storage_failed"),
                                                 ("unsyncable", 503, "storage_failed")])
def test_a_failing_disk_refuses_changes_and_service_resumes(start_faulty, tmp_path, fault, status,
                                                            code):
    daemon = start_faulty("--durability", "power" if fault == "unsyncable" else "process")
    create(daemon, A, B)
    before = view(daemon, A)
    checkpoint = daemon.call("POST", A + "/checkpoints")["id"]
    (tmp_path / fault).touch()
    for method, path, body in [("POST", A + "/update", {**PROBE, "y": 1}),
                               ("POST", A + "/predict", {**PROBE, "id": "late"}),
                               ("POST", A + "/checkpoints", None),
                               ("POST", f"{A}/checkpoints/{checkpoint}/restore", None),
                               ("PATCH", A, {"frozen": True}), ("DELETE", A, None),
                               ("PUT", "/v1/learners/c", LEARNER.definition)]:
        reply = daemon.request(method, path, body, {"Idempotency-Key": "k"})
        assert (reply.status, reply.json["code"]) == (status, code)
        assert view(daemon, A) == before
    assert daemon.request("GET", A + "/snapshot").status == 200
    assert daemon.call("GET", "/healthz")["status"] == "degraded"

    (tmp_path / fault).unlink()
    wait_until(lambda: daemon.call("GET", "/healthz")["status"] == "ok")
    assert teach(daemon, A, 5).body == teach(daemon, B, 5).body
    daemon.restart()
    assert view(daemon, A) == view(daemon, B)
    assert daemon.request("GET", "/v1/learners/c").status == 404


def test_a_call_refused_at_the_sync_does_not_come_back_after_a_kill(start_faulty, tmp_path):
    daemon = start_faulty("--durability", "power")
    create(daemon, A)
    before = view(daemon, A)
    (tmp_path / "unsyncable").touch()
    assert teach(daemon, A, 1).status == 503
    daemon.stop(signal.SIGKILL)
    (tmp_path / "unsyncable").unlink()
    daemon.start()
    assert view(daemon, A) == before


def test_under_a_flickering_disk_exactly_the_acknowledged_calls_count(start_faulty, tmp_path):
    daemon = start_faulty()
    create(daemon, A)

    def work(index):
        client, steps, refusals = Client(daemon.port), [], 0
        for turn in range(150):
            if index == 0 and turn % 5 == 0:
                (tmp_path / "full").touch() if turn % 10 == 0 else (tmp_path / "full").unlink()
            reply = client.request("POST", A + "/update", {**PROBE, "y": turn})
            assert reply.status in (200, 507)
            steps += [reply.json["step"]] if reply.status == 200 else []
            refusals += reply.status == 507
            assert client.call("POST", A + "/predict", PROBE)["step"] >= max(steps, default=0)
        return steps, refusals

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        results = list(pool.map(work, range(6)))
    steps = sorted(step for own, _ in results for step in own)
    assert steps == list(range(21, 21 + len(steps))) and steps and results[0][1]
    before = view(daemon, A)
    daemon.restart()
    assert view(daemon, A) == before and before[0]["step"] == steps[-1]


def test_a_limit_on_file_size_is_a_full_disk(daemon):
    create(daemon, A)
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (600_000, unlimited))
    replies = [daemon.request("POST", A + "/checkpoints") for _ in range(300)]
    assert {reply.status for reply in replies} == {201, 507}
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert teach(daemon, A, 1).status == 200
    daemon.restart()
    kept = daemon.call("GET", A + "/checkpoints")["checkpoints"]
    assert ([each["id"] for each in kept if each["kind"] == "user"]
            == [reply.json["id"] for reply in replies if reply.status == 201])


def test_power_durability_answers_after_the_sync_and_shares_it(start_faulty, tmp_path):
    daemon = start_faulty("--durability", "power")
    create(daemon, A, B)
    commits, steps = counter(daemon, "commits_total"), counter(daemon, "steps_total")
    (tmp_path / "stalled").touch()
    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        try:
            calls = [pool.submit(teach, Client(daemon.port), A, 1) for _ in range(16)]
            wait_until(lambda: counter(daemon, "steps_total") == steps + 16)
            assert view(daemon, B)[0]["step"] == 20
            assert not any(call.done() for call in calls)
        finally:
            (tmp_path / "stalled").unlink()
        assert [call.result().status for call in calls] == [200] * 16
    wait_until(lambda: counter(daemon, "commits_total") > commits)
    assert counter(daemon, "commits_total") <= commits + 3


@pytest.fixture
def stopped(daemon):
    """Learners a and b are equal, with a user's checkpoint, two automatic ones and a journal."""
    create(daemon, A, B)
    daemon.call("POST", A + "/checkpoints", {"label": "early"})
    for seed, how in enumerate([signal.SIGTERM, signal.SIGTERM, signal.SIGKILL]):
        if seed:
            daemon.start()
        for path in (A, B):
            for count in (3, 4):
                assert teach(daemon, path, count, seed).status == 200
        daemon.stop(how)
    return daemon


OF_A = "learner = (SELECT id FROM learners WHERE name = 'a')"
NEWEST = f"{OF_A} AND id = (SELECT max(id) FROM checkpoints WHERE {OF_A})"
LAST_SEQ = f"(SELECT max(seq) FROM journal WHERE {OF_A})"


def spoil(column):
    return f"{column} = CAST(substr({column}, 1, 9) || 'xx' || substr({column}, 12) AS BLOB)"


def assert_rebuilt(daemon):
    daemon.start()
    assert view(daemon, A) == view(daemon, B)
    assert "learner a: checkpoint" in daemon.log and counter(daemon, "damaged_checkpoints_total")
    for _ in range(3):
        assert teach(daemon, A, 5).body == teach(daemon, B, 5).body
        daemon.restart(signal.SIGTERM)
    assert view(daemon, A) == view(daemon, B)
    assert " error " not in daemon.log
    assert sql(daemon.db, f"SELECT count(*) FROM journal WHERE {OF_A}") == [(1,)]


@pytest.mark.parametrize("damage", [spoil("state"), "state = x''", "seq = seq + 1"])
def test_a_damaged_checkpoint_is_rebuilt(stopped, damage):
    sql(stopped.db, f"UPDATE checkpoints SET {damage} WHERE {NEWEST}")
    assert_rebuilt(stopped)


def test_a_checkpoint_with_a_zeroed_page_is_rebuilt(stopped):
    (state,), = sql(stopped.db, f"SELECT state FROM checkpoints WHERE {NEWEST}")
    sql(stopped.db, "DELETE FROM checkpoints WHERE NOT " + OF_A + " AND id = 2")  # b's equal one
    sql(stopped.db, "VACUUM")
    contents = bytearray(stopped.db.read_bytes())
    middle = state[len(state) // 3:][:48]
    assert len(state) > 3 * 4096 and contents.count(middle) == 1
    page = contents.index(middle) // 4096 * 4096
    contents[page:page + 4096] = bytes(4096)
    stopped.db.write_bytes(contents)
    with pytest.raises(sqlite3.DatabaseError):
        sql(stopped.db, f"SELECT state FROM checkpoints WHERE {NEWEST}")
    assert_rebuilt(stopped)


@pytest.mark.parametrize("damage", [
    f"UPDATE checkpoints SET {spoil('state')} WHERE {OF_A} AND kind = 'auto'",
    f"UPDATE journal SET {spoil('body')} WHERE {OF_A} AND seq = {LAST_SEQ}",
    f"DELETE FROM journal WHERE {OF_A} AND seq = {LAST_SEQ} - 1"])
def test_worse_damage_takes_down_one_learner_and_keeps_its_rows(stopped, damage):
    daemon = stopped
    sql(daemon.db, damage)
    tables = ("journal", "checkpoints", "traces")
    rows = [sql(daemon.db, f"SELECT * FROM {table} WHERE {OF_A}") for table in tables]
    daemon.start()
    for reply in (teach(daemon, A, 1), daemon.request("GET", A),
                  daemon.request("PUT", A, LEARNER.definition)):
        assert (reply.status, reply.json["code"]) == (503, "learner_damaged")
    assert teach(daemon, B, 1).status == 200
    assert "learner a is damaged" in daemon.log and counter(daemon, "damaged_learners_total") == 1
    daemon.restart(signal.SIGTERM)
    assert rows == [sql(daemon.db, f"SELECT * FROM {table} WHERE {OF_A}") for table in tables]

    assert daemon.call("POST", A + "/checkpoints/1/restore") == {"step": 20, "undo": None}
    assert teach(daemon, A, 1).json[0]["step"] == 21


def test_a_damaged_checkpoint_is_not_restored(stopped):
    sql(stopped.db, f"UPDATE checkpoints SET {spoil('state')} WHERE kind = 'user'")
    stopped.start()
    refused(stopped.request("POST", A + "/checkpoints/1/restore"), 503, "checkpoint_damaged")
    assert view(stopped, A) == view(stopped, B)


def refusal(path):
    before = path.read_bytes(), path.stat().st_mode
    said = failed_start("--db", path)
    assert (path.read_bytes(), path.stat().st_mode) == before
    return said


def test_a_second_daemon_is_refused(daemon, tmp_path):
    create(daemon, A)
    (tmp_path / "link.db").symlink_to(daemon.db)
    for path in (daemon.db, tmp_path / "link.db"):
        assert "another coppiced is using it" in refusal(path)
    assert teach(daemon, A, 1).status == 200
    daemon.restart()
    assert view(daemon, A)[0]["step"] == 21


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_another_programs_database_is_refused(tmp_path, mode):
    sql(tmp_path / "other.db", f"PRAGMA journal_mode = {mode}")
    sql(tmp_path / "other.db", "CREATE TABLE learners (name)")
    assert "another program's database" in refusal(tmp_path / "other.db")


@pytest.mark.parametrize("contents", ["x", "size,label\n1,yes\n" * 100])
def test_a_file_that_is_no_database_is_refused(tmp_path, contents):
    (tmp_path / "rows.csv").write_text(contents)
    assert "not a SQLite database" in refusal(tmp_path / "rows.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_a_newer_database_is_refused(daemon):
    daemon.stop()
    sql(daemon.db, "PRAGMA user_version = 1000")
    assert "a newer version of Coppice" in refusal(daemon.db)


def test_a_backup_under_load_is_a_moment_of_the_stream(daemon, start_daemon, tmp_path):
    create(daemon, A)
    seen, stopping = {}, []

    def work():
        client = Client(daemon.port)
        while not stopping:
            assert teach(client, A, 3, len(seen)).status == 200
            state = view(client, A)
            seen[state[0]["step"]] = state

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        writer = pool.submit(work)
        try:
            wait_until(lambda: len(seen) > 10)
            acknowledged = max(list(seen))
            subprocess.run(["sqlite3", "-readonly", daemon.db,
                            f"VACUUM INTO '{tmp_path / 'coppice.db'}'"], check=True)
        finally:
            stopping.append(True)
        writer.result()
    restored = view(start_daemon(folder=tmp_path), A)
    assert restored[0]["step"] >= acknowledged and restored == seen[restored[0]["step"]]
