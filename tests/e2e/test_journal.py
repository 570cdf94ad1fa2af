"""The journal's index and tail, its shared input names, and other programs at the database."""

import contextlib
import random
import signal
import sqlite3
import threading

import pytest

from harness import refused, sql, zero_leaf
from watch import wait_until

DEFINITION = {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 8}}
LAYOUTS = [("size", "weight"), ("weight", "size"), ("size", "weight", "age"), ("height", "sizes")]


def path(name):
    return f"/v1/learners/{name}"


def teach(daemon, names, count, seed=0):
    """Single calls, which mostly repeat the input names of the call before."""
    rng, layout = random.Random(seed), LAYOUTS[0]
    for _ in range(count):
        layout = rng.choice(LAYOUTS) if rng.random() < 0.2 else layout
        example = {"x": {name: rng.random() for name in layout}, "y": rng.random()}
        for name in names:
            daemon.call("POST", path(name) + "/update", example)


def create(daemon, names):
    for name in names:
        daemon.call("PUT", path(name), DEFINITION)


def views(daemon, names):
    probe = {"x": {"size": 0.3, "weight": 0.9, "age": 0.1, "height": 0.5}}
    return [(daemon.call("POST", path(name) + "/predict", probe),
             daemon.call("GET", path(name) + "/metrics")) for name in names]


def assert_survives(daemon, names, how=signal.SIGKILL):
    before = daemon.call("GET", "/v1/learners"), views(daemon, names)
    daemon.restart(how)
    assert (daemon.call("GET", "/v1/learners"), views(daemon, names)) == before


def count(daemon, table):
    return sql(daemon.db, f"SELECT count(*) FROM {table}")[0][0]


def test_a_replay_joins_the_index_and_the_tail(daemon):
    create(daemon, "abc")
    teach(daemon, "abc", 350)
    assert count(daemon, "journal_index") > count(daemon, "journal_tail") > 0
    for seed, how in enumerate([signal.SIGKILL, signal.SIGTERM, signal.SIGTERM, signal.SIGKILL]):
        assert_survives(daemon, "abc", how)
        teach(daemon, "abc", 20, seed)
    assert count(daemon, "journal_rows") == count(daemon, "journal") < 200


def test_rows_are_found_after_the_indexed_ones_were_deleted(daemon):
    create(daemon, "ab")
    teach(daemon, "b", 1000)
    daemon.call("DELETE", path("b"))
    assert sql(daemon.db, "SELECT max(position) < (SELECT * FROM journal_mark) FROM journal")[0][0]
    assert count(daemon, "journal_index") == count(daemon, "journal") == 1
    daemon.restart()
    teach(daemon, "a", 5)
    assert_survives(daemon, "a")


def test_input_names_are_written_once_and_again_after_a_checkpoint(daemon):
    create(daemon, "a")
    example = {"x": {"long" * 30: 1}, "y": 1}
    while not count(daemon, "checkpoints"):
        daemon.batch(path("a") + "/update", [example] * 20_000)
    for _ in range(3):
        daemon.call("POST", path("a") + "/update", example)
    assert sql(daemon.db, "SELECT length(body) < 30 FROM journal ORDER BY position DESC LIMIT 2"
               ) == [(1,), (1,)]
    assert_survives(daemon, "a")


def test_a_lost_last_row_is_noticed(daemon):
    create(daemon, "ab")
    teach(daemon, "a", 5)
    daemon.call("PATCH", path("a"), {"frozen": True})
    teach(daemon, "b", 1000)
    daemon.stop(signal.SIGKILL)
    sql(daemon.db, "DELETE FROM journal WHERE seq = 7 AND learner = 1")
    daemon.start()
    refused(daemon.request("GET", path("a")), 503, "learner_damaged")
    assert daemon.call("GET", path("b"))["step"] == 1000


@pytest.mark.parametrize("durability", ["process", "power"])
def test_another_program_may_write_between_calls(start_daemon, durability):
    daemon = start_daemon("--durability", durability)
    create(daemon, "a")
    with contextlib.closing(sqlite3.connect(daemon.db, isolation_level=None,
                                            check_same_thread=False)) as other:
        for turn in range(20):
            other.execute(f"CREATE VIEW mine_{turn} AS SELECT * FROM metric_history")
            teach(daemon, "a", 2, turn)
        other.execute("BEGIN IMMEDIATE")
        release = threading.Timer(0.05, other.execute, ["COMMIT"])
        release.start()
        teach(daemon, "a", 1)
        release.join()
    assert " error " not in daemon.log
    assert_survives(daemon, "a")


def test_another_program_may_empty_the_log(daemon):
    create(daemon, "a")
    teach(daemon, "a", 5)
    wait_until(lambda: sql(daemon.db, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)])
    teach(daemon, "a", 5)
    assert_survives(daemon, "a")


def test_after_a_clean_stop_a_damaged_page_of_old_rows_harms_no_learner(daemon):
    create(daemon, "ab")
    teach(daemon, "ab", 300)
    before = views(daemon, "ab")
    daemon.stop(signal.SIGTERM)
    zero_leaf(daemon, "journal", -3)
    daemon.start()
    assert views(daemon, "ab") == before


def test_a_damaged_page_of_the_index_does_not_stop_other_learners(daemon):
    create(daemon, "ba")
    teach(daemon, "ba", 800)
    daemon.restart(signal.SIGTERM)
    teach(daemon, "a", 3)
    daemon.stop(signal.SIGKILL)
    zero_leaf(daemon, "journal_index", -1)
    daemon.start()
    teach(daemon, "b", 2000)
    assert daemon.log.count(" error ") == 1 and "cannot index the journal" in daemon.log


@pytest.mark.parametrize("how, damage", [
    (signal.SIGTERM, "DELETE FROM journal WHERE step = 5"),
    (signal.SIGKILL, "UPDATE journal SET step = 4 WHERE step = 5")])
def test_damage_to_what_a_replay_does_not_need_is_harmless(daemon, how, damage):
    create(daemon, "a")
    teach(daemon, "a", 5)
    before = views(daemon, "a")
    daemon.stop(how)
    sql(daemon.db, damage)
    daemon.start()
    assert views(daemon, "a") == before
