"""Callers that write with keys and read, each call at a random node, and judge what they hear."""

from __future__ import annotations

import collections
import http.client
import itertools
import random
import threading
import time
from typing import Any, Callable, Sequence

from daemon import Client, Reply
from postgres import PATIENCE, wait_for
from specimens import Specimen
from twins import Call, Mismatch, require, send, story

WRITERS, READERS = 6, 2
PAUSE = 0.04  # seconds between a caller's calls, and before it tries again
# Seconds after which a try is given up. The short ones keep calls flowing past a silent node, and
# leave copies of a call in flight beside its retry. The long one hears out a call that is held.
TIMEOUTS = (0.5, 1, 1, 5)
PASSING = {"cut_off", "starting", "shutting_down", "not_owner", "owner_unreachable",
           "storage_failed"}


class Traffic:
    def __init__(self, ports: Sequence[int], learners: list[Specimen], seed: int) -> None:
        self.ports, self.learners = ports, learners
        # A restore takes the step back, so it is for learners whose step is not watched.
        self.restored = {each.name for each in learners[3::4]}
        self.watched = [each for each in learners if each.name not in self.restored]
        self.acknowledged: dict[str, dict[str, tuple[Call, Reply]]] = {
            each.name: {} for each in learners}
        self.checkpoints: dict[str, list[int]] = {each.name: [] for each in learners}
        self.lock = threading.Lock()  # for the next four
        self.steps = {each.name: 0 for each in self.watched}  # the highest that anyone has heard
        self.heard: collections.Counter[str] = collections.Counter()
        self.served_since = {each.name: 0.0 for each in learners}  # the newest answered call began
        self.longest = 0.0
        self.began = [0.0] * WRITERS  # each writer's latest call
        self.failures: list[BaseException] = []
        self.stopping = self.abandoned = False
        self.threads = [
            threading.Thread(target=self.guard, daemon=True, args=(
                self.write if index < WRITERS else self.read, index,
                random.Random(f"{seed} {index}"))) for index in range(WRITERS + READERS)]
        for thread in self.threads:
            thread.start()

    def guard(self, work: Callable[[int, random.Random], None], index: int,
              rng: random.Random) -> None:
        try:
            work(index, rng)
        except BaseException as failure:
            self.failures.append(failure)

    def hear(self, ask: Callable[[], Reply]) -> Reply | None:
        """None if the caller should try again."""
        try:
            reply = ask()
        except (OSError, http.client.HTTPException) as error:
            self.count("timed out" if isinstance(error, TimeoutError) else "no connection")
            return None
        if reply.status != 503:
            return reply
        require(reply.headers.get("Retry-After", "").isdigit(),
                f"a 503 has no Retry-After: {reply.body!r}")
        require(reply.json["code"] in PASSING, f"a 503 will not pass: {reply.body!r}")
        self.count(reply.json["code"] + (" (outcome unknown)" if "outcome" in reply.json else ""))
        return None

    def count(self, what: str) -> None:
        with self.lock:
            self.heard[what] += 1

    def note_step(self, learner: Specimen, reply: Reply) -> None:
        answer: Any = reply.json
        step = (answer[-1] if isinstance(answer, list) else answer).get("step", 0)
        with self.lock:
            if learner.name in self.steps:
                self.steps[learner.name] = max(self.steps[learner.name], step)

    def insist(self, clients: list[Client], learner: Specimen, call: Call, key: str,
               rng: random.Random) -> Reply:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and not self.abandoned:
            client = rng.choice(clients)
            if reply := self.hear(
                    lambda: send(client, learner, call, call.checkpoint, {"Idempotency-Key": key})):
                return reply
            time.sleep(PAUSE)
        raise Mismatch(f"{learner.name}: no node answered {key} in {PATIENCE} s")

    def write(self, index: int, rng: random.Random) -> None:
        clients = [Client(port, timeout) for port in self.ports for timeout in TIMEOUTS]
        keys = (f"{index}-{n}" for n in itertools.count())
        while not self.stopping:
            # Going for the neglected one makes writers race, and shows a recovery sooner.
            learner = (rng.choice(self.learners) if rng.random() < 0.5
                       else min(self.learners, key=lambda each: self.served_since[each.name]))
            for call in story(learner, next(keys), rng, self.checkpoints[learner.name]):
                key, began = next(keys), time.monotonic()
                self.began[index] = began
                reply = self.insist(clients, learner, call, key, rng)
                with self.lock:
                    self.longest = max(self.longest, time.monotonic() - began)
                    self.served_since[learner.name] = max(self.served_since[learner.name], began)
                if call.kind == "act" and reply.status == 422 and learner.name in self.restored:
                    break  # a restore has closed the episode
                require(reply.status < 300, f"{learner.name} {call.kind} {key}: {reply.body!r}")
                self.acknowledged[learner.name][key] = call, reply
                self.note_step(learner, reply)
                if "Idempotency-Replayed" in reply.headers:
                    self.count("answered from its key")
                if call.kind == "checkpoint" and learner.name in self.restored:
                    self.checkpoints[learner.name].append(reply.json["id"])
                time.sleep(PAUSE)

    def begin_read(self, client: Client, learner: Specimen,
                   rng: random.Random) -> Callable[[], object]:
        """Sends a read, and gives the function that waits for its reply and judges it."""
        floor = self.steps[learner.name]
        method, route, body = rng.choice([("GET", "", None), ("GET", "/metrics", None)] + [
            ("POST", "/predict", {"x": learner.example(rng)["x"]})] * (learner.task != "choice"))

        def finish() -> None:
            if reply := self.hear(client.receive):
                require(reply.status == 200, f"{method} {learner.name}{route}: {reply.body!r}")
                require(reply.json["step"] >= floor, f"{method} {learner.name}{route} on port "
                        f"{client.connection.port} showed step {reply.json['step']} after {floor}")
                self.note_step(learner, reply)
                self.count("reads")

        try:
            client.send(method, learner.path + route, body)
        except OSError:
            return lambda: self.count("no connection")
        return finish

    def read(self, _: int, rng: random.Random) -> None:
        clients = [Client(port, timeout) for port in self.ports for timeout in TIMEOUTS[:2]]
        while not self.stopping:
            self.begin_read(rng.choice(clients), rng.choice(self.watched), rng)()
            time.sleep(PAUSE / 4)

    def check(self) -> None:
        if self.failures:
            raise self.failures[0]

    def recover(self) -> None:
        """Until every call under way has its answer, and every learner has taken a newer one."""
        now = time.monotonic()

        def recovered() -> bool:
            self.check()
            return min(*self.began, *self.served_since.values()) > now

        wait_for("service to return", recovered)

    def take_longest_wait(self) -> float:
        """Of the writes that were answered since this was last asked, from their first try."""
        with self.lock:
            longest, self.longest = self.longest, 0
        return longest

    def __enter__(self) -> Traffic:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stopping, self.abandoned = True, failure is not None
        for thread in self.threads:
            thread.join()
        if not failure:
            self.check()
