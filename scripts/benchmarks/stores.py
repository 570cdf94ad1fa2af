"""Updates a second and their latency on PostgreSQL, direct and passed on, beside SQLite's."""

from __future__ import annotations

import argparse
import itertools
import os
import tempfile
from pathlib import Path

from daemon import Daemon
from measure import REFERENCE, Sample, counter, examples, lines, load
from nodes import Node, wait_until_level
from postgres import Postgres

# The calls of one round, by the number of busy learners. Each learner has one connection.
CALLS = {1: 2000, 32: 16_000}
TARGET = 0.2  # of SQLite's updates a second, direct, with 32 busy learners


def compare(sides: dict[str, Daemon], paths: list[str], keyed: bool, file: Path,
            rounds: int) -> dict[str, Sample]:
    """Prints a row for each side, and gives its rate as a share of the first's in each round."""
    calls = CALLS[len(paths)]
    runs: dict[str, list[list[float]]] = {name: [] for name in sides}
    for _, (name, daemon) in itertools.product(range(rounds), sides.items()):
        runs[name].append(load(daemon.port, len(paths), calls, file, *paths, keyed=keyed))
    first, shares = next(iter(runs.values())), {}
    for name, own in runs.items():
        rate = Sample([calls / run[0] for run in own])
        shares[name] = Sample([base[0] / run[0] for base, run in zip(first, own)])
        waits = [f"{Sample([run[i] * 1000 for run in own]).median:.3g} "
                 f"({Sample([run[i] / base[i] for base, run in zip(first, own)]).median:.1f}×)"
                 for i in (1, 2)]
        print(f"| {len(paths)} | {'keyed' if keyed else 'plain'} | {name} | {rate.median:,.0f} "
              f"| {shares[name].median:.2f} ({min(shares[name].values):.2f} to "
              f"{max(shares[name].values):.2f}) | {' | '.join(waits)} |", flush=True)
    return shares


def measure(sqlite: Daemon, owner: Node, other: Node, file: Path, rounds: int) -> None:
    paths = [f"/v1/learners/{name}" for name in owner.own_names(max(CALLS))]
    updates = [path + "/update" for path in paths]
    for daemon in sqlite, owner:
        for path in paths:
            daemon.call("PUT", path, REFERENCE)
        load(daemon.port, len(paths), 3200, file, *updates)
    print("| Learners | Calls | Store | Updates a second | Of SQLite's (least to most) "
          "| Median, ms | p99, ms |\n|--:|---|---|--:|--:|--:|--:|")
    sides = {"SQLite": sqlite, "PostgreSQL, direct": owner, "PostgreSQL, passed on": other}
    direct = {(busy, keyed): compare(sides, updates[:busy], keyed, file, rounds)[
        "PostgreSQL, direct"].median for busy in CALLS for keyed in (False, True)}
    for node in owner, other:
        node.connection.close()  # it may have lain idle for too long
    if (counter(owner, "forwarded_total") > 100 * len(paths)
            or counter(other, "forwarded_total") < 2 * rounds * sum(CALLS.values())):
        raise RuntimeError("the learners changed hands during the run")
    least = min(direct[32, False], direct[32, True])
    print(f"\nWith 32 busy learners, direct: at least {least:.2f} of SQLite's rate. The target is "
          f"{TARGET}: {'met' if least >= TARGET else 'NOT met'}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench stores", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 101), metavar="1..100")
    parser.add_argument("--durability", choices=["process", "power"], default="process",
                        help="SQLite's; PostgreSQL and its standby always flush")
    options = parser.parse_args()
    print(f"The daemons, PostgreSQL, its synchronous standby and the load share "
          f"{len(os.sched_getaffinity(0))} cores. SQLite has --durability {options.durability}.\n")
    with (tempfile.NamedTemporaryFile() as file, Postgres(fsync=True) as postgres,
          Daemon("--durability", options.durability) as sqlite,
          Node(postgres) as owner, Node(postgres) as other):
        Path(file.name).write_bytes(lines(examples(4096)))
        wait_until_level([owner, other])
        measure(sqlite, owner, other, Path(file.name), options.rounds)


if __name__ == "__main__":
    main()
