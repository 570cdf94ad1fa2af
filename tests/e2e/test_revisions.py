"""A learner keeps its revision, and one from a newer release is left alone."""

import signal
import sqlite3
import struct
from contextlib import closing

import pytest

from harness import Learner, refused, rows, sql

SMALL = {"algorithm": "generate_and_test", "params": {"features": 4, "pending_ttl": 0.5}}


def test_every_revision_can_be_chosen_and_is_kept(daemon):
    for algorithm in daemon.call("GET", "/v1/algorithms")["algorithms"]:
        by_task = algorithm["revisions_by_task"]
        assert algorithm["revisions"] == sorted(set(sum(by_task.values(), [])))
        for task, revisions in by_task.items():
            definition = {"task": task, "algorithm": algorithm["name"],
                          **({"actions": [0, 1]} if task == "control" else {})}
            for revision in [None, *revisions]:
                name = f"{algorithm['name']}.{task}.{revision or 0}.{revision or revisions[-1]}"
                Learner(daemon, name).create({**definition, "revision": revision})
    daemon.restart()
    for listed in daemon.call("GET", "/v1/learners")["learners"]:
        learner, revision = Learner(daemon, listed["name"]), int(listed["name"].split(".")[-1])
        clone = daemon.call("PUT", "/v1/learners/c", {"from": {"learner": learner.name}})
        copy = daemon.call("PUT", "/v1/learners/d/snapshot", learner.snapshot())
        assert {each["revision"] for each in (listed, learner.get(), clone, copy)} == {revision}
        for name in "cd":
            daemon.call("DELETE", f"/v1/learners/{name}")


def test_a_repeated_put_matches_the_revision_that_the_learner_has(create):
    learner = create("regression", revision=1)
    for revision in (None, 1):
        reply = learner.request("PUT", "", {"task": "regression", "revision": revision})
        assert (reply.status, reply.json["revision"]) == (200, 1)
    refused(learner.request("PUT", "", {"task": "regression", "revision": 2}), 409,
            "learner_exists", "revision")


@pytest.mark.parametrize("revision, code", [(99, "unknown_revision"), (0, "unknown_revision"),
                                            (2**32 + 1, "unknown_revision"), ("1", "invalid_field"),
                                            (1.5, "invalid_field")])
def test_a_revision_that_there_is_not_creates_nothing(daemon, revision, code):
    learner = Learner(daemon, "a")
    refused(learner.request("PUT", "", {"task": "regression", "revision": revision}), 422, code)
    assert learner.request("GET").status == 404


def checksum(data):
    """CRC-32C."""
    crc = 0xffffffff
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82f63b78 * (crc & 1)
    return crc ^ 0xffffffff


def rewrite_newest(db, table, column, change):
    """As a newer release would have written it, checksum and all."""
    with closing(sqlite3.connect(db, isolation_level=None)) as database:
        row, seq, old = database.execute(
            f"SELECT rowid, seq, {column} FROM {table} ORDER BY seq DESC").fetchone()
        new = change(old)
        assert new != old
        database.execute(f"UPDATE {table} SET {column} = ?, checksum = ? WHERE rowid = ?",
                         [new, checksum(struct.pack("<Q", seq) + new), row])


NEWER_STATES = [
    ("state format 9", lambda state: b"\x09" + state[1:]),
    ("revision 7", lambda state: state[:1] + b"\x07" + state[2:]),
    ("task number 30", lambda state: state[:2] + b"\x1e" + state[3:]),
    ("generate_and_rest", lambda state: state.replace(b"and_test", b"and_rest")),
    ("maturitz", lambda state: state.replace(b"maturity", b"maturitz"))]


@pytest.mark.parametrize("table, column, named, change", [
    *(("checkpoints", "state", *each) for each in NEWER_STATES),
    ("journal", "body", "event of kind 99", lambda body: body + b"\x63")])
def test_a_learner_from_a_newer_release_is_refused_by_name_and_left_untouched(
        daemon, create, table, column, named, change):
    learner = create("regression", **SMALL)
    kept = learner.post("/checkpoints")["id"]
    for how in (signal.SIGTERM, signal.SIGTERM, signal.SIGKILL):
        learner.learn(rows("regression", 5))
        daemon.stop(how)
        if how == signal.SIGKILL:
            rewrite_newest(daemon.db, table, column, change)
            sql(daemon.db, "UPDATE learners SET due = 1")
        daemon.start()

    def stored():
        return [sql(daemon.db, f"SELECT * FROM {each}")
                for each in ("learners", "checkpoints", "journal")]

    before = stored()
    for method, route, body in [("GET", "", None), ("POST", "/update", rows("regression", 1)),
                                ("POST", f"/checkpoints/{kept}/restore", None),
                                ("PATCH", "", {"frozen": True}), ("GET", "/snapshot", None)]:
        refused(learner.request(method, route, body), 503, "newer_release", named, "upgrade")
    assert daemon.call("GET", "/v1/learners")["learners"][0]["step"] == 15
    daemon.restart(signal.SIGTERM)
    assert stored() == before
    assert learner.request("DELETE").status == 204


def test_a_snapshot_from_a_newer_release_is_refused_by_name(daemon, create):
    sound = create("regression", **SMALL).snapshot()[:-4].replace(b"and_test", b"and_rest")
    reply = Learner(daemon, "copy").request("PUT", "/snapshot",
                                            sound + struct.pack("<I", checksum(sound)))
    refused(reply, 422, "invalid_snapshot", "newer version", "generate_and_rest")
