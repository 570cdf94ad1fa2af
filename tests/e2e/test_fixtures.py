"""What earlier releases stored still opens, and learns on as it did then."""

import json
import shutil

import pytest

from harness import ROOT
from specimens import specimens

RELEASES = sorted(path.parent for path in ROOT.glob("tests/fixtures/*/learners.sqlite"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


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


def test_every_algorithm_and_task_has_a_fixture(daemon):
    stored = {path.stem for release in RELEASES for path in release.glob("*.snapshot")}
    assert {each.name for each in specimens(daemon)} <= stored, "run scripts/make-fixtures"
