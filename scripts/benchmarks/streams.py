"""What the quality benchmarks share: CSV streams, sent through a daemon test-then-train."""

from __future__ import annotations

import argparse
import csv
import json
import math
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

from daemon import Client, Daemon
from measure import cpu_microseconds

Example = dict[str, Any]
BATCH = 5000


def cell_value(text: str) -> float | str | None:
    try:
        number = float(text)
    except ValueError:
        return text or None
    return number if math.isfinite(number) else None


def read_stream(path: Path) -> tuple[str, list[Example]]:
    """The task and the examples of a CSV with a header, whose last column is the target."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        table = [[cell.strip() for cell in row] for row in csv.reader(file) if row]
    rows = [row for row in table[1:] if cell_value(row[-1]) is not None]
    if not rows or any(len(row) != len(table[0]) for row in rows):
        raise SystemExit(f"{path}: expected a header, then rows of the same length with a target")
    numeric = all(isinstance(cell_value(row[-1]), float) for row in rows)
    examples = [{"x": dict(zip(table[0], map(cell_value, row[:-1]))),
                 "y": float(row[-1]) if numeric else row[-1]} for row in rows]
    return "regression" if numeric else "classification", examples


def replies(client: Client, learner: str, examples: Sequence[Example]) -> Iterator[Any]:
    for start in range(0, len(examples), BATCH):
        yield from client.batch(f"{learner}/update", examples[start:start + BATCH])


class Run(NamedTuple):
    replies: list[Any]
    cpu_us: float  # the daemon's, for one example


def run(daemon: Daemon, definition: dict[str, Any], examples: Sequence[Example]) -> Run:
    """Sends the examples to a new learner, which is then deleted."""
    learner = "/v1/learners/bench"
    daemon.call("PUT", learner, definition)
    got: list[Any] = []
    cpu_us = cpu_microseconds(daemon.process.pid, len(examples),
                              lambda: got.extend(replies(daemon, learner, examples)))
    daemon.call("DELETE", learner)
    return Run(got, cpu_us)


def add_learner_options(parser: argparse.ArgumentParser, seeds: int) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("streams", nargs="*", help="only these files, named without .csv")
    parser.add_argument("--seeds", type=positive, default=seeds, help="default %(default)s")
    parser.add_argument("--algorithm", default="adaptive")
    parser.add_argument("--revision", type=positive, help="by default the algorithm's newest")
    parser.add_argument("--params", type=json.loads, default={}, help="such as '{\"lags\": 1}'")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def definitions(options: argparse.Namespace) -> list[dict[str, Any]]:
    """What the options say of a learner, once for each seed."""
    revision = {"revision": options.revision} if options.revision else {}
    return [{"algorithm": options.algorithm, "params": options.params, "seed": seed, **revision}
            for seed in range(options.seeds)]


def stream_paths(options: argparse.Namespace) -> list[Path]:
    folder: Path = options.folder
    paths = [folder / f"{name}.csv" for name in options.streams] or sorted(folder.glob("*.csv"))
    for path in paths or [folder / "*.csv"]:
        if not path.is_file():
            raise SystemExit(f"there is no {path}")
    return paths


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def score(truth: float | str, predicted: Any) -> float:
    """1 if the class was predicted, or the absolute error. No prediction is wrong, or 0."""
    return float(truth == predicted) if isinstance(truth, str) else abs(truth - (predicted or 0.0))
