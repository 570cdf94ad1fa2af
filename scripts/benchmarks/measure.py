"""Instruments for the speed benchmarks: CPU time, load, workloads and reporting."""

from __future__ import annotations

import contextlib
import json
import random
import re
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from daemon import BUILD, NDJSON, Client, Daemon

PROGRAMS = BUILD / "tests" / "bench"
REFERENCE = {"task": "regression", "algorithm": "generate_and_test"}
LINEAR: dict[str, Any] = {"task": "regression", "algorithm": "linear"}


class Sample(NamedTuple):
    values: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        return f"{self.median:.4g} ({min(self.values):.4g} to {max(self.values):.4g})"


def alternate(rounds: int, sides: Mapping[str, Callable[[], float]]) -> dict[str, Sample]:
    """Measures each side in turn, so that a change in the machine's speed meets them all."""
    samples = {name: Sample([]) for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            samples[name].values.append(side())
    return samples


def compare(measure: str, ours: Sample, other: Sample, unit: str) -> None:
    """A row of a table. The ratio is taken within each round."""
    ratios = Sample([a / b for a, b in zip(ours.values, other.values)])
    print(f"| {measure} | {ours.median:.4g} against {other.median:.4g} {unit} | {ratios} |",
          flush=True)


def show(measure: str, sample: Sample, unit: str) -> None:
    print(f"| {measure} | {sample} {unit} | |", flush=True)


def wait_until_empty(daemon: Daemon, *sources: str) -> None:
    """Each source is a table of the daemon's database, with or without a WHERE clause."""
    deadline = time.monotonic() + 600
    with contextlib.closing(sqlite3.connect(f"file:{daemon.db}?mode=ro", uri=True)) as database:
        for source in sources:
            while database.execute(f"SELECT 1 FROM {source} LIMIT 1").fetchall():
                if time.monotonic() > deadline:
                    raise RuntimeError(f"rows remain in {source}")
                time.sleep(0.05)


def cpu_seconds(pid: int) -> float:
    """User and system time of all of a process's threads."""
    return time.clock_gettime(~pid << 3 | 2)  # the clock id that clock_getcpuclockid makes


def cpu_microseconds(pid: int, count: int, work: Callable[[], object]) -> float:
    before = cpu_seconds(pid)
    work()
    return (cpu_seconds(pid) - before) / count * 1e6


def resident_bytes(pid: int, field: str = "VmRSS") -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def counter(daemon: Daemon, name: str) -> float:
    text = daemon.request("GET", "/metrics").body.decode()
    return float(text.split(f"\ncoppice_{name} ")[1].split()[0])


def examples(count: int, inputs: int = 32) -> list[dict[str, Any]]:
    """Named inputs of 6 decimals, and a target that is not linear in them."""
    draw = random.Random(1)
    rows = [[round(draw.gauss(0, 1), 6) for _ in range(inputs)] for _ in range(min(count, 4096))]
    made = [{"x": {f"x{j}": value for j, value in enumerate(row)},
             "y": round(row[0] * row[1] + abs(row[2]) - row[3], 6)} for row in rows]
    return [made[i % len(made)] for i in range(count)]


def lines(rows: list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def send_batch(client: Client, name: str, body: bytes) -> None:
    reply = client.request("POST", f"/v1/learners/{name}/update", body, NDJSON)
    if reply.status != 200:
        raise RuntimeError(reply.body)


def load(port: int, connections: int, requests: int, file: Path, *path: str,
         keyed: bool = False, options: Sequence[str] = ()) -> list[float]:
    """Returns the seconds taken, and the median and 99th percentile of latency."""
    command = [PROGRAMS / "load", *["--keyed"] * keyed, *options, port, connections, requests,
               file, *path]
    return [float(word) for word in subprocess.check_output(list(map(str, command))).split()]
