"""Checks that predicted amounts add up, and that their quantiles hold, on the folder of `jobs`.

The quantile loss is the mean pinball loss of the 0.1 and 0.9 quantiles. Its rival is an interval of
one width for every row: the learner's own prediction, plus those quantiles of its latest 1,000
errors. Rows count from 201 on."""

from __future__ import annotations

import argparse
import bisect
from statistics import fmean
from typing import Any, Iterator, Sequence

from daemon import Daemon
from job import WARM_UP, read_job
from streams import add_learner_options, definitions, print_row, run, stream_paths

LEVELS = (0.1, 0.9)
WINDOW = 1000


def fixed_width(targets: Sequence[float], means: Sequence[float]) -> Iterator[list[float]]:
    errors = [y - mean for y, mean in zip(targets, means)]
    window: list[float] = []
    for row, mean in enumerate(means):
        yield [mean + window[int(level * len(window))] if window else mean for level in LEVELS]
        bisect.insort(window, errors[row])
        if row >= WINDOW:
            del window[bisect.bisect_left(window, errors[row - WINDOW])]


def pinball(targets: Sequence[float], intervals: Sequence[Sequence[float]]) -> float:
    return fmean((y - bound) * (level - (y < bound)) for y, interval in zip(targets, intervals)
                 for level, bound in zip(LEVELS, interval))


def figures(targets: list[float], replies: list[Any]) -> list[float]:
    means = [reply["prediction"] or 0.0 for reply in replies]
    rival = list(fixed_width(targets, means))[WARM_UP:]
    targets, means = targets[WARM_UP:], means[WARM_UP:]
    intervals = [reply["quantiles"] for reply in replies[WARM_UP:]]
    return [sum(means) / sum(targets), fmean(mean < 0 for mean in means),
            fmean(y < low for y, (low, _) in zip(targets, intervals)),
            fmean(y > high for y, (_, high) in zip(targets, intervals)),
            pinball(targets, intervals), pinball(targets, rival)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench amounts", description=__doc__)
    add_learner_options(parser, seeds=1)
    options = parser.parse_intermixed_args()
    paths = stream_paths(options)

    print("| Stream | Predicted total over actual | Negative | Below 0.1 | Above 0.9 "
          "| Quantile loss | At a fixed width | Ratio |\n|---|" + "--:|" * 7)
    with Daemon() as daemon:
        for job in map(read_job, paths):
            if job.definition["task"] != "regression":
                continue
            asked = [{**example, "quantiles": LEVELS} for example in job.examples]
            runs = [figures(job.targets, run(daemon, {**job.definition, **learner}, asked).replies)
                    for learner in definitions(options)]
            total, negative, below, above, loss, rival = map(fmean, zip(*runs))
            print_row(job.name, f"{total:.3f}", f"{negative:.1%}", f"{below:.1%}", f"{above:.1%}",
                      f"{loss:.5g}", f"{rival:.5g}", f"{loss / rival:.3f}")


if __name__ == "__main__":
    main()
