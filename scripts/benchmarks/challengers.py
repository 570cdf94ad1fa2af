"""How often a verdict is wrong, how soon it is right, and an upgrade under kill -9.

Each run has a champion and a challenger that differ only in their seeds, on a noisy stream of its
own. The verdict is read after every example. With --released, a learner that the other build
stored from a CSV is then upgraded in place. With --streams, revision 1 learns the first third of
each CSV, and an empty challenger on the newest revision joins it for the rest. With --history, a
challenger first learns all but the end of a CSV from the kept history."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import math
import random
import signal
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from daemon import Client, Daemon
from streams import positive, print_row, read_stream, replies

LIVE, TWIN = "/v1/learners/live", "/v1/learners/twin"
STORED_ROWS, BATCH, KILL_EVERY = 1000, 25, 8


def example(task: str, rng: random.Random) -> dict[str, Any]:
    x = {name: rng.gauss(0, 1) for name in "abc"}
    level = 2 * x["a"] + 2 * x["b"] * x["c"]
    return {"x": x, "y": level + rng.gauss(0, 1) if task == "regression"
            else rng.random() < 1 / (1 + math.exp(-level))}


def first_better(daemon: Daemon, task: str, champion: dict[str, Any], run: int,
                 steps: int) -> int | None:
    """The first step at which the default learner, as a challenger, shows `better`."""
    rng = random.Random(run)
    daemon.call("PUT", LIVE, {"task": task, "seed": 2 * run, **champion})
    daemon.call("PUT", LIVE + "/challengers/c", {"algorithm": "adaptive", "seed": 2 * run + 1})
    try:
        for step in range(1, steps + 1):
            daemon.call("POST", LIVE + "/update", example(task, rng))
            if daemon.call("GET", LIVE + "/challengers/c")["verdict"] == "better":
                return step
        return None
    finally:
        daemon.call("DELETE", LIVE)


def verdicts(runs: int, steps: int) -> None:
    print("| Task | Champion | Runs | Ever `better` | First, at the median |")
    print("|---|---|--:|--:|--:|")
    champions: list[tuple[str, dict[str, Any], int, int]] = [
        ("Its equal", {}, runs // 2, steps), ("`linear`", {"algorithm": "linear"}, 5, 10 * steps)]
    with Daemon("--threads", "1") as daemon:
        for task in ("classification", "regression"):
            for title, champion, count, length in champions:
                firsts = [first_better(daemon, task, champion, run, length) for run in range(count)]
                found = sorted(step for step in firsts if step)
                print_row(task, title, str(count), str(len(found)),
                          f"{found[len(found) // 2]:,}" if found else "")


def patience(streams: list[Path]) -> None:
    print("\n| Stream | Champion's start | Examples | First `better` | Loss | Champion's "
          "| Verdict |\n|---|--:|--:|--:|--:|--:|---|")
    with Daemon("--threads", "1") as daemon:
        for stream in streams:
            task, examples = read_stream(stream)
            daemon.call("PUT", LIVE, {"task": task, "revision": 1})
            lead = len(list(replies(daemon, LIVE, examples[:len(examples) // 3])))
            daemon.call("PUT", LIVE + "/challengers/upgrade", {})
            first = None
            for start in range(lead, len(examples), BATCH):
                daemon.call("POST", LIVE + "/update", examples[start:start + BATCH])
                seen = daemon.call("GET", LIVE + "/challengers/upgrade")
                first = first or (seen["count"] if seen["verdict"] == "better" else None)
            daemon.call("DELETE", LIVE)
            print_row(stream.stem, f"{lead:,}", f"{seen['count']:,}", f"{first:,}" if first else "",
                      f"{seen['loss']:.3g}", f"{seen['champion_loss']:.3g}", seen["verdict"])


def through_a_kill(daemon: Daemon, rng: random.Random, method: str, path: str, body: Any) -> Any:
    """Kills the daemon at some moment of the call, and sends the call again under its key."""
    key = {"Idempotency-Key": str(rng.random())}
    timer = threading.Timer(rng.uniform(0, 0.02), daemon.process.kill)
    timer.start()
    with contextlib.suppress(OSError, http.client.HTTPException):
        daemon.request(method, path, body, key)
    timer.join()
    daemon.restart()
    return daemon.call(method, path, body, key)


def upgrade(released: Path, stream: Path) -> None:
    task, examples = read_stream(stream)
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        with Daemon(folder=Path(folder), program=released) as old:
            for learner in (LIVE, TWIN):
                old.call("PUT", learner, {"task": task})
                old.call("POST", learner + "/update", examples[:STORED_ROWS])
            old.stop(signal.SIGTERM)
        with Daemon(folder=Path(folder)) as daemon, Daemon() as calm:
            calm.call("PUT", LIVE + "/snapshot", daemon.request("GET", LIVE + "/snapshot").body)
            calm.call("PUT", LIVE + "/challengers/upgrade", {})
            through_a_kill(daemon, rng, "PUT", LIVE + "/challengers/upgrade", {})
            kills, changed, lost, first = 2, 0, 0, None
            for number, start in enumerate(range(STORED_ROWS, len(examples), BATCH)):
                batch, killed = examples[start:start + BATCH], number % KILL_EVERY == 0
                said = (through_a_kill(daemon, rng, "POST", LIVE + "/update", batch) if killed
                        else daemon.call("POST", LIVE + "/update", batch))
                kills += killed
                changed += said != daemon.call("POST", TWIN + "/update", batch)
                calm.call("POST", LIVE + "/update", batch)
                seen = daemon.call("GET", LIVE + "/challengers/upgrade")
                lost += seen != calm.call("GET", LIVE + "/challengers/upgrade")
                first = first or (seen["count"] if seen["verdict"] == "better" else None)
            now = through_a_kill(daemon, rng, "POST", LIVE + "/challengers/upgrade/promote", None)
            calm.call("POST", LIVE + "/challengers/upgrade/promote")
            lost += (daemon.call("POST", LIVE + "/predict", examples[:BATCH])
                     != calm.call("POST", LIVE + "/predict", examples[:BATCH]))
    print(f"\n{stream.stem}: `better` after {first} examples; in the end a loss of "
          f"{seen['loss']:.3g} against {seen['champion_loss']:.3g}, and revision {now['revision']} "
          f"at step {now['step']}.\n{kills} kills; {changed} batches answered otherwise than "
          f"without a challenger; {lost} differences from a daemon that was never killed.")


def from_history(stream: Path) -> None:
    task, examples = read_stream(stream)
    kept, rest = examples[:-STORED_ROWS], examples[-STORED_ROWS:]
    with Daemon() as daemon, ThreadPoolExecutor(1) as pool:
        daemon.call("PUT", LIVE, {"task": task, "revision": 1, "params": {"keep_history": 1e9}})
        list(replies(daemon, LIVE, kept))
        through_a_kill(daemon, random.Random(0), "PUT", LIVE + "/challengers/killed", {})
        began, waits = time.monotonic(), []
        creation = pool.submit(Client(daemon.port).call, "PUT", LIVE + "/challengers/taught", {})
        while not creation.done():
            sent = time.monotonic()
            daemon.call("POST", LIVE + "/predict", {"x": rest[0]["x"]})
            waits.append(time.monotonic() - sent)
            time.sleep(0.005)
        print(f"\n{stream.stem}: {creation.result()['history']:,} kept examples took "
              f"{time.monotonic() - began:.1f} s; the slowest of {len(waits)} predictions "
              f"meanwhile, {1000 * max(waits):.0f} ms.")
        daemon.call("PUT", LIVE + "/challengers/empty", {"from": "empty"})
        daemon.call("POST", LIVE + "/update", rest)
        for seen in daemon.call("GET", LIVE + "/challengers")["challengers"]:
            print(f"{seen['name']}: a loss of {seen['loss']:.6g} against "
                  f"{seen['champion_loss']:.3g}, {seen['count']:,} examples later.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench challengers", description=__doc__)
    parser.add_argument("--runs", type=positive, default=200, help="half for each task")
    parser.add_argument("--steps", type=positive, default=1000, help="in a run; default 1000")
    parser.add_argument("--released", type=Path, nargs=2, metavar=("COPPICED", "CSV"))
    parser.add_argument("--streams", type=Path, nargs="+", metavar="CSV")
    parser.add_argument("--history", type=Path, metavar="CSV")
    options = parser.parse_args()
    verdicts(options.runs, options.steps)
    if options.released:
        upgrade(*options.released)
    if options.streams:
        patience(options.streams)
    if options.history:
        from_history(options.history)


if __name__ == "__main__":
    main()
