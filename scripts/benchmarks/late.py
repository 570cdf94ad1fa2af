"""Learns jobs whose rare class alone is reported, late and in clumps, while the rest expire.

The rows are shuffled, and come one a second. Each report brings all the positives since the last,
and an id expires after two such periods. The twin is taught every row in order, as late as that.
Predictions are scored from 100 rows after the first id expires, when the twin has begun to learn.
With --waiting, it instead measures the memory that so many waiting ids take."""

from __future__ import annotations

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any, Callable, Sequence

from daemon import NDJSON, Daemon
from job import Job, read_job
from measure import resident_bytes

PATH = "/v1/learners/late"
STRIDE = 20  # rows that the twin predicts at once; it is up to so many rows later than the others
MIB = 1 << 20


def area_under_curve(truths: Sequence[bool], chances: Sequence[float]) -> float:
    positives = Counter(chance for truth, chance in zip(truths, chances) if truth)
    negatives = Counter(chance for truth, chance in zip(truths, chances) if not truth)
    below, area = 0, 0.0
    for chance in sorted(set(chances)):
        area += positives[chance] * (below + negatives[chance] / 2)
        below += negatives[chance]
    return area / (below * sum(positives.values()))


def in_clumps(daemon: Daemon, job: Job, rare: str, period: int) -> list[Any]:
    replies = []
    for start in range(0, len(job.examples), period):
        rows = list(enumerate(job.examples[start:start + period], start))
        replies += daemon.batch(PATH + "/predict",
                                ({"id": i, "x": row["x"], "time": i} for i, row in rows))
        daemon.batch(PATH + "/update", ({"id": i, "y": rare, "time": rows[-1][0]}
                                        for i, row in rows if row["y"] == rare))
    return replies


def in_order(daemon: Daemon, job: Job, delay: int) -> list[Any]:
    replies = []
    for start in range(0, len(job.examples), STRIDE):
        taught = start - delay + 1
        daemon.batch(PATH + "/update", job.examples[max(taught - STRIDE, 0):max(taught, 0)])
        replies += daemon.batch(PATH + "/predict", job.examples[start:start + STRIDE])
    return replies


def compare(daemon: Daemon, job: Job, options: argparse.Namespace) -> None:
    random.Random(options.seed).shuffle(job.examples)
    (common, _), (rare, _) = Counter(job.targets).most_common()
    delay, scored = 2 * options.period, 2 * options.period + 100
    truths = [target == rare for target in job.targets[scored:]]
    definition = {**job.definition, "algorithm": options.algorithm, "revision": options.revision}
    cells = [job.name, f"{fmean(truths):.4f}"]
    for wait in ["", "label_delay", "pending_ttl"]:
        late = {"clock": "event", "params": {"default_y": common, wait: delay}} if wait else {}
        daemon.call("PUT", PATH, {**definition, **late})
        replies = (in_clumps(daemon, job, rare, options.period) if wait
                   else in_order(daemon, job, delay))
        daemon.call("DELETE", PATH)
        chances = [reply["probabilities"][rare] for reply in replies[scored:]]
        cells.append(f"{area_under_curve(truths, chances):.3f}, {fmean(chances):.4f}")
    print("| " + " | ".join(cells) + " |", flush=True)


def measure_waiting(count: int) -> None:
    """Ids wait, then each gets a label, and then a leap of the clock brings them all due."""
    def report() -> None:
        metrics = daemon.call("GET", PATH + "/metrics")
        print(f"| {metrics['pending']:,} | {metrics['held']:,} | {metrics['step']:,} "
              f"| {resident_bytes(daemon.process.pid, 'VmHWM') / MIB:.0f} MiB "
              f"| {daemon.db.stat().st_size / MIB:.0f} MiB |", flush=True)

    def send(route: str, example: Callable[[int], dict[str, Any]]) -> None:
        for start in range(0, count, 5000):
            lines = (json.dumps({"id": i, "time": 0, **example(i)})
                     for i in range(start, min(start + 5000, count)))
            reply = daemon.request("POST", PATH + route, "\n".join(lines).encode(), NDJSON)
            assert reply.status == 200, reply.body
        report()

    print("| Waiting | Held | Learned | Peak resident memory | Database |\n|--:|--:|--:|--:|--:|")
    with Daemon("--memory", "64M") as daemon:
        daemon.call("PUT", PATH, {"task": "classification", "algorithm": "linear", "clock": "event",
                                  "params": {"label_delay": 100, "default_y": 0,
                                             "pending_max": count}})
        send("/predict", lambda i: {"x": [i % 7, i % 13]})
        send("/update", lambda i: {"y": int(i % 100 == 0)})
        daemon.call("PATCH", PATH, {"time": 100})
        while daemon.call("GET", PATH + "/metrics")["pending"]:
            time.sleep(0.5)
        report()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench late", description=__doc__)
    parser.add_argument("jobs", nargs="*", type=Path, help="CSV files with two classes")
    parser.add_argument("--period", type=int, default=1000, help="rows between reports")
    parser.add_argument("--algorithm", default="adaptive")
    parser.add_argument("--revision", type=int)
    parser.add_argument("--seed", type=int, default=0, help="of the shuffle")
    parser.add_argument("--waiting", type=int, metavar="IDS")
    options = parser.parse_args()
    if options.waiting:
        measure_waiting(options.waiting)
        return
    if not options.jobs:
        parser.error("name some jobs, or give --waiting")
    print("| Stream | True rate | Twin: AUC, mean prediction | With `label_delay` | Without |\n"
          "|---|--:|--:|--:|--:|")
    with Daemon() as daemon:
        for path in options.jobs:
            compare(daemon, read_job(path), options)


if __name__ == "__main__":
    main()
