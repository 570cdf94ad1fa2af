"""One learner's failing write, commits of unknown outcome, large deletions, and a full disk."""

import concurrent.futures
import contextlib
import itertools
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, Client, Learner, refused, sql, zero_leaf
from measure import counter
from watch import wait_until

DEFINITION = {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 8}}
EXAMPLE = {"x": {"size": 0.5}, "y": 1}
IDS = itertools.count()


def create(daemon, names):
    return [Learner(daemon, name).create(DEFINITION) for name in names]


def hold(learner, count):
    return learner.request("POST", "/predict", [{"x": {"size": 0.5}, "id": f"{next(IDS):0100}"}
                                                for _ in range(count)])


def health(daemon):
    return daemon.call("GET", "/healthz")["status"]


def test_a_learner_whose_write_fails_takes_no_neighbour_with_it(start_faulty, tmp_path):
    daemon = start_faulty("--durability", "power")
    create(daemon, "abc")
    sql(daemon.db, "CREATE TRIGGER fault BEFORE INSERT ON journal"
                   " WHEN new.learner = (SELECT id FROM learners WHERE name = 'a')"
                   " BEGIN SELECT RAISE(ABORT, 'no'); END")
    (tmp_path / "stalled").touch()
    calls = {}
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        try:
            for name in "cab":  # the first holds up the disk, so the others share a commit
                calls[name] = pool.submit(Learner(Client(daemon.port), name).request, "POST",
                                          "/update", EXAMPLE)
                wait_until(lambda: counter(daemon, "steps_total") == len(calls))
        finally:
            (tmp_path / "stalled").unlink()
    assert [calls[name].result().status for name in "abc"] == [503, 200, 200]
    assert health(daemon) == "ok"
    daemon.restart()
    assert [Learner(daemon, name).get()["step"] for name in "abc"] == [0, 1, 1]


@pytest.mark.parametrize("fault, words", [("broken", "nothing was changed"),
                                          ("unsyncable", "may or may not have been made")])
def test_a_failed_commit_says_what_is_known_and_its_key_settles_it(start_faulty, tmp_path, fault,
                                                                   words):
    daemon = start_faulty("--durability", "power")
    learner, = create(daemon, "a")
    call = ("POST", "/update", EXAMPLE, {"Idempotency-Key": "k"})
    (tmp_path / fault).touch()
    refused(learner.request(*call), 503, "storage_failed", words)
    (tmp_path / fault).unlink()
    assert learner.request(*call).json["step"] == 1
    daemon.restart()
    assert learner.request(*call).json["step"] == learner.get()["step"] == 1


def test_a_deletion_cut_short_is_finished_and_spares_the_names_next_owner(daemon):
    learner, = create(daemon, "a")
    assert hold(learner, 20_000).status == 200
    daemon.call("DELETE", learner.path)
    daemon.restart()
    learner.create(DEFINITION)
    assert hold(learner, 3).status == 200
    wait_until(lambda: sql(daemon.db, "SELECT count(*) FROM pending") == [(3,)])
    daemon.restart()
    assert learner.get("/metrics")["pending"] == 3


def test_a_learner_with_a_damaged_page_can_be_deleted(daemon):
    learner, = create(daemon, "a")
    assert hold(learner, 1000).status == 200
    daemon.stop()
    zero_leaf(daemon, "pending", 2)
    daemon.start()
    assert learner.request("DELETE").status == 204
    wait_until(lambda: sql(daemon.db, "SELECT damaged FROM purges") == [(1,)])
    assert daemon.log.count("on damaged pages") == 1
    daemon.restart()
    assert learner.create(DEFINITION).get("/metrics")["pending"] == 0


class SmallDisk:
    """A file system in a mount namespace, which `program` enters and `holder` keeps alive."""

    def __init__(self, holder, folder):
        self.folder, self.program = folder / "disk", folder / "coppiced"
        self.ballast = Path(f"/proc/{holder.pid}/root{self.folder}/ballast")
        daemon = shlex.quote(str(BUILD / "daemon" / "coppiced"))
        self.program.write_text(f'#!/bin/sh\nexec nsenter -m -t {holder.pid} {daemon} "$@"\n')
        self.program.chmod(0o700)

    def fill(self):
        with self.ballast.open("ab", buffering=0) as file, contextlib.suppress(OSError):
            for _ in range(100):
                file.write(bytes(1 << 16))


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=3m none "$0" && echo mounted && exec cat'
    with subprocess.Popen(["unshare", "-m", "sh", "-c", script, tmp_path / "disk"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a file system")
        yield SmallDisk(holder, tmp_path)


def hold_until_full(learner):
    """Returns how many hundreds of ids were taken."""
    for taken in range(1000):
        if (reply := hold(learner, 100)).status != 200:
            refused(reply, 507, "disk_full")
            return taken
    pytest.fail("the disk never filled")


@pytest.mark.parametrize("restart", [None, signal.SIGKILL])
def test_on_a_full_disk_reads_and_deletions_work_and_make_room(disk, start_daemon, restart):
    daemon = start_daemon(folder=disk.folder, program=disk.program)
    large, small = create(daemon, "ab")
    small.update(**EXAMPLE)
    checkpoint = small.post("/checkpoints")["id"]
    before = small.predict(EXAMPLE["x"])
    taken = hold_until_full(large)
    if restart:
        daemon.stop(restart)
    disk.fill()
    if restart:
        daemon.start()
    assert small.predict(EXAMPLE["x"]) == before
    assert large.get("/metrics")["pending"] == 100 * taken

    assert small.request("DELETE", f"/checkpoints/{checkpoint}").status == 204
    assert large.request("DELETE").status == 204
    for _ in range(taken // 2):
        wait_until(lambda: hold(small, 100).status == 200)
    assert health(daemon) == "ok"


def test_writes_resume_when_another_program_frees_the_disk(disk, start_daemon):
    daemon = start_daemon(folder=disk.folder, program=disk.program)
    learner, = create(daemon, "a")
    disk.fill()
    hold_until_full(learner)
    wait_until(lambda: hold(learner, 1).status == 507)  # more can fail while a little still fits
    assert health(daemon) == "degraded"
    disk.ballast.unlink()
    wait_until(lambda: health(daemon) == "ok")
    assert hold_until_full(learner) > 10
