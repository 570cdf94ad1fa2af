"""Installs the peers of the benchmarks in an environment of their own, and runs them there."""

from __future__ import annotations

import argparse
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

from daemon import BUILD
from measure import cpu_seconds, load

PORT = 26542  # in a network namespace of its own, where nothing else listens

RIVER = """
import csv, itertools, sys, time
from river import ensemble
rows = list(itertools.islice(csv.DictReader(open(sys.argv[1])), int(sys.argv[2])))
rows = [(row.pop("target"), {name: float(cell) for name, cell in row.items()}) for row in rows]
forest = ensemble.AdaptiveRandomForestClassifier(seed=0)
start = time.process_time()
for y, x in rows:
    forest.predict_proba_one(x)
    forest.learn_one(x, y)
print((time.process_time() - start) / len(rows) * 1e6)
"""


def install(folder: Path) -> None:
    subprocess.run(["micromamba", "create", "-y", "-q", "-p", str(folder), "-c", "conda-forge",
                    "python=3.11", "vowpalwabbit=9.10", "setuptools<80", "river=0.13",
                    "lightgbm", "scikit-learn", "pandas"], check=True)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", type=lambda name: Path(name).resolve(), metavar="DIR",
                        help="run the peers too, from the environment in DIR")
    parser.add_argument("--install-peers", action="store_true",
                        help="make that environment with micromamba, by default in build/peers")


def prepare(options: argparse.Namespace) -> None:
    if options.install_peers:
        options.peers = options.peers or BUILD / "peers"
        install(options.peers)


def run_job_peers(folder: Path, stream: Path) -> list[str]:
    """The lines of a peers.tsv. They also go to standard error, since only the best is shown."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    inside = "import job_peers, sys; job_peers.report(sys.argv[1])"
    lines = subprocess.check_output(
        [str(folder / "bin" / "python"), "-c", inside, str(stream.resolve())],
        cwd=Path(__file__).parent, env={**os.environ, **one_thread}, text=True).splitlines()
    print(*lines[1:], sep="\n", file=sys.stderr)
    return lines


def vw_command(folder: Path, *flags: str) -> list[str]:
    return [str(folder / "bin" / "python"), "-m", "vowpalwabbit", "--quiet", *flags]


def vw_file(folder: Path, file: Path, count: int, *flags: str) -> float:
    """Microseconds an example, less the cost of starting on an empty file."""
    def seconds(data: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(vw_command(folder, "-d", data, *flags), check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return (seconds(str(file)) - seconds(os.devnull)) / count * 1e6


def vw_daemon(folder: Path, file: Path, count: int, *flags: str) -> float:
    """Its daemon listens on every interface, so it runs where loopback is the only one."""
    inside = "import peers, sys; peers.vw_daemon_here(*sys.argv[1:])"
    return float(subprocess.check_output(
        ["unshare", "--net", "--map-root-user", sys.executable, "-c", inside,
         str(folder), str(file), str(count), *flags], cwd=Path(__file__).parent))


def vw_daemon_here(folder: str, file: str, count: str, *flags: str) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = subprocess.Popen(
        vw_command(Path(folder), "--daemon", "--foreground", "--num_children", "1", "--port",
                   str(PORT), "--passes", "1", *flags), start_new_session=True)
    try:
        children = Path(f"/proc/{server.pid}/task/{server.pid}/children")
        deadline = time.monotonic() + 60
        while not children.read_text() and time.monotonic() < deadline:
            time.sleep(0.05)
        worker = int(children.read_text())
        load(PORT, 1, 1000, Path(file))
        before = cpu_seconds(worker)
        load(PORT, 1, int(count), Path(file))
        print((cpu_seconds(worker) - before) / int(count) * 1e6)
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def river_forest(folder: Path, file: Path, count: int) -> float:
    return float(subprocess.check_output(
        [str(folder / "bin" / "python"), "-c", RIVER, str(file), str(count)]))
