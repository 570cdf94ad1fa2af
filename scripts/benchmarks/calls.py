"""What a durable update costs, beside an empty request, Vowpal Wabbit and River."""

from __future__ import annotations

import csv
import itertools
from functools import partial
from pathlib import Path

import peers
from daemon import Daemon
from measure import (LINEAR, REFERENCE, alternate, compare, counter, cpu_microseconds, examples,
                     lines, load, send_batch, show)
from workloads import WORKLOADS, vw_lines

LEARNERS = {"`linear`": LINEAR, "the network": REFERENCE, "the default": {"task": "regression"}}
ROWS, BATCH = 20_000, 5000
PASSES = 5  # of the linear models, since the peer's start varies by as much as one takes


def cost(daemon: Daemon, connections: int, count: int, file: Path, *paths: str,
         keyed: bool = False) -> float:
    return cpu_microseconds(daemon.process.pid, count, partial(
        load, daemon.port, connections, count, file, *paths, keyed=keyed))


def write_bodies(folder: Path) -> tuple[Path, Path]:
    rows = examples(4096)
    (folder / "updates").write_bytes(lines(rows))
    (folder / "predicts").write_bytes(lines([{"x": row["x"]} for row in rows]))
    return folder / "updates", folder / "predicts"


def durable(rounds: int, folder: Path) -> None:
    updates, predicts = write_bodies(folder)
    paths = [f"/v1/learners/n{i}" for i in range(32)]
    with Daemon() as daemon:
        for path in paths:
            daemon.call("PUT", path, REFERENCE)
        one, each = [f"{paths[0]}/update"], [f"{path}/update" for path in paths]
        run = partial(cost, daemon, 32, 30_000)
        # Enough keys that each new one pushes an old one out, as on a stream that never ends.
        load(daemon.port, 32, 140_000, updates, *one, keyed=True)
        got = alternate(rounds, {
            "`/healthz`": partial(run, updates, "/healthz"),
            "`update`": partial(run, updates, *one),
            "with a key": partial(run, updates, *one, keyed=True),
            "`predict`": partial(run, predicts, f"{paths[0]}/predict"),
            "`update` of 32 learners": partial(run, updates, *each),
            "with keys": partial(run, updates, *each, keyed=True)})
    for ours, other in [("`update`", "`/healthz`"), ("with a key", "`update`"),
                        ("`update` of 32 learners", "`/healthz`"),
                        ("with keys", "`update` of 32 learners"), ("`predict`", "`/healthz`")]:
        compare(f"32 connections: {ours}, over {other}", got[ours], got[other], "µs")


def power(rounds: int, folder: Path) -> None:
    updates, _ = write_bodies(folder)
    with Daemon("--durability", "power") as daemon:
        daemon.call("PUT", "/v1/learners/n", REFERENCE)

        def updates_per_flush() -> float:
            before = counter(daemon, "commits_total")
            load(daemon.port, 64, 10_000, updates, "/v1/learners/n/update")
            return 10_000 / (counter(daemon, "commits_total") - before)

        show("`--durability power`, 64 connections",
             alternate(rounds, {"": updates_per_flush})[""], "updates a flush")


def batch_cost(definition: dict[str, str], batches: list[bytes]) -> float:
    """From a new learner, as the peer starts."""
    with Daemon() as daemon:
        daemon.call("PUT", "/v1/learners/n", definition)
        return cpu_microseconds(daemon.process.pid, BATCH * len(batches), lambda: list(
            map(partial(send_batch, daemon, "n"), batches)))


def batches(rounds: int, folder: Path, peer_folder: Path) -> None:
    for kind, make in WORKLOADS.items():
        rows, file = make(ROWS), folder / "vw"
        bodies = [lines(rows[at:at + BATCH]) for at in range(0, ROWS, BATCH)]
        file.write_text(vw_lines(rows) * PASSES)
        (folder / "vw-short").write_text(vw_lines(rows))
        got = alternate(rounds, {
            "`linear`": partial(batch_cost, LEARNERS["`linear`"], bodies * PASSES),
            "VW linear": partial(peers.vw_file, peer_folder, file, PASSES * ROWS),
            "the default": partial(batch_cost, LEARNERS["the default"], bodies),
            "VW `--nn 128`": partial(peers.vw_file, peer_folder, folder / "vw-short", ROWS,
                                     "--nn", "128"),
            **({"the network": partial(batch_cost, REFERENCE, bodies)}
               if kind == "numbers" else {})})
        for ours in filter(got.__contains__, LEARNERS):
            peer = "VW linear" if ours == "`linear`" else "VW `--nn 128`"
            compare(f"Batches of {kind}: {ours}, over {peer}", got[ours], got[peer], "µs")


def synchronous(rounds: int, folder: Path, peer_folder: Path) -> None:
    count = 10_000
    for kind, make in WORKLOADS.items():
        rows, file, vw = make(4096), folder / "updates", folder / "vw"
        file.write_bytes(lines(rows))
        vw.write_text(vw_lines(rows))
        pairs: list[tuple[str, str, list[str]]] = [
            ("`linear`", "VW's linear daemon", []),
            ("the network", "VW's daemon with `--nn 128`", ["--nn", "128"])]
        for ours, peer, flags in pairs[:2 if kind == "numbers" else 1]:
            with Daemon() as daemon:
                daemon.call("PUT", "/v1/learners/n", LEARNERS[ours])
                got = alternate(rounds, {
                    ours: partial(cost, daemon, 1, count, file, "/v1/learners/n/update"),
                    peer: partial(peers.vw_daemon, peer_folder, vw, count, *flags)})
            compare(f"One client, {kind}: {ours}, over {peer}", got[ours], got[peer], "µs")


def elec2(rounds: int, stream: Path, peer_folder: Path) -> None:
    count = 2 * BATCH
    with stream.open() as file:
        rows = [{"y": row.pop("target"), "x": {name: float(cell) for name, cell in row.items()}}
                for row in itertools.islice(csv.DictReader(file), count)]
    got = alternate(rounds, {
        "ours": partial(batch_cost, {"task": "classification"},
                        [lines(rows[:BATCH]), lines(rows[BATCH:])]),
        "peer": partial(peers.river_forest, peer_folder, stream, count)})
    compare("Batches of elec2: the default, over River's forest", got["ours"], got["peer"], "µs")
