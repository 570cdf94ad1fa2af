"""A job is a CSV stream with a definition beside it. Reads one, and scores predictions of it."""

from __future__ import annotations

import csv
import json
import math
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Sequence

WARM_UP = 200  # rows that are learned but not scored
PROBABILITY_FLOOR = 1e-6


class Job(NamedTuple):
    name: str
    definition: dict[str, Any]
    examples: list[dict[str, Any]]

    @property
    def targets(self) -> list[Any]:
        return [example["y"] for example in self.examples]


def column_values(cells: Sequence[str], is_text: bool) -> list[float | str | None]:
    """Numbers only if the whole column is, so that a message of "42" stays a message."""
    if not is_text:
        try:
            return [float(cell) if cell else None for cell in cells]
        except ValueError:
            pass
    return [cell or None for cell in cells]


def read_job(path: Path) -> Job:
    if not path.with_suffix(".json").is_file():
        raise SystemExit(f"there is no {path.with_suffix('.json')}, to define the learner")
    definition = json.loads(path.with_suffix(".json").read_text())
    with path.open(newline="", encoding="utf-8-sig") as file:
        header, *rows = [row for row in csv.reader(file) if row] or [[]]
    if len(rows) <= WARM_UP or any(len(row) != len(header) or not row[-1] for row in rows):
        raise SystemExit(f"{path}: expected a header, then over {WARM_UP} rows of the same length "
                         "with a target")
    texts = {declared["name"] for declared in definition.get("inputs", [])
             if declared.get("type") != "number"}
    *columns, labels = zip(*rows)
    inputs = [column_values(cells, name in texts) for name, cells in zip(header, columns)]
    targets = column_values(labels, definition["task"] == "classification")
    return Job(path.stem, definition, [{"x": dict(zip(header, x)), "y": y}
                                       for *x, y in zip(*inputs, targets)])


def job_loss(job: Job, outcomes: Sequence[float]) -> float:
    """Each outcome is the predicted number, or the probability that the true class was given."""
    scored = outcomes[WARM_UP:]
    if job.definition["task"] == "classification":
        return fmean(-math.log(max(chance, PROBABILITY_FLOOR)) for chance in scored)
    return math.sqrt(fmean((y - guess) ** 2 for y, guess in zip(job.targets[WARM_UP:], scored)))
