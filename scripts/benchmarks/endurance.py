"""Memory, database size and start-up time as one learner takes ten million updates."""

from __future__ import annotations

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from daemon import Daemon
from measure import cpu_seconds, lines, resident_bytes, send_batch

PATH = "/v1/learners/stream"
BATCH, MIB = 1000, 1 << 20


def make_batch(rng: random.Random) -> bytes:
    """Eight numbers, and an id column that is past the cap on levels."""
    rows = []
    for _ in range(BATCH):
        numbers = [round(rng.gauss(0, 1), 3) for _ in range(8)]
        x: dict[str, object] = dict(zip("abcdefgh", numbers))
        x["user"] = f"u{rng.randrange(10**9)}"
        rows.append({"x": x, "y": numbers[0] * numbers[1] + numbers[2] > 0})
    return lines(rows)


def start_after_kill(daemon: Daemon, step: int) -> tuple[float, float]:
    """Wall and CPU seconds to the first prediction, from a copy of the files as they are now."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("coppice.db-wal", "coppice.db"):
            shutil.copy(daemon.folder / name, folder)
        began = time.monotonic()
        with Daemon(folder=Path(folder)) as copy:
            if copy.call("POST", PATH + "/predict", {"x": {"a": 1}})["step"] != step:
                raise RuntimeError("the copy has lost updates")
            return time.monotonic() - began, cpu_seconds(copy.process.pid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=10_000_000)
    parser.add_argument("--algorithm", default="adaptive")
    options = parser.parse_args()
    rng = random.Random(1)
    batches = [make_batch(rng) for _ in range(100)]
    print("| Updates | Resident MiB | Learner MiB | Database MiB | Log MiB | Start, s | CPU, s |")
    print("|---|---|---|---|---|---|---|")
    with Daemon() as daemon:
        daemon.call("PUT", PATH, {"task": "classification", "algorithm": options.algorithm})
        step = 0
        for tenth in range(1, 11):
            while step < options.updates * tenth // 10:
                send_batch(daemon, "stream", rng.choice(batches))
                step += BATCH
            sizes = [resident_bytes(daemon.process.pid), daemon.call("GET", PATH)["memory"],
                     *((daemon.folder / name).stat().st_size
                       for name in ("coppice.db", "coppice.db-wal"))]
            cells = [f"{step:,}", *(f"{size / MIB:.1f}" for size in sizes),
                     *(f"{seconds:.2f}" for seconds in start_after_kill(daemon, step))]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
