"""Compares a revision of an algorithm with an older one, on every CSV in a folder.

The streams are those of `accuracy`. The error is the share of wrong classes, or the mean absolute
error, over the whole stream. The loss is that of `jobs`. A ratio above 1 is a step back."""

from __future__ import annotations

import argparse
from statistics import fmean, geometric_mean
from typing import Any

from daemon import Daemon
from job import Job, job_loss
from jobs import outcomes
from streams import (add_learner_options, definitions, positive, print_row, read_stream, run, score,
                     stream_paths)


def figures(daemon: Daemon, job: Job, learners: list[dict[str, Any]]) -> list[float]:
    """The error, the loss and the CPU time, each as the mean over the learners."""
    rows = []
    for learner in learners:
        replies, cpu_us = run(daemon, {**job.definition, **learner}, job.examples)
        mean = fmean(score(y, reply["prediction"]) for y, reply in zip(job.targets, replies))
        rows.append((mean if job.definition["task"] == "regression" else 1 - mean,
                     job_loss(job, outcomes(job, replies)), cpu_us))
    return [fmean(column) for column in zip(*rows)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench revisions", description=__doc__)
    add_learner_options(parser, seeds=3)
    parser.add_argument("--against", type=positive, default=1, metavar="REVISION",
                        help="the older one, which runs at its defaults; default 1")
    options = parser.parse_intermixed_args()
    paths = stream_paths(options)
    newer = definitions(options)
    older = [{**learner, "revision": options.against, "params": {}} for learner in newer]

    print("| Stream | Old error | New | Ratio | Old loss | New | Ratio | Old µs a row | New "
          "| Ratio |\n|---|" + "--:|" * 9)
    ratios = []
    with Daemon() as daemon:
        for path in paths:
            task, examples = read_stream(path)
            job = Job(path.stem, {"task": task}, examples)
            pairs = list(zip(figures(daemon, job, older), figures(daemon, job, newer)))
            ratios.append([new / old for old, new in pairs])
            print_row(job.name, *(f"{old:.5g} | {new:.5g} | {new / old:.3f}" for old, new in pairs))
    print()
    for name, column in zip(["Error", "Loss", "CPU time"], zip(*ratios)):
        print(f"{name}: geometric mean {geometric_mean(column):.3f}, worst {max(column):.3f}.")


if __name__ == "__main__":
    main()
