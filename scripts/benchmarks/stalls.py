"""The longest wait of a call while many ids expire at once, and while a large learner goes."""

from __future__ import annotations

import argparse
import concurrent.futures
import os
import random
import signal
import threading
import time
from pathlib import Path
from typing import Any, Callable, Mapping

from daemon import BUILD, NDJSON, Client, Daemon
from measure import examples, lines, wait_until_empty

BIG, NEIGHBOUR = "/v1/learners/big", "/v1/learners/neighbour"
BATCH, QUIET_SECONDS, TARGET_MILLISECONDS = 10_000, 3, 50
EXAMPLE = examples(1, inputs=8)[0]
INPUTS = {"x": EXAMPLE["x"]}
TABLES = ("journal_rows", "pending", "replies", "traces", "history", "checkpoints")


def define(features: int, **params: int) -> dict[str, Any]:
    return {"task": "regression", "algorithm": "generate_and_test",
            "params": {"features": features, **params}}


def longest_waits(daemon: Daemon, calls: Mapping[str, Any],
                  event: Callable[[], object]) -> list[float]:
    """Repeats each call on a connection of its own during the event. Gives milliseconds."""
    over = threading.Event()

    def repeat(path: str) -> float:
        client, longest = Client(daemon.port), 0.0
        while not over.wait(0.002):
            began = time.monotonic()
            client.call("POST", path, calls[path])
            longest = max(longest, time.monotonic() - began)
        return longest * 1000

    with concurrent.futures.ThreadPoolExecutor(len(calls)) as pool:
        waits = pool.map(repeat, calls)
        try:
            time.sleep(0.1)
            event()
            time.sleep(0.5)  # the log is copied afterwards
        finally:
            over.set()
        return list(waits)


def wait_until_gone(daemon: Daemon, *tables: str) -> None:
    """The large learner is made first, so its number is 1."""
    wait_until_empty(daemon, *(f"{table} WHERE learner = 1" for table in tables))


def hold_ids(daemon: Daemon, count: int) -> None:
    """Random ones, which are scattered over their index as UUIDs are."""
    rng = random.Random(1)
    for start in range(0, count, BATCH):
        rows = [{**INPUTS, "id": f"{rng.getrandbits(128):032x}"}
                for _ in range(min(BATCH, count - start))]
        daemon.call("POST", BIG + "/predict", lines(rows), NDJSON)


def measure(daemon: Daemon, name: str, calls: Mapping[str, Any],
            event: Callable[[], object]) -> None:
    daemon.call("PUT", NEIGHBOUR, define(16))
    daemon.restart(signal.SIGTERM)
    os.sync()  # or a flush during the event would pay for the setting up
    for path, body in calls.items():
        daemon.call("POST", path, body)
    megabytes = daemon.db.stat().st_size / 1e6
    quiet = longest_waits(daemon, calls, lambda: time.sleep(QUIET_SECONDS))
    began = time.monotonic()
    waits = longest_waits(daemon, calls, event)
    seconds = time.monotonic() - began
    for path, before, during in zip(calls, quiet, waits):
        met = "yes" if during <= TARGET_MILLISECONDS else "NO"
        print(f"| {name} ({megabytes:.0f} MB, {seconds:.1f} s) | {path.split('/', 3)[3]} |"
              f" {before:.0f} | {during:.0f} | {met} |", flush=True)


def expiry(daemon: Daemon, ids: int) -> None:
    daemon.call("PUT", BIG, define(16))
    hold_ids(daemon, ids)

    def expire() -> None:
        daemon.call("PATCH", BIG, {"params": {"pending_ttl": 1}})
        wait_until_gone(daemon, "pending")

    measure(daemon, f"{ids:,} ids expire",
            {BIG + "/predict": INPUTS, NEIGHBOUR + "/update": EXAMPLE}, expire)


def deletion(daemon: Daemon, ids: int) -> None:
    daemon.call("PUT", BIG, define(512, trace_every=1, trace_keep=2000))
    hold_ids(daemon, ids)
    batch = lines(examples(20, inputs=8))
    for key in range(ids // 100):
        daemon.call("POST", BIG + "/update", batch, {**NDJSON, "Idempotency-Key": f"k{key}"})
    for _ in range(8):
        daemon.call("POST", BIG + "/checkpoints")

    def delete() -> None:
        daemon.call("DELETE", BIG)
        wait_until_gone(daemon, *TABLES)

    measure(daemon, "A learner is deleted",
            {NEIGHBOUR + "/predict": INPUTS, NEIGHBOUR + "/update": EXAMPLE}, delete)


def main() -> None:
    events = {"expiry": expiry, "deletion": deletion}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs="*", default=[BUILD], help="build folders")
    parser.add_argument("--ids", type=int, default=300_000)
    parser.add_argument("--only", choices=events)
    options = parser.parse_args()
    for build in options.builds:
        print(f"\n{build}: the longest wait, in milliseconds\n\n"
              f"| Event | Call | Before | During | Within {TARGET_MILLISECONDS} |\n"
              "|---|---|--:|--:|---|")
        for name in [options.only] if options.only else events:
            with Daemon(program=build / "daemon" / "coppiced") as daemon:
                events[name](daemon, options.ids)


if __name__ == "__main__":
    main()
