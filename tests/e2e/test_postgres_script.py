"""scripts/cluster: a short fault run, and a cluster to try things on."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from clusters import EXAMPLE, LINEAR, Insistent, keyed
from harness import BUILD, ROOT
from postgres import programs, quick_place, status_of


@pytest.fixture
def script(tmp_path):
    """It has a build folder of its own, since that is where a running cluster is recorded."""
    (tmp_path / "daemon").symlink_to(BUILD / "daemon")
    env = {**os.environ, "COPPICE_BUILD": str(tmp_path), "TMPDIR": quick_place()}

    def run(*words):
        return subprocess.run([ROOT / "scripts" / "cluster", *words], capture_output=True,
                              text=True, env=env)

    yield run
    run("stop")


def test_the_loss_of_a_node_and_of_the_primary_leaves_each_learner_equal_to_its_twin(script):
    run = script("faults", "--no-build", "--faults", "2", "--only", "node-killed", "primary-killed",
                 "--longest-wait", "inf")
    assert run.returncode == 0, run.stderr
    assert "| node-killed | 1 |" in run.stdout and "| primary-killed | 1 |" in run.stdout


def test_a_cluster_outlives_its_start_and_stop_leaves_nothing(script):
    assert script("status").returncode == 3
    started = script("start", "--no-build", "--lease", "2")
    assert started.returncode == 0, started.stderr
    assert "running already" in script("start", "--no-build").stderr

    listed = script("status").stdout
    ports = [int(port) for port in re.findall(r"127.0.0.1:(\d+) +pid", listed)]
    pids = [int(pid) for pid in re.findall(r"pid (\d+)", listed)]
    folder = Path(re.search(r"are in (\S+)\. ", listed)[1])
    assert len(ports) == len(pids) == 5
    Insistent(ports[0]).call("PUT", "/v1/learners/a", LINEAR)
    answer = Insistent(ports[1]).call("POST", "/v1/learners/a/update", EXAMPLE, keyed("k"))
    assert answer["step"] == 1

    for port in ports[3:]:
        stranger = subprocess.run(
            [programs() / "psql", "-Xw", f"postgresql://postgres@127.0.0.1:{port}", "-c", ""],
            capture_output=True, text=True, env={"PGPASSFILE": str(folder / "none")})
        assert "no password supplied" in stranger.stderr
    assert all(path.suffix == ".log" for path in folder.iterdir() if path.stat().st_mode & 0o077)

    assert script("stop").returncode == 0
    assert not any(map(status_of, pids)) and not folder.exists()
    assert script("status").returncode == 3
