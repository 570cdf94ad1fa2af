"""Every speed and memory target, beside an empty HTTP request, Vowpal Wabbit and River."""

from __future__ import annotations

import argparse
import csv
import itertools
import os
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Callable

import peers
from daemon import Client, Daemon
from measure import (PROGRAMS, REFERENCE, Sample, alternate, counter, cpu_microseconds, examples,
                     lines, load, report, resident_bytes, send_batch)
from step import time_steps

LEARNER = "/v1/learners/bench"


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.rounds: int = options.rounds
        self.peers: Path | None = options.peers
        self.elec2: Path | None = options.elec2
        rows = examples(50_000)
        self.batch, self.short_batch = lines(rows), lines(rows[:5000])
        self.updates, self.predicts, self.vw = (folder / name for name in ("u", "p", "vw"))
        self.updates.write_bytes(lines(rows[:4096]))
        self.predicts.write_bytes(lines([{"x": row["x"]} for row in rows[:4096]]))
        self.vw.write_text(peers.vw_lines(rows))

    def trained(self, *flags: str) -> Daemon:
        daemon = Daemon(*flags)
        daemon.call("PUT", LEARNER, REFERENCE)
        send_batch(daemon, "bench", self.updates.read_bytes())
        return daemon

    def cost(self, pid: int, port: int, connections: int, route: str, count: int) -> float:
        file = self.updates if route == "update" else self.predicts
        return cpu_microseconds(
            pid, count, lambda: load(port, connections, count, file, f"{LEARNER}/{route}"))

    def batch_cost(self, daemon: Daemon, batches: int) -> float:
        return cpu_microseconds(daemon.process.pid, 5000 * batches, lambda: list(
            map(partial(send_batch, daemon, "bench"), [self.short_batch] * batches)))

    def concurrent(self) -> None:
        for threads in sorted({1, len(os.sched_getaffinity(0))}, reverse=True):
            with self.trained("--threads", str(threads)) as daemon, subprocess.Popen(
                    [PROGRAMS / "floor", str(threads)], stdout=subprocess.PIPE) as floor:
                try:
                    assert floor.stdout
                    self.against_floor(daemon, floor.pid, int(floor.stdout.readline()), threads)
                finally:
                    floor.kill()

    def against_floor(self, daemon: Daemon, pid: int, port: int, threads: int) -> None:
        paths = [f"/v1/learners/n{i}" for i in range(32)]
        for path in paths:
            daemon.call("PUT", path, REFERENCE)
        for route, target in (("update", 2.2), ("predict", 1.4)):
            got = alternate(self.rounds, {
                "ours": partial(self.cost, daemon.process.pid, daemon.port, 32, route, 100_000),
                "floor": partial(self.cost, pid, port, 32, route, 100_000)})
            report(f"`{route}`, 32 connections, {threads} threads",
                   f"{got['ours']} µs; floor {got['floor']}",
                   got["ours"].median / got["floor"].median, target)

        def spread(pid: int, port: int) -> float:
            return cpu_microseconds(pid, 50_000, partial(
                load, port, 32, 50_000, self.updates, *(f"{path}/update" for path in paths)))

        got = alternate(self.rounds, {"ours": partial(spread, daemon.process.pid, daemon.port),
                                      "floor": partial(spread, pid, port)})
        print(f"| `update`, 32 connections to 32 learners, {threads} threads | {got['ours']} µs; "
              f"floor {got['floor']} | {got['ours'].median / got['floor'].median:.3g} | | |")

    def against_peer(self, measure: str, ours: Callable[[], float], target: float,
                     others: dict[str, Callable[[], float]]) -> dict[str, Sample]:
        """The first of `others` sets the target."""
        got = alternate(self.rounds, {"ours": ours, **(others if self.peers else {})})
        if self.peers:
            report(measure, f"{got['ours']} µs; " + "; ".join(f"{n} {got[n]}" for n in others),
                   got["ours"].median / got[next(iter(others))].median, target)
        else:
            print(f"| {measure} | {got['ours']} µs | needs --peers | | |")
        return got

    def synchronous(self) -> None:
        vw = partial(peers.vw_daemon, self.peers or Path(), self.vw, 20_000)
        with self.trained() as daemon:
            self.against_peer(
                "`update`, one synchronous client",
                partial(self.cost, daemon.process.pid, daemon.port, 1, "update", 20_000), 0.5,
                {"VW `--nn 128`": partial(vw, "--nn", "128"), "VW linear": vw})

    def batches(self) -> None:
        vw = partial(peers.vw_file, self.peers or Path(), self.vw, 50_000)
        with self.trained() as daemon:
            got = self.against_peer(
                "`update` in NDJSON batches of 5,000", partial(self.batch_cost, daemon, 40), 0.1,
                {"VW `--nn 128`": partial(vw, "--nn", "128"), "VW linear": vw})
        steps = time_steps(self.rounds)
        step = steps.get("avx2", steps["portable"])
        figures = f"{step} µs; limits: arithmetic {steps['arithmetic']}, memory {steps['memory']}"
        peer = got.get("VW `--nn 128`")
        if peer:
            report("the learning step alone", figures, step.median / peer.median, 0.05)

    def default(self) -> None:
        """It starts small, and is measured once it has grown."""
        with Daemon() as daemon:
            daemon.call("PUT", LEARNER, {"task": "regression"})
            send_batch(daemon, "bench", self.batch)
            got = alternate(self.rounds, {"": partial(self.batch_cost, daemon, 4)})[""]
            size = counter(daemon, "memory_used_bytes") / 2**20
        print(f"| the default learner, in the same batches | {got} µs; {size:.1f} MiB | | | |")

    def adaptive(self) -> None:
        if not self.elec2:
            print("| `adaptive` on elec2 | | needs --elec2 | | |")
            return
        count = 10_000
        with self.elec2.open() as file:
            body = lines([{"y": row.pop("target"), "x": {k: float(v) for k, v in row.items()}}
                          for row in itertools.islice(csv.DictReader(file), count)])

        def ours() -> float:
            with Daemon() as daemon:
                daemon.call("PUT", LEARNER, {"task": "classification"})
                return cpu_microseconds(daemon.process.pid, count,
                                        lambda: send_batch(daemon, "bench", body))

        self.against_peer("`adaptive`, in batches, on elec2's first 10,000 rows", ours, 0.02, {
            "River's forest": partial(peers.river_forest, self.peers or Path(), self.elec2, count)})

    def parallel(self) -> None:
        """Workers run batches whatever --threads says, so the daemon is held to 1 or 2 cores.
        Each learner has two clients, so that it has a batch to learn while the last commits."""
        def feed(port: int, name: str) -> None:
            client = Client(port)
            client.call("PUT", f"/v1/learners/{name}", REFERENCE)
            for _ in range(15):
                send_batch(client, name, self.short_batch)

        def throughput(cores: int) -> float:
            allowed = os.sched_getaffinity(0)
            os.sched_setaffinity(0, sorted(allowed)[:cores])
            daemon = Daemon("--threads", str(cores))
            os.sched_setaffinity(0, allowed)
            with daemon, ThreadPoolExecutor() as pool:
                start = time.monotonic()
                list(pool.map(partial(feed, daemon.port), "abab"))
                return 300 / (time.monotonic() - start)

        got = alternate(self.rounds, {"2": partial(throughput, 2), "1": partial(throughput, 1)})
        report("two learners in batches, 2 threads against 1",
               f"{got['2']} thousand a second; {got['1']}", got["2"].median / got["1"].median, 1.6,
               least=True)

    def power(self) -> None:
        with self.trained("--durability", "power") as daemon:
            def updates_per_flush() -> float:
                before = counter(daemon, "commits_total")
                load(daemon.port, 64, 20_000, self.updates, f"{LEARNER}/update")
                return 20_000 / (counter(daemon, "commits_total") - before)

            got = alternate(self.rounds, {"": updates_per_flush})[""]
        report("`--durability power`, 64 connections", f"{got} updates a flush", got.median, 16,
               least=True)

    def latency(self) -> None:
        """Predictions are paced, since back to back most would fall between the slow moments."""
        done = threading.Event()
        body = self.predicts.read_bytes().splitlines()[0]

        def feed(client: Client) -> None:
            client.call("PUT", "/v1/learners/other", REFERENCE)
            for _ in range(2000):
                if not done.is_set():
                    send_batch(client, "other", self.batch)

        def p99(daemon: Daemon) -> float:
            waits = []
            for _ in range(1000):
                time.sleep(0.002)
                start = time.monotonic()
                daemon.call("POST", f"{LEARNER}/predict", body)
                waits.append(time.monotonic() - start)
            return sorted(waits)[990] * 1000

        with self.trained() as daemon, ThreadPoolExecutor() as pool:
            feeding = pool.submit(feed, Client(daemon.port))
            try:
                got = alternate(self.rounds, {"": partial(p99, daemon)})[""]
            finally:
                done.set()
            feeding.result()
        report("p99 of `predict` beside 50,000-row batches", f"{got} ms", got.median, 10)

    def many(self) -> None:
        rows = examples(101, 16)
        body, probe = lines(rows[:100]), {"x": rows[100]["x"]}
        with Daemon() as daemon:
            for i in range(10_000):
                daemon.call("PUT", f"/v1/learners/n{i}", {"task": "regression", "seed": i})
                send_batch(daemon, f"n{i}", body)
            size = resident_bytes(daemon.process.pid, "VmHWM") / 2**30
            report("10,000 default learners", f"{size:.3f} GiB resident at the peak", size, 1)

            def restart() -> float:
                path = f"/v1/learners/n{random.randrange(10_000)}/predict"
                expected = daemon.call("POST", path, probe)
                start = time.monotonic()
                daemon.restart()
                if daemon.call("POST", path, probe) != expected:
                    raise RuntimeError("the prediction changed")
                return time.monotonic() - start

            got = alternate(self.rounds, {"": restart})[""]
        report("from `kill -9` to the same prediction", f"{got} s", max(got.values), 2)

    def scaling(self) -> None:
        base = {"inputs": 32, "features": 128, "learners": 1, "batch size": 5000}
        for name in base:
            small = {**base, "learners": 20, "batch size": 200} if name == "learners" else base
            runs = [[run_size(*{**small, name: small[name] * times}.values()) for times in (1, 10)]
                    for _ in range(self.rounds)]
            cpu, memory = (Sample([big[i] / little[i] for little, big in runs]) for i in (0, 1))
            report(f"ten times the {name}", f"time {cpu}; memory {memory}",
                   max(cpu.median, memory.median), 12)


def run_size(inputs: int, features: int, learners: int, batch: int) -> tuple[float, float]:
    """The CPU time of one batch for each learner, and the peak of resident memory that it adds."""
    body = lines(examples(batch, inputs))
    definition: dict[str, Any] = {**REFERENCE, "params": {"features": features}}
    with Daemon() as daemon:
        pid = daemon.process.pid
        idle = resident_bytes(pid, "VmHWM")

        def work() -> None:
            for i in range(learners):
                daemon.call("PUT", f"/v1/learners/n{i}", definition)
                send_batch(daemon, f"n{i}", body)

        return cpu_microseconds(pid, 1, work), resident_bytes(pid, "VmHWM") - idle


PARTS = ["concurrent", "synchronous", "batches", "default", "adaptive", "parallel", "power",
         "latency", "many", "scaling"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    peers.add_options(parser)
    parser.add_argument("--elec2", type=Path, metavar="CSV", help="numbers, and a column `target`")
    options = parser.parse_args()
    peers.prepare(options)
    print("| Measure | Median (least to most) | Result | Target | Met |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for part in options.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
