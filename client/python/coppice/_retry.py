"""Trying again: at which node, after what pause, and what the last answer then means."""

from __future__ import annotations

import random
import time
from typing import Any

from ._errors import Conflict, Error, NotFound, Unavailable
from ._transport import Attempt, Call, Node

FIRST_CONTACT_SECONDS = 1.5
LONGEST_PAUSE_SECONDS = 2

_SPREAD = random.SystemRandom()  # leaves the sequence of a program that seeds `random` alone


class Nodes:
    """The daemons that a client may call, starting with the last that answered."""

    def __init__(self, nodes: list[Node], token: str | None, timeout: float,
                 patience: float) -> None:
        self.nodes, self.token, self.timeout, self.patience = nodes, token, timeout, patience
        self.current = 0
        self.ever_reached = False

    def send(self, call: Call) -> Any:
        failures: list[Attempt] = []
        left: dict[str, str] = {}
        pause, first_failure = 0.05, None
        while True:
            hopeful, first = False, self.current
            for turn in range(len(self.nodes)):
                self.current = place = (first + turn) % len(self.nodes)
                attempt = self.nodes[place].attempt(call, self.token, self.timeout)
                error = attempt.error
                self.ever_reached |= not error or bool(error.status) or attempt.unanswered
                if error is None:
                    return attempt.reply
                failures.append(attempt)
                if not _is_nodes_fault(attempt, error):
                    hopeful = _may_pass(error)
                    left.clear()
                    break
                hopeful |= _may_pass(error)
                left[self.nodes[place].url] = error.code
                self.current = (place + 1) % len(self.nodes)
            first_failure = first_failure or time.monotonic()
            remaining = first_failure + self._patience() - time.monotonic()
            if not hopeful or remaining <= 0:
                break
            time.sleep(min(remaining, max(pause, attempt.retry_after) * _SPREAD.uniform(1, 1.25)))
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        assert error is not None
        if len(left) > 1:
            error.detail += "; tried " + ", ".join(f"{url} ({code})" for url, code in left.items())
        told_unknown = any(each.error and each.error.outcome_unknown for each in failures)
        if call.key and (told_unknown or any(each.unanswered for each in failures)):
            if call.method == "DELETE" and isinstance(error, NotFound):
                return None
            error = _after_doubt(call, error, told_unknown)
        error.key = call.key
        raise error

    def _patience(self) -> float:
        """An address that has never answered is more likely mistyped than restarting."""
        return self.patience if self.ever_reached else min(self.patience, FIRST_CONTACT_SECONDS)


def _may_pass(error: Error) -> bool:
    return isinstance(error, Unavailable) and error.code not in ("tls", "bad_reply")


def _is_nodes_fault(attempt: Attempt, error: Error) -> bool:
    """Whether another node may do better. None can if the learner or its owner is the trouble."""
    if error.code == "owner_unreachable":
        return True
    return (isinstance(error, Unavailable) and not attempt.passed_on
            and error.code not in ("frozen", "not_owner"))


def _after_doubt(call: Call, error: Error, told_unknown: bool) -> Error:
    """A refusal clears an earlier attempt only if the daemon looked for its key first."""
    unseen = isinstance(error, Unavailable) or error.status in (401, 403, 413, 503, 507)
    imported = isinstance(error, Conflict) and call.media == "application/octet-stream"
    if not (unseen or imported or told_unknown):
        return error
    doubt = Unavailable(error.code, error.detail)
    doubt.status, doubt.outcome_unknown, doubt.__cause__ = error.status, True, error.__cause__
    return doubt
