"""Speed and memory, as ratios within one run, beside Vowpal Wabbit and River."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Callable

import calls
import cores
import footprint
import growth
import peers

Part = Callable[[argparse.Namespace, Path], None]

# Each has the options that it cannot do without.
PARTS: dict[str, tuple[Part, list[str]]] = {
    "durable": (lambda given, folder: calls.durable(given.rounds, folder), []),
    "power": (lambda given, folder: calls.power(given.rounds, folder), []),
    "batches": (lambda given, folder: calls.batches(given.rounds, folder, given.peers), ["peers"]),
    "synchronous": (lambda given, folder: calls.synchronous(given.rounds, folder, given.peers),
                    ["peers"]),
    "elec2": (lambda given, _: calls.elec2(given.rounds, given.elec2, given.peers),
              ["peers", "elec2"]),
    "cores": (lambda given, _: cores.scaling(given.rounds), []),
    "neighbours": (lambda given, _: cores.neighbours(given.rounds), []),
    "limit": (lambda given, _: footprint.overflow(given.rounds), []),
    "large": (lambda given, _: footprint.large(given.rounds), []),
    "growth": (lambda given, folder: growth.tenfold(given.rounds, folder), []),
    "million": (lambda given, folder: footprint.many(given.rounds, folder, given.learners), []),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--learners", type=int, default=1_000_000, help="for the part `million`")
    peers.add_options(parser)
    parser.add_argument("--elec2", type=Path, metavar="CSV", help="numbers, and a column `target`")
    options = parser.parse_args()
    peers.prepare(options)
    print("| Measure | Medians | Ratio (least to most) |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            run, needs = PARTS[name]
            if missing := [f"--{need}" for need in needs if not getattr(options, need)]:
                print(f"| {name} | needs {' and '.join(missing)} | |")
            else:
                run(options, Path(folder))


if __name__ == "__main__":
    main()
