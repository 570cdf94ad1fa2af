"""What a second core gives, and what one learner's long work costs its callers and neighbours."""

from __future__ import annotations

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Callable

from daemon import NDJSON, Client, Daemon
from measure import (REFERENCE, alternate, compare, counter, examples, lines, send_batch,
                     wait_until_empty)

CLIENTS = 4


def rate(cores: int, prepare: Callable[[Client], None], work: Callable[[Client, int], int],
         apart: bool = False) -> float:
    """Thousands of rows a second, with the daemon and its clients held to the same cores.
    With `apart` each core has a daemon of its own, which shows what the machine can give."""
    allowed = os.sched_getaffinity(0)
    chosen = sorted(allowed)[:cores]
    daemons = []
    try:
        for share in [[core] for core in chosen] if apart else [chosen]:
            os.sched_setaffinity(0, share)
            daemons.append(Daemon())
            prepare(daemons[-1])
        os.sched_setaffinity(0, chosen)
        with ThreadPoolExecutor(CLIENTS) as pool:
            start = time.monotonic()
            rows = sum(pool.map(lambda i: work(Client(daemons[i % len(daemons)].port), i),
                                range(CLIENTS)))
            return rows / 1000 / (time.monotonic() - start)
    finally:
        os.sched_setaffinity(0, allowed)
        for daemon in daemons:
            daemon.__exit__()


def scaling(rounds: int) -> None:
    rows = examples(5000)
    updates, predicts = lines(rows), lines([{"x": row["x"]} for row in rows[:2000]])

    def create(client: Client) -> None:
        for i in range(2 * CLIENTS):
            client.call("PUT", f"/v1/learners/n{i}", REFERENCE)

    def feed(client: Client, number: int) -> int:
        for turn in range(10):
            send_batch(client, f"n{2 * number + turn % 2}", updates)
        return 10 * len(rows)

    def teach(client: Client) -> None:
        client.call("PUT", "/v1/learners/n", {"task": "regression"})
        send_batch(client, "n", updates)

    def ask(client: Client, _: int) -> int:
        for _ in range(15):
            if client.request("POST", "/v1/learners/n/predict", predicts, NDJSON).status != 200:
                raise RuntimeError("a prediction was refused")
        return 15 * 2000

    for measure, prepare, work in [("batches on 8 learners", create, feed),
                                   ("predictions on one default learner", teach, ask)]:
        got = alternate(rounds, {"one": partial(rate, 1, prepare, work),
                                 "two": partial(rate, 2, prepare, work),
                                 "apart": partial(rate, 2, prepare, work, True)})
        compare(f"Two cores over one: {measure}", got["two"], got["one"], "thousand a second")
        compare("the same by two daemons that share nothing", got["apart"], got["one"],
                "thousand a second")


def p99(daemon: Daemon, path: str, body: bytes, beside: Callable[[Client], object] | None) -> float:
    """Milliseconds. Calls are paced, since back to back most would fall between slow moments."""
    wait_until_empty(daemon, "purges")  # of deleted checkpoints, which would disturb this measure
    done, client = threading.Event(), Client(daemon.port)
    waits: list[float] = []

    def disturb() -> None:
        other = Client(daemon.port)
        while beside and not done.is_set():
            beside(other)

    with ThreadPoolExecutor() as pool:
        disturbing = pool.submit(disturb)
        try:
            until = time.monotonic() + 10
            while len(waits) < 1000 and time.monotonic() < until:
                time.sleep(0.002)
                start = time.monotonic()
                client.call("POST", path, body)
                waits.append(time.monotonic() - start)
        finally:
            done.set()
    disturbing.result()
    return sorted(waits)[len(waits) * 99 // 100] * 1000


def neighbours(rounds: int) -> None:
    rows = examples(2000)
    batch, update, predict = lines(rows), lines(rows[:1]), lines([{"x": rows[0]["x"]}])

    def checkpoint(client: Client) -> None:
        made = client.call("POST", "/v1/learners/large/checkpoints")
        client.call("DELETE", f"/v1/learners/large/checkpoints/{made['id']}")

    def refit(client: Client) -> None:
        send_batch(client, "busy", batch)

    with Daemon() as daemon:
        daemon.call("PUT", "/v1/learners/large", {**REFERENCE, "params": {"features": 4096}})
        send_batch(daemon, "large", lines(examples(3, 1000)))
        size = counter(daemon, "memory_used_bytes") / 2**20
        daemon.call("PUT", "/v1/learners/busy", {"task": "regression"})
        daemon.call("PUT", "/v1/learners/n", REFERENCE)
        for name in "busy", "busy", "n":
            send_batch(daemon, name, batch)
        others = {f"beside checkpoints of {size:.0f} MiB": checkpoint,
                  "beside a default learner's batches and refits": refit}
        for name, route, body, besides in [
                ("n", "predict", predict, others), ("n", "update", update, others),
                ("busy", "predict", predict, {"during its own learner's batches": refit})]:
            measure = partial(p99, daemon, f"/v1/learners/{name}/{route}", body)
            got = alternate(rounds, {"alone": partial(measure, None), **{
                words: partial(measure, beside) for words, beside in besides.items()}})
            for words in besides:
                compare(f"p99 of `{route}` {words}, over alone", got[words], got["alone"], "ms")
