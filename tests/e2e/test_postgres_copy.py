"""coppiced --copy-to, from SQLite to PostgreSQL and back."""

import hashlib
import random
import shutil
import signal

from clusters import EXAMPLE, LINEAR, Cluster, keyed, run_coppiced
from harness import FOR_GOOD, Learner
from specimens import specimens
from test_fixtures import continue_from, each_release
from test_large_learners import WIDE, teach


def copy(postgres, source, destination):
    run = run_coppiced(postgres, "--db", source, "--copy-to", destination)
    assert run.returncode == 0, run.stdout


def refusal(postgres, source, destination):
    run = run_coppiced(postgres, "--db", source, "--copy-to", destination)
    assert run.returncode in (1, 2), run.stdout
    return run.stdout


def all_of(daemon):
    """A stop takes automatic checkpoints, so those are left out. Snapshots are given as digests,
    since a report of megabytes would bury the difference."""
    learners = [Learner(daemon, each["name"])
                for each in daemon.call("GET", "/v1/learners")["learners"]]
    return daemon.call("GET", "/v1/events"), {learner.name: (
        hashlib.sha256(learner.snapshot()).hexdigest(),
        [each for each in learner.get("/checkpoints")["checkpoints"] if each["kind"] != "auto"])
        for learner in learners}


def test_everything_goes_there_and_back(cluster, postgres, daemon, start_daemon, tmp_path):
    rng = random.Random(1)
    for each in specimens(daemon):
        daemon.call("PUT", each.path, each.definition)
        for number, (route, body) in enumerate(each.lessons(rng, 9)):
            daemon.call("POST", f"{each.path}/{route}", body, keyed(str(number)))
        daemon.call("POST", each.path + "/checkpoints", {"label": "kept"})
        if each.task != "control":
            route, body = each.late(rng, "waiting")[0]
            daemon.call("POST", f"{each.path}/{route}", body)
    daemon.call("DELETE", "/v1/learners/linear-regression")
    rich = Learner(daemon, "rich").create({**LINEAR, "params": {"keep_history": FOR_GOOD}})
    checkpoint = rich.post("/checkpoints")["id"]
    undone = "POST", rich.path + "/update", EXAMPLE, keyed("undone")
    daemon.call(*undone)
    rich.post(f"/checkpoints/{checkpoint}/restore")
    daemon.call("PUT", rich.path + "/challengers/rival", {"algorithm": "rules"})
    rich.learn([EXAMPLE] * 4)
    wide = Learner(daemon, "wide").create(WIDE)
    teach(wide, "ann", "bo")
    wide.post("/checkpoints")  # which is in parts
    expected = all_of(daemon)
    daemon.stop(signal.SIGKILL)  # so that there is a journal, and a log beside the file

    copy(postgres, daemon.db, cluster.uri)
    node, = cluster.start(1)
    assert all_of(node) == expected
    assert "Idempotency-Undone" in node.request(*undone).headers
    assert Learner(node, "rich").post("/forget", {"steps": [2, 2]})["step"] == 3
    Learner(node, "new").create(LINEAR).patch(frozen=True)  # ids go on from those copied
    expected = all_of(node)
    assert node.stop() == 0

    copy(postgres, cluster.uri, tmp_path / "coppice.db")
    back = start_daemon(folder=tmp_path)
    assert all_of(back) == expected
    assert Learner(back, "rich").post("/forget", {"steps": [2, 2]})["step"] == 2
    assert (tmp_path / "coppice.db").stat().st_mode & 0o077 == 0
    node.start()
    cluster.level()
    assert all_of(node) == expected


@each_release
def test_a_released_database_learns_on_there_and_back(release, cluster, postgres, start_daemon,
                                                      tmp_path):
    source = shutil.copy(release / "learners.sqlite", tmp_path)
    copy(postgres, source, cluster.uri)
    assert (tmp_path / "learners.sqlite").read_bytes() == (release / "learners.sqlite").read_bytes()
    copy(postgres, cluster.uri, tmp_path / "coppice.db")
    snapshots = sorted(release.glob("*.snapshot"))
    for daemon, share in [(cluster.start(1)[0], snapshots[::2]),
                          (start_daemon(folder=tmp_path), snapshots[1::2])]:
        for snapshot in share:
            continue_from(daemon, snapshot)


def test_a_copy_that_could_lose_something_is_refused(cluster, postgres, daemon, tmp_path):
    Learner(daemon, "file").create(LINEAR)
    assert "another" in refusal(postgres, daemon.db, cluster.uri)
    assert daemon.stop() == 0
    refusal(postgres, tmp_path / "absent.db", cluster.uri)
    node, = cluster.start(1)
    Learner(node, "cluster").create(LINEAR)
    assert "node" in refusal(postgres, cluster.uri, tmp_path / "new.db")
    assert node.stop() == 0

    before = daemon.db.read_bytes()
    refusal(postgres, daemon.db, cluster.uri)
    refusal(postgres, cluster.uri, daemon.db)
    with Cluster(postgres) as empty:
        refusal(postgres, empty.uri, tmp_path / "new.db")
        assert not empty.rows(f"SELECT 1 FROM pg_tables WHERE schemaname = '{empty.schema}'")
    assert daemon.db.read_bytes() == before
    assert cluster.rows("SELECT name FROM learners") == [("cluster",)]
    assert not list(tmp_path.glob("*.db"))


def test_a_copy_that_fails_midway_leaves_nothing(cluster, postgres, daemon):
    learner = Learner(daemon, "a").create(LINEAR)
    learner.predict(EXAMPLE["x"], id="waiting")
    assert daemon.stop() == cluster.start(1)[0].stop() == 0
    cluster.run("ALTER TABLE pending ADD CONSTRAINT fault CHECK (false)")
    refusal(postgres, daemon.db, cluster.uri)
    assert cluster.count("learners") == cluster.count("checkpoints") == 0
    cluster.run("ALTER TABLE pending DROP CONSTRAINT fault")
    copy(postgres, daemon.db, cluster.uri)
    assert cluster.count("pending") == 1
