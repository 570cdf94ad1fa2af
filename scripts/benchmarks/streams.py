"""Reads a CSV stream and scores a learner on it through a daemon, test-then-train."""

from __future__ import annotations

import csv
import math
from pathlib import Path
from typing import Any, Iterator, Sequence

from daemon import Client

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


def scores(client: Client, learner: str, examples: Sequence[Example]) -> Iterator[float]:
    """For each example, 1 if its class was predicted, or the absolute error of its number.

    No prediction counts as wrong, or as 0."""
    for start in range(0, len(examples), BATCH):
        batch = examples[start:start + BATCH]
        for example, reply in zip(batch, client.batch(f"{learner}/update", batch)):
            yield score(example["y"], reply["prediction"])


def score(truth: float | str, predicted: Any) -> float:
    return float(truth == predicted) if isinstance(truth, str) else abs(truth - (predicted or 0.0))
