"""Scores every CSV in a folder test-then-train through a real daemon, beside the peers' scores.

Each file has a header and its target last; a numeric target means regression. The score is
accuracy, or mean absolute error. If the folder holds peers.tsv (columns dataset, model, accuracy
and mae), the best learned peer is shown too."""

from __future__ import annotations

import argparse
import csv
from pathlib import Path
from statistics import fmean

from daemon import Daemon
from streams import (add_learner_options, definitions, print_row, read_stream, run, score,
                     stream_paths)

BASELINES = {"majority_mean", "nochange"}


def best_peer(folder: Path, stream: str, task: str) -> tuple[float, str] | None:
    path = folder / "peers.tsv"
    if not path.exists():
        return None
    column = "mae" if task == "regression" else "accuracy"
    with path.open(newline="") as file:
        runs = [(float(row[column]), row["model"]) for row in csv.DictReader(file, delimiter="\t")
                if row["dataset"] == stream and row["model"] not in BASELINES and row[column]]
    return (min if task == "regression" else max)(runs, default=None)


def shown(value: float, task: str) -> str:
    if task == "classification":
        return f"{value:.1%}"
    return f"{value:,.0f}" if value >= 1000 else f"{value:#.4g}"


def table_row(daemon: Daemon, path: Path, options: argparse.Namespace) -> list[str]:
    task, examples = read_stream(path)
    labels = [example["y"] for example in examples]
    runs = [fmean(score(label, reply["prediction"]) for label, reply
                  in zip(labels, run(daemon, {"task": task, **definition}, examples).replies))
            for definition in definitions(options)]
    repeat = fmean(map(score, labels, [None, *labels]))
    peer = best_peer(path.parent, path.stem, task)
    rivals = {"last label": repeat, **({"peer": peer[0]} if peer else {})}
    sign = 1 if task == "regression" else -1
    losses = [name for name, rival in rivals.items() if sign * fmean(runs) >= sign * rival]
    return [path.stem, f"{len(examples):,}", shown(repeat, task),
            f"{shown(peer[0], task)} (`{peer[1]}`)" if peer else "", shown(fmean(runs), task),
            f"{shown(min(runs), task)} to {shown(max(runs), task)}", ", ".join(losses)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench accuracy", description=__doc__)
    add_learner_options(parser, seeds=3)
    options = parser.parse_intermixed_args()
    paths = stream_paths(options)

    print("| Stream | Rows | Repeat last label | Best learned peer | Coppice | Over seeds "
          "| Loses to |\n|---|--:|--:|--:|--:|--:|---|")
    with Daemon() as daemon:
        for path in paths:
            print_row(*table_row(daemon, path, options))


if __name__ == "__main__":
    main()
