"""Forgets a bad batch and then a person of a real stream, under calls and under kill -9.

The person is the commonest value of the input that you name, and the bad batch is rows with each
other's targets. The learner is compared with a twin, in another daemon, that was sent neither."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import random
import shutil
import statistics
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from daemon import Client, Daemon
from streams import Example, positive, print_row, read_stream, replies

LEARNER = "/v1/learners/live"
PARAMS = {"keep_history": 30 * 86400, "checkpoint_every": 86400}
BAD_ROWS, PAUSE, SCRUB_SECONDS = 1000, 0.001, 30


class Story(NamedTuple):
    task: str
    where: dict[str, str]
    first: list[Example]
    bad: list[Example]
    second: list[Example]
    spare: list[Example]  # sent while it forgets

    def others(self, examples: list[Example]) -> list[Example]:
        return [one for one in examples if not self.where.items() <= one["x"].items()]

    def on_disk(self, daemon: Daemon) -> int:
        (value,) = self.where.values()
        return sum(path.read_bytes().count(value.encode())
                   for path in daemon.folder.glob("coppice.db*"))


def read_story(stream: Path, name: str) -> Story:
    task, examples = read_stream(stream)
    if name not in examples[0]["x"] or len(examples) < 3 * BAD_ROWS:
        raise SystemExit(f"{stream} needs a column {name} and {3 * BAD_ROWS} rows")
    for one in examples:
        one["x"][name] = f"<{one['x'][name]}>"  # so that no id is part of another
    person = Counter(one["x"][name] for one in examples).most_common(1)[0][0]
    third, end = len(examples) // 3, len(examples) * 4 // 5
    batch = examples[third:third + BAD_ROWS]
    bad = [{"x": one["x"], "y": other["y"]} for one, other in zip(batch, reversed(batch))]
    story = Story(task, {name: person}, examples[:third], bad, examples[third + BAD_ROWS:end], [])
    return story._replace(spare=story.others(examples[end:]))


def state(client: Client) -> bytes:
    """The part of a snapshot that holds the model, its challengers and its scores."""
    snapshot, size = client.request("GET", LEARNER + "/snapshot").body, 0
    for at in range(9, 19):
        size |= (snapshot[at] & 127) << 7 * (at - 9)
        if snapshot[at] < 128:
            break
    return snapshot[at + 1:at + 1 + size]


def teach(daemon: Daemon, story: Story, definition: dict[str, Any], spared: bool) -> None:
    """Leaves the person in a checkpoint, a waiting id and a kept reply too."""
    first, second = story.first, story.bad + story.second
    if spared:
        first, second = story.others(first), story.others(story.second)
    daemon.call("PUT", LEARNER, {"task": story.task, "params": PARAMS, **definition})
    list(replies(daemon, LEARNER, first))
    daemon.call("POST", LEARNER + "/checkpoints")
    list(replies(daemon, LEARNER, second))
    if not spared:
        visit = {"id": "visit", "x": {**story.first[0]["x"], **story.where}, "explain": True}
        daemon.call("POST", LEARNER + "/predict", visit, {"Idempotency-Key": "visit"})


def forget_batch(client: Client, story: Story) -> Any:
    steps = [len(story.first) + 1, len(story.first) + len(story.bad)]
    return client.call("POST", LEARNER + "/forget", {"steps": steps})


def forget_person(client: Client, story: Story) -> Any:
    return client.call("POST", LEARNER + "/forget", {"where": story.where})


def keep_calling(port: int, route: str, examples: list[Example],
                 done: threading.Event) -> list[float]:
    """The milliseconds that each call took."""
    client, waits = Client(port), []
    for one in examples:
        start = time.perf_counter()
        client.call("POST", LEARNER + route, one)
        waits.append((time.perf_counter() - start) * 1e3)
        if done.wait(PAUSE):
            break
    return waits


def under_calls(story: Story, definition: dict[str, Any]) -> None:
    with Daemon() as daemon, Daemon() as twin, ThreadPoolExecutor() as pool:
        teach(daemon, story, definition, spared=False)
        mentions, done = story.on_disk(daemon), threading.Event()
        asks = [{"x": one["x"]} for one in story.spare] * 100
        predictions = pool.submit(keep_calling, daemon.port, "/predict", asks, done)
        updates = pool.submit(keep_calling, daemon.port, "/update", story.spare, done)
        try:
            forget_batch(daemon, story)
            start = time.perf_counter()
            reply = forget_person(daemon, story)
            seconds = time.perf_counter() - start
        finally:
            done.set()
        waits, sent = predictions.result(), len(updates.result())
        teach(twin, story, definition, spared=True)
        list(replies(twin, LEARNER, story.spare[:sent]))
        same = reply["exact"] and state(daemon) == state(twin)
        print_row(f"`{definition['algorithm']}` {definition['revision']}", f"{seconds:.2f}",
                  f"{sent:,}", f"{statistics.quantiles(waits, n=100)[-1]:.1f}",
                  f"{max(waits):.0f}", "yes" if same else "NO", str(mentions),
                  str(story.on_disk(daemon)))


def outcome_of_kill(folder: Path, story: Story, delay: float, before: bytes, after: bytes) -> str:
    with Daemon(folder=folder) as daemon:
        state(daemon)  # loads it
        killer = threading.Timer(delay, daemon.process.kill)
        killer.start()
        answered = False
        with contextlib.suppress(OSError, http.client.HTTPException):
            answered = bool(forget_person(daemon, story))
        killer.join()
        daemon.restart()
        found = state(daemon)
        if found == before and not answered:
            return "as before"
        deadline = time.monotonic() + (0 if answered else SCRUB_SECONDS)
        while story.on_disk(daemon) and time.monotonic() < deadline:
            time.sleep(0.05)
        if found != after or story.on_disk(daemon):
            return "WRONG"
        return "forgotten and answered" if answered else "forgotten but unanswered"


def under_kills(story: Story, kills: int) -> None:
    """The kills home in on the commit: each is later after "as before", and otherwise earlier."""
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        stored, copy = Path(scratch, "stored"), Path(scratch, "copy")
        with Daemon() as daemon:
            teach(daemon, story, {}, spared=False)
            forget_batch(daemon, story)
            before = state(daemon)
            daemon.stop()
            shutil.copytree(daemon.folder, stored)
            daemon.start()
            start = time.perf_counter()
            forget_person(daemon, story)
            delay, after = time.perf_counter() - start, state(daemon)
        for _ in range(kills):
            shutil.copytree(stored, copy)
            outcome = outcome_of_kill(copy, story, delay, before, after)
            shutil.rmtree(copy)
            outcomes[outcome] += 1
            delay *= random.uniform(1, 1.1) ** (1 if outcome == "as before" else -1)
    print(f"\n{kills} kills:", ", ".join(f"{n} {name}" for name, n in outcomes.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stream", type=Path, help="a CSV whose last column is the target")
    parser.add_argument("input", help="the column that names a person")
    parser.add_argument("--kills", type=positive, default=40, help="default %(default)s")
    options = parser.parse_args()
    story = read_story(options.stream, options.input)
    good = story.first + story.second
    print(f"{len(good):,} examples, {len(good) - len(story.others(good))} of them the person's, "
          f"and a bad batch of {len(story.bad):,}\n")
    print("| Algorithm | Seconds | Updates meanwhile | Prediction, p99 ms | Longest, ms "
          "| Equals the twin | Ids on disk before | After |\n|---|--:|--:|--:|--:|---|--:|--:|")
    with Daemon() as daemon:
        algorithms = daemon.call("GET", "/v1/algorithms")["algorithms"]
    for one in algorithms:
        for revision in one["revisions_by_task"].get(story.task, []):
            under_calls(story, {"algorithm": one["name"], "revision": revision})
    under_kills(story, options.kills)


if __name__ == "__main__":
    main()
