"""Random calls to a learner, and the check that an undisturbed twin answers them alike."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Any, Iterator

from daemon import Client, Reply
from specimens import Specimen


@dataclass
class Call:
    kind: str
    path: str
    body: Any = None
    checkpoint: int = 0  # the one to restore


class Mismatch(Exception):
    pass


def require(holds: bool, message: str) -> None:
    if not holds:
        raise Mismatch(message)


def story(learner: Specimen, tag: str, rng: random.Random, taken: list[int]) -> Iterator[Call]:
    """A few calls that belong together. A restore goes to one of the checkpoints `taken`."""
    roll = rng.random()
    if roll < 0.07:
        yield Call("checkpoint", "checkpoints", {"label": tag})
    elif roll < 0.12 and taken:
        yield Call("restore", "", checkpoint=rng.choice(taken[-3:]))
    elif roll < 0.14:
        yield Call("patch", "", {"params": {"metrics_window": rng.randint(10, 60)}})
    elif learner.task == "control":
        for turn in learner.episode(rng, tag, rng.randint(1, 3)):
            yield Call("act", "act", turn)
    elif roll < 0.25 or (learner.task == "choice" and roll > 0.6):
        for route, body in learner.late(rng, tag):
            yield Call("choice" if learner.task == "choice" else "late label", route, body)
    elif roll < 0.45:
        yield Call("batch", "update", [learner.example(rng) for _ in range(rng.randint(2, 99))])
    else:
        yield Call("update", "update", learner.example(rng))


def send(client: Client, learner: Specimen, call: Call, checkpoint: int,
         headers: dict[str, str]) -> Reply:
    if call.kind == "patch":
        return client.request("PATCH", learner.path, call.body, headers)
    path = f"checkpoints/{checkpoint}/restore" if call.kind == "restore" else call.path
    return client.request("POST", f"{learner.path}/{path}", call.body, headers)


def answers_in(reply: Reply) -> list[dict[str, Any]]:
    """Without the warning that a retry gets if a restore has undone its call meanwhile."""
    answers = reply.json if isinstance(reply.json, list) else [reply.json]
    return [{**answer, "warnings": [warning for warning in answer.get("warnings", [])
                                    if "a restore has undone" not in warning]}
            for answer in answers]


def replay(twin: Client, learner: Specimen, order: list[str],
           acknowledged: dict[str, tuple[Call, Reply]]) -> None:
    """Sends the twin the acknowledged calls, in the order in which their keys were stored."""
    require(sorted(order) == sorted(acknowledged),
            f"{learner.name}: lost or invented {set(order) ^ set(acknowledged)}")
    twin.call("PUT", learner.path, learner.definition)
    same_checkpoint = {0: 0}  # ids differ, since automatic checkpoints take some
    for key in order:
        call, first = acknowledged[key]
        again = send(twin, learner, call, same_checkpoint[call.checkpoint], {})
        if call.kind in ("checkpoint", "restore", "patch"):
            same = again.status == first.status and again.json["step"] == first.json["step"]
        elif "Idempotency-Undone" in first.headers:
            same = answers_in(again) == answers_in(first)
        else:
            same = again.body == first.body
        require(same, f"{learner.name} {key}: {first.body[:300]!r}, but the twin's is "
                      f"{again.body[:300]!r}")
        if call.kind == "checkpoint":
            same_checkpoint[first.json["id"]] = again.json["id"]
