"""Memory and error as one learner meets ten million distinct ids, or as many distinct words.

Beside the ids or words that never come again, each row has one of 200 live items. An item has an
effect of its own (deviation 10, noise 1) and gives way to a new one after about 100 rows of its
own, so the error stays low only while the learner goes on taking new ones in."""

from __future__ import annotations

import argparse
import random
import sys
from statistics import fmean
from typing import Iterator

from daemon import NDJSON, Daemon
from measure import cpu_seconds, resident_bytes, send_batch

PATH = "/v1/learners/stream"
BATCH, LIVE, ROWS_PER_ITEM = 2000, 200, 100
PER_ROW = {"ids": 4, "words": 20}
MIB = 1 << 20
BUDGET_MIB = 50  # the table's, as docs/inputs.md states it; here the whole learner must fit


def spell(number: int) -> str:
    """A different word for each number under 2^32."""
    return f"w{number * 2654435761 % 2**32:08x}"


def rows(kind: str) -> Iterator[tuple[str, float]]:
    """Each row's x as JSON, and its y."""
    rng = random.Random(1)
    effects = [rng.gauss(0, 10) for _ in range(LIVE)]
    for row in range(sys.maxsize):
        oldest = row // ROWS_PER_ITEM
        if row % ROWS_PER_ITEM == 0:
            effects[(oldest - 1) % LIVE] = rng.gauss(0, 10)
        item = oldest + rng.randrange(LIVE)
        y = round(effects[item % LIVE] + rng.gauss(0, 1), 2)
        fresh = map(spell, range(row * PER_ROW[kind], (row + 1) * PER_ROW[kind]))
        if kind == "ids":
            ids = "".join(f'"id{i}":"{word}",' for i, word in enumerate(fresh))
            yield f'{{{ids}"item":"i{item}"}}', y
        else:
            yield f'{{"text":"{" ".join(fresh)} i{item}"}}', y


def run(algorithm: str, kind: str, distinct: int) -> bool:
    """Prints a line of the table, and returns whether the learner kept to the budget."""
    batches = max(distinct // PER_ROW[kind] // BATCH, 10)
    scored = max(batches // 50, 1)
    stream = rows(kind)
    errors: list[float] = []
    sizes: list[float] = []
    with Daemon() as daemon:
        daemon.call("PUT", PATH, {"task": "regression", "algorithm": algorithm})
        for number in range(batches):
            batch = [next(stream) for _ in range(BATCH)]
            body = "".join(f'{{"x":{x},"y":{y}}}\n' for x, y in batch).encode()
            if 0 <= number - batches // 10 < scored or number >= batches - scored:
                replies = daemon.call("POST", PATH + "/update", body, NDJSON)
                errors += [abs(reply["prediction"] - y) for reply, (_, y) in zip(replies, batch)]
            else:
                send_batch(daemon, "stream", body)
            sizes.append(daemon.call("GET", PATH)["memory"] / MIB)
        half = len(errors) // 2
        print(f"| `{algorithm}` | {kind} | {batches * BATCH:,} | {sizes[batches // 10]:.1f} "
              f"| {max(sizes):.1f} | {resident_bytes(daemon.process.pid, 'VmHWM') / MIB:.0f} "
              f"| {fmean(errors[:half]):.2f} | {fmean(errors[half:]):.2f} "
              f"| {cpu_seconds(daemon.process.pid) / (batches * BATCH) * 1e6:.0f} |", flush=True)
    return max(sizes) <= BUDGET_MIB


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench budget", description=__doc__)
    parser.add_argument("--distinct", type=int, default=10_000_000)
    parser.add_argument("--algorithm", nargs="+", default=["linear", "adaptive"])
    parser.add_argument("--kind", nargs="+", choices=PER_ROW, default=list(PER_ROW))
    options = parser.parse_args()
    print("| Learner | Distinct | Rows | MiB after a tenth | Most MiB | Daemon's peak, MiB "
          "| Error after a tenth | Error at the end | µs a row |\n"
          "|---|---|--:|--:|--:|--:|--:|--:|--:|")
    kept = [run(algorithm, kind, options.distinct)
            for algorithm in options.algorithm for kind in options.kind]
    if not all(kept):
        sys.exit(f"a learner passed its budget of {BUDGET_MIB} MiB")


if __name__ == "__main__":
    main()
