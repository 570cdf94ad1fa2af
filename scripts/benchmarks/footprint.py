"""What the process really holds: under a limit, around one large learner, and with a million."""

from __future__ import annotations

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Callable

from daemon import Client, Daemon
from measure import (LINEAR, REFERENCE, Sample, alternate, compare, counter, examples, lines,
                     load, resident_bytes, send_batch, show)
from workloads import texts

MIB = 2**20


def peak(daemon: Daemon) -> float:
    return resident_bytes(daemon.process.pid, "VmHWM") / MIB


def overflow(rounds: int, limit: int = 256) -> None:
    """Networks of 12 MiB among learners of text, whose memory is in many small blocks."""
    wide: dict[str, Any] = {**REFERENCE, "params": {"features": 1024}}
    learners = [(wide, lines(examples(20, 1000)))] * 64 + [(LINEAR, lines(texts(200)))] * 128

    def use(port: int, seed: int) -> None:
        client, draw = Client(port), random.Random(seed)
        for number in [*range(seed, len(learners), 4), *draw.choices(range(len(learners)), k=60)]:
            definition, batch = learners[number]
            client.call("PUT", f"/v1/learners/n{number}", definition)
            send_batch(client, f"n{number}", batch)

    def run() -> float:
        with Daemon("--memory", f"{limit}M") as daemon, ThreadPoolExecutor() as pool:
            list(pool.map(partial(use, daemon.port), range(4)))
            return peak(daemon)

    compare("Peak with four clients and over 768 MiB of learners, over `--memory`",
            alternate(rounds, {"": run})[""], Sample([limit] * rounds), "MiB")


def large(rounds: int) -> None:
    """Each peak is counted from what the daemon held before it had the learner."""
    path = "/v1/learners/n"
    peaks: dict[str, Sample] = {}
    sizes = Sample([])
    for _ in range(rounds):
        with Daemon("--memory", "4G") as daemon:
            idle = peak(daemon)

            def note(name: str, work: Callable[[], object]) -> None:
                Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")  # resets the peak
                work()
                peaks.setdefault(name, Sample([])).values.append(peak(daemon) - idle)

            daemon.call("PUT", path, {**REFERENCE, "params": {"features": 4096}})
            send_batch(daemon, "n", lines(examples(3, 6000)))
            sizes.values.append(counter(daemon, "memory_used_bytes") / MIB)
            note("a checkpoint", partial(daemon.call, "POST", f"{path}/checkpoints"))
            daemon.restart(signal.SIGTERM)
            note("a load", partial(daemon.call, "GET", path))
            note("an export", partial(daemon.request, "GET", f"{path}/snapshot"))
            note("a restore", partial(daemon.call, "POST", f"{path}/checkpoints/" + str(next(
                each["id"] for each in daemon.call("GET", f"{path}/checkpoints")["checkpoints"]
                if each["kind"] == "user")) + "/restore"))
            snapshot = daemon.request("GET", f"{path}/snapshot").body
            daemon.call("DELETE", path)
            daemon.restart(signal.SIGTERM)
            note("an import", partial(daemon.call, "PUT", f"{path}/snapshot", snapshot))
    for name, sample in peaks.items():
        compare(f"Peak during {name}, over the learner's size", sample, sizes, "MiB")


def populate(daemon: Daemon, folder: Path, count: int) -> None:
    """Creates and teaches so many `linear` learners."""
    (folder / "create").write_bytes(lines([LINEAR]))
    (folder / "teach").write_bytes(lines(examples(1000, 8)))
    load(daemon.port, 32, count, folder / "create", "/v1/learners/########", options=["--put"])
    load(daemon.port, 32, count, folder / "teach", "/v1/learners/########/update")


def page_milliseconds(daemon: Daemon) -> float:
    start = time.monotonic()
    for after in "0123456789" * 20:
        daemon.request("GET", f"/v1/learners?limit=100&after={after}")
    return (time.monotonic() - start) / 200 * 1000


def many(rounds: int, folder: Path, count: int) -> None:
    def restart() -> float:
        name = random.randrange(count) * 0x9e3779b1 % 2**32
        ask = "POST", f"/v1/learners/{name:08x}/predict", {"x": examples(1, 8)[0]["x"]}
        expected = daemon.call(*ask)
        daemon.stop(signal.SIGKILL)
        start = time.monotonic()
        daemon.start()
        if daemon.call(*ask) != expected or not expected["step"]:
            raise RuntimeError("the prediction changed")
        return time.monotonic() - start

    with Daemon("--memory", "2G") as daemon, Daemon() as small:
        idle = resident_bytes(daemon.process.pid)
        populate(small, folder, 1000)
        populate(daemon, folder, count)
        calls = max(count // 5, 32)
        seconds = load(daemon.port, 32, calls, folder / "teach", "/v1/learners/########/update",
                       options=["--among", str(count)])[0]
        show(f"{count:,} `linear` learners, updated at random", Sample([calls / seconds]),
             "a second")
        compare("their peak, over `--memory`", Sample([peak(daemon)]), Sample([2048]), "MiB")
        got = alternate(rounds, {"many": partial(page_milliseconds, daemon),
                                 "few": partial(page_milliseconds, small)})
        compare("a page of their listing, over that of 1,000", got["many"], got["few"], "ms")
        show("from a start after `kill -9` to the same prediction",
             alternate(rounds, {"": restart})[""], "s")
        show("an unloaded learner",
             Sample([(resident_bytes(daemon.process.pid) - idle) / count]), "bytes")
