"""What earlier releases stored still opens, and learns on as it did then."""

import json
import shutil
import sys

import pytest

from harness import ROOT, UncheckedDaemon

sys.path.insert(0, str(ROOT / "scripts" / "fixtures"))

import archive  # noqa: E402

RELEASES = sorted(path.parent for path in ROOT.glob("tests/fixtures/*/learners.sqlite"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
each_mature = pytest.mark.parametrize("folder", archive.folders(), ids=lambda path: path.name)


def assert_close(actual, expected):
    """Arithmetic may be revised, and a reply may gain fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_close(actual[key], value)
    elif isinstance(expected, list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_close(*pair)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-3, abs=1e-3)
    else:
        assert actual == expected


def continue_from(daemon, snapshot):
    path = "/v1/learners/" + snapshot.stem
    assert daemon.call("GET", path + "/traces")["samples"]
    assert daemon.call("GET", path + "/metrics")["pending"] == 1
    for line in snapshot.with_suffix(".ndjson").read_text().splitlines():
        call = json.loads(line)
        assert_close(daemon.call("POST", f"{path}/{call['route']}", call["body"]), call["reply"])


@each_release
def test_a_stored_database_continues(release, start_daemon, tmp_path):
    shutil.copy(release / "learners.sqlite", tmp_path / "coppice.db")
    daemon = start_daemon(folder=tmp_path)
    for snapshot in release.glob("*.snapshot"):
        continue_from(daemon, snapshot)
        path = f"/v1/learners/{snapshot.stem}/checkpoints"
        kept, = (each for each in daemon.call("GET", path)["checkpoints"] if each["label"])
        assert daemon.call("POST", f"{path}/{kept['id']}/restore")["step"] == kept["step"] > 0
    assert " error " not in daemon.log


@each_release
def test_a_stored_snapshot_continues(release, daemon):
    for snapshot in release.glob("*.snapshot"):
        daemon.call("PUT", f"/v1/learners/{snapshot.stem}/snapshot", snapshot.read_bytes())
        continue_from(daemon, snapshot)


def assert_learns_on(daemon, stored, folder, stages):
    recorded = {name: {stage: learner["hashes"][stage] for stage in stages}
                for name, learner in archive.learners_in(folder).items()}
    assert stored.follow(daemon, stages) == recorded
    assert daemon.stop() == 0 and " error " not in daemon.log, daemon.log


# These two use the plain client: the schema takes longer to check than the calls take.

@each_mature
def test_a_mature_database_learns_on_bit_for_bit(folder, tmp_path):
    stored = archive.Archive.read(folder)
    stored.write_database(tmp_path / "coppice.db")
    with UncheckedDaemon(folder=tmp_path) as daemon:
        assert_learns_on(daemon, stored, folder, archive.STAGES)


@each_mature
def test_a_mature_snapshot_learns_on_bit_for_bit(folder):
    stored = archive.Archive.read(folder)
    with UncheckedDaemon() as daemon:
        stored.import_snapshots(daemon)
        assert_learns_on(daemon, stored, folder, archive.STAGES[:-1])


def test_every_algorithm_revision_and_task_has_a_mature_fixture(daemon):
    assert not archive.rows_lacking(daemon, archive.folders()), "see scripts/make-fixtures --help"
