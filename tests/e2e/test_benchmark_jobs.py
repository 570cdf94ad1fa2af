"""The benchmarks of jobs and amounts score as they say they do."""

import json
import math
import random
import subprocess
import sys

import pytest

from harness import ROOT

import amounts
from job import Job, job_loss, read_job


@pytest.fixture
def folder(tmp_path):
    draw = random.Random(1)
    rows = [(f"{draw.randrange(3):03}", draw.random()) for _ in range(260)]
    (tmp_path / "codes.csv").write_text(
        "code,n,target\n" + "".join(f"{code},{n},{int(code == '001')}\n" for code, n in rows))
    (tmp_path / "codes.json").write_text(json.dumps(
        {"task": "classification", "inputs": [{"name": "code", "type": "category"}]}))
    (tmp_path / "peers.tsv").write_text(
        "stream\tpeer\tloss\tcpu_us\ncodes\tweak\t0.9\t1\ncodes\tstrong\t0.5\t2\nb\tx\t0.1\t3\n")
    return tmp_path


def test_jobs_sets_the_daemons_loss_against_the_best_peers(daemon, folder):
    job = read_job(folder / "codes.csv")
    assert {row["x"]["code"] for row in job.examples} == {"000", "001", "002"}
    daemon.call("PUT", "/v1/learners/a", job.definition)
    losses = [reply["loss"] for reply in daemon.batch("/v1/learners/a/update", job.examples)]
    lines = subprocess.check_output([sys.executable, ROOT / "scripts/benchmarks/jobs.py", folder],
                                    text=True).splitlines()
    _, _, rows, peer, _, _, loss, _, ratio, _ = map(str.strip, lines[2].split("|"))
    assert (rows, peer) == ("260", "`strong`")
    assert float(loss) == pytest.approx(sum(losses[200:]) / 60, rel=1e-3)
    assert float(ratio) == pytest.approx(float(loss) / 0.5, abs=1e-3)
    assert f"geometric mean {ratio}" in lines[-1]


def test_the_loss_leaves_out_the_warm_up_and_floors_probabilities():
    def loss(task, outcomes):
        return job_loss(Job("a", {"task": task}, [{"y": 1}] * 202), [0] * 200 + outcomes)

    assert loss("classification", [1, 0]) == pytest.approx(math.log(1e6) / 2)
    assert loss("regression", [2, 8]) == 5


def test_the_figures_of_amounts():
    replies = [{"prediction": 4, "quantiles": [1, 9]}] * 300
    assert amounts.figures([0, 10] * 150, replies) == pytest.approx([0.8, 0, 0.5, 0.5, 0.9, 0.5])
