"""What an update and an idle learner cost here, beside another build, in one run."""

from __future__ import annotations

import argparse
import contextlib
import sqlite3
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Callable

from daemon import Daemon
from measure import REFERENCE, alternate, cpu_microseconds, examples, lines, load, send_batch

LEARNER = "/v1/learners/bench"
IDLE_LEARNERS = 200_000


def compare(measure: str, rounds: int, daemons: list[Daemon], count: int,
            work: Callable[[Daemon], object]) -> None:
    got = alternate(rounds, {
        name: partial(cpu_microseconds, daemon.process.pid, count, partial(work, daemon))
        for name, daemon in zip(("ours", "other"), daemons)})
    # A round's two sides are neighbours in time, so their ratio is steadier than either.
    ratios = sorted(a / b for a, b in zip(got["ours"].values, got["other"].values))
    print(f"| {measure} | {got['ours']} | {got['other']} | {ratios[len(ratios) // 2]:.3g} "
          f"({ratios[len(ratios) // 4]:.3g} to {ratios[-1 - len(ratios) // 4]:.3g}) |", flush=True)


def add_idle_learners(daemon: Daemon) -> None:
    """They are never loaded, so their rows in the list are all that they need."""
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.db)) as database, database:
        database.executemany(
            "INSERT INTO learners (name, task, algorithm, frozen, due, checkpoints)"
            " VALUES (?, 'regression', 'adaptive', 0, 1e300, 0)",
            ((f"idle{number}",) for number in range(IDLE_LEARNERS)))
    daemon.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's coppiced")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    rows = examples(5000)
    batch = lines(rows)
    with tempfile.TemporaryDirectory() as folder, Daemon() as ours, \
            Daemon(program=options.other) as other:
        daemons, updates = [ours, other], Path(folder) / "updates"
        updates.write_bytes(batch)
        for daemon in daemons:
            daemon.call("PUT", LEARNER, REFERENCE)
            send_batch(daemon, "bench", batch)

        def calls(connections: int, count: int, route: str, daemon: Daemon) -> None:
            load(daemon.port, connections, count, updates, f"{LEARNER}/{route}")

        def batches(daemon: Daemon) -> None:
            daemon.connection.close()  # it may have idled past the daemon's timeout
            for _ in range(4):
                send_batch(daemon, "bench", batch)

        print("| CPU time, µs | This build | The other | Ratio, with its quartiles |")
        print("|---|---|---|---|")
        for connections, count, route in ((1, 5000, "update"), (32, 20_000, "update"),
                                          (32, 20_000, "predict")):
            compare(f"`{route}`, {connections} at once", options.rounds, daemons, count,
                    partial(calls, connections, count, route))
        compare("`update` in batches of 5,000", options.rounds, daemons, 20_000, batches)
        for daemon in daemons:
            add_idle_learners(daemon)
        compare(f"A second with {IDLE_LEARNERS:,} idle learners", 5, daemons, 1,
                lambda _: time.sleep(1))


if __name__ == "__main__":
    main()
