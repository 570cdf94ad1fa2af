"""What ten times the inputs, candidates, waiting ids or learners costs."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Callable

from daemon import Daemon
from footprint import populate
from measure import (LINEAR, REFERENCE, Sample, compare, cpu_microseconds, examples, lines,
                     resident_bytes, send_batch)

LEARNER = "/v1/learners/n"


def inputs(definition: dict[str, Any], daemon: Daemon, count: int) -> None:
    daemon.call("PUT", LEARNER, definition)
    send_batch(daemon, "n", lines(examples(150, count)))


def candidates(daemon: Daemon, count: int) -> None:
    daemon.call("PUT", LEARNER, {"task": "choice"})
    offer = [{"id": f"c{i}", "x": {"price": i % 17, "shelf": f"s{i % 5}"}} for i in range(count)]
    for turn in range(150):
        daemon.call("POST", f"{LEARNER}/choose",
                    {"id": f"d{turn}", "x": {"hour": turn % 24}, "candidates": offer})
        daemon.call("POST", f"{LEARNER}/reward", {"id": f"d{turn}", "reward": turn % 2})


def waiting_ids(daemon: Daemon, count: int) -> None:
    daemon.call("PUT", LEARNER, {**LINEAR, "params": {"pending_max": count}})
    rows = examples(1000, 8)
    for route, field in ("predict", "x"), ("update", "y"):
        for start in range(0, count, len(rows)):
            daemon.batch(f"{LEARNER}/{route}", ({"id": f"i{start + i}", field: row[field]}
                                                for i, row in enumerate(rows)))


def cost(work: Callable[[Daemon, int], None], count: int) -> tuple[float, float]:
    """Milliseconds of CPU time, and the MiB by which the peak of resident memory rises."""
    with Daemon("--memory", "4G") as daemon:
        pid = daemon.process.pid
        idle = resident_bytes(pid, "VmHWM")
        return (cpu_microseconds(pid, 1000, partial(work, daemon, count)),
                (resident_bytes(pid, "VmHWM") - idle) / 2**20)


def tenfold(rounds: int, folder: Path) -> None:
    cases: dict[str, tuple[Callable[[Daemon, int], None], int]] = {
        "inputs, the default": (partial(inputs, {"task": "regression"}), 1000),
        "inputs, `linear`": (partial(inputs, LINEAR), 1000),
        "inputs, the network": (partial(inputs, REFERENCE), 1000),
        "candidates": (candidates, 100),
        "waiting ids": (waiting_ids, 10_000),
        "learners": (lambda daemon, count: populate(daemon, folder, count), 3000)}
    for name, (work, count) in cases.items():
        runs = [(cost(work, 10 * count), cost(work, count)) for _ in range(rounds)]
        for i, (what, unit) in enumerate([("Time", "ms"), ("Memory", "MiB")]):
            compare(f"{what}: {10 * count:,} over {count:,} {name}",
                    Sample([more[i] for more, _ in runs]), Sample([less[i] for _, less in runs]),
                    unit)
