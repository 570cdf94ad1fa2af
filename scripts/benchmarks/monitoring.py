"""Checks the reported AUC against scikit-learn's, and the alarms on steady and broken streams.

It takes a folder like that of `accuracy` or `jobs`. Each stream is shuffled and cut to --rows.
Three quarters are learned, and every alarm meanwhile is a false one. The rest are then only
predicted, by copies: with each numeric input multiplied by 100, and with each input left out. Last,
a copy learns the rest with its labels shuffled, which is a drift of the loss."""

from __future__ import annotations

import argparse
import math
import random
from pathlib import Path
from typing import Any, Callable

from sklearn.metrics import average_precision_score, roc_auc_score  # type: ignore[import]

from daemon import Daemon
from job import read_job
from streams import BATCH, Example, positive, print_row, read_stream, replies, stream_paths

LEARNER, COPY = "/v1/learners/bench", "/v1/learners/copy"
PATIENCE, CALL, MOST_INPUTS = 2000, 100, 12
ALARMS = ("drift", "input_drift", "below_baseline")


def read(path: Path) -> tuple[dict[str, Any], list[Example]]:
    if path.with_suffix(".json").is_file():
        job = read_job(path)
        return job.definition, job.examples
    task, examples = read_stream(path)
    return {"task": task}, examples


def gaps(figures: dict[str, Any], outcomes: list[tuple[Any, str]]) -> tuple[float, float]:
    """The furthest that any class's AUC, and its average precision, is from scikit-learn's."""
    worst = [0.0, 0.0]
    for label, own in figures.items():
        truths = [truth == label for _, truth in outcomes]
        scores = [said.get(label, 0) for said, _ in outcomes]
        if any(truths) and not all(truths):
            worst = [max(worst[0], abs(own["auc"] - roc_auc_score(truths, scores))),
                     max(worst[1], abs(own["average_precision"]
                                       - average_precision_score(truths, scores)))]
    return worst[0], worst[1]


def learn(daemon: Daemon, definition: dict[str, Any], examples: list[Example]) -> list[str]:
    """The cells for the gaps over `recent` and `all`, and for the false alarms."""
    daemon.call("PUT", LEARNER, definition)
    outcomes = [(reply["probabilities"], example["y"])
                for reply, example in zip(replies(daemon, LEARNER, examples), examples)
                if reply.get("probabilities")]
    metrics, cells = daemon.call("GET", LEARNER + "/metrics"), ["", ""]
    if outcomes:
        cells = ["%.5f, %.5f" % gaps(span["classes"], outcomes[-span["ranked"]:])
                 for span in (metrics["recent"], metrics["all"])]
    return [*cells, ", ".join(event["kind"] for event in alarms(daemon, LEARNER)) or "0"]


def alarms(daemon: Daemon, learner: str, after: int = 0) -> list[Any]:
    return [event for event in daemon.call("GET", f"{learner}/events?after={after}")["events"]
            if event["kind"] in ALARMS]


def delay(daemon: Daemon, route: str, examples: list[Example],
          wanted: Callable[[Any], bool]) -> float:
    """How many examples a copy of the learner takes to raise the alarm."""
    daemon.call("PUT", COPY, {"from": {"learner": "bench"}})
    before = max((event["id"] for event in alarms(daemon, COPY)), default=0)
    sent = math.inf
    for start in range(0, PATIENCE, CALL):
        daemon.batch(COPY + route, (examples[at % len(examples)]
                                    for at in range(start, start + CALL)))
        if any(map(wanted, alarms(daemon, COPY, before))):
            sent = start + CALL
            break
    daemon.call("DELETE", COPY)
    return sent


def breakages(daemon: Daemon, rest: list[Example], names: list[str],
              spoil: Callable[[Any], Any]) -> str:
    delays = [delay(daemon, "/predict",
                    [{"x": {**each["x"], name: spoil(each["x"][name])}} for each in rest],
                    lambda event: bool(event.get("input") == name))
              for name in names[:MOST_INPUTS]]
    named = [each for each in delays if each <= PATIENCE]
    return f"{len(named)} of {len(delays)}, by {max(named, default=0):,}" if delays else ""


def measure(daemon: Daemon, path: Path, rows: int) -> None:
    definition, examples = read(path)
    rng = random.Random(0)
    examples = rng.sample(examples, min(rows, len(examples)))
    cut = len(examples) * 3 // 4
    cells, rest = learn(daemon, definition, examples[:cut]), examples[cut:cut + PATIENCE]
    names = list(rest[0]["x"])
    numbers = [name for name in names
               if any(isinstance(each["x"][name], float) and each["x"][name] for each in rest)]
    labels = rng.sample([each["y"] for each in rest], len(rest))
    drift = delay(daemon, "/update", [{**each, "y": y} for each, y in zip(rest, labels)],
                  lambda event: bool(event["kind"] == "drift"))
    print_row(path.stem, f"{cut:,}", *cells,
              breakages(daemon, rest, numbers, lambda value: value and value * 100),
              breakages(daemon, rest, names, lambda _: None),
              f"{drift:,}" if drift <= PATIENCE else "missed")
    daemon.call("DELETE", LEARNER)


def measure_rare(daemon: Daemon, rows: int) -> None:
    """A class of about 1 in 10,000, whose log odds are linear in one of two normal inputs."""
    rng = random.Random(0)
    examples = [{"x": [round(size, 3), round(rng.gauss(0, 1), 3)],
                 "y": "rare" if rng.random() < math.exp(2 * size - 11.2) else "usual"}
                for size in (rng.gauss(0, 1) for _ in range(rows))]
    definition = {"task": "classification", "algorithm": "linear", "classes": ["usual", "rare"],
                  "params": {"metrics_window": 20 * BATCH}}
    print_row("1 in 10,000", f"{rows:,}", *learn(daemon, definition, examples), "", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench monitoring", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("streams", nargs="*", help="only these files, named without .csv")
    parser.add_argument("--rows", type=positive, default=60000, help="default %(default)s")
    parser.add_argument("--rare", type=positive, metavar="ROWS", help="add a generated stream")
    options = parser.parse_intermixed_args()
    print("| Stream | Rows | Gap in `recent`: AUC, AP | Gap in `all` | False alarms | Times 100 "
          "| Missing | Labels shuffled |\n|---|" + "--:|" * 7)
    with Daemon() as daemon:
        for path in stream_paths(options):
            measure(daemon, path, options.rows)
        if options.rare:
            measure_rare(daemon, options.rare)


if __name__ == "__main__":
    main()
