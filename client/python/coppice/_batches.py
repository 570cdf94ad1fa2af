"""Sends a stream of examples in batches, so that each counts exactly once."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from ._calls import KEY_LIMIT, Reply, key_or_new, with_query
from ._errors import Error, Invalid, warn, warnings_in
from ._progress import Bar, is_watched
from ._retry import Nodes
from ._transport import Call
from ._values import encode

BATCH_ROWS = 1000
BATCH_BYTES = 4 << 20
WARNINGS_SHOWN = 20


class Batches:
    def __init__(self, nodes: Nodes, path: str, changes: bool, *, batch_size: int = BATCH_ROWS,
                 on_error: Literal["skip"] | None = None,
                 progress: bool | Callable[[int, int | None], object] | None = None,
                 key: str | None = None, start: int = 0) -> None:
        if batch_size < 1 or start < 0:
            raise ValueError("batch_size must be 1 or more, and start 0 or more")
        self.nodes, self.target = nodes, with_query(path, on_error=on_error)
        self.title = path.removeprefix("/v1/learners/")
        self.batch_size, self.skips, self.progress = batch_size, on_error == "skip", progress
        self.key = key_or_new(key, KEY_LIMIT - 21) if changes else None  # room for a position
        self.done = start
        self.refused = math.inf  # the size of the smallest batch that was too large

    def send(self, examples: Iterable[Any], total: int | None) -> list[Reply]:
        bar, replies = Bar(self.title, self.done), []
        report = self.progress
        if report is None:
            report = is_watched() and (total is None or total > self.batch_size)
        rest = iter(examples)
        with self.resumable(), contextlib.closing(bar):
            if (passed := sum(1 for _ in itertools.islice(rest, self.done))) < self.done:
                raise ValueError(f"start is {self.done}, but there are only {passed} rows")
            for answers in self._answers(rest):
                replies += answers
                self.done += len(answers)
                if callable(report):
                    report(self.done, total)
                elif report:
                    bar(self.done, total)
        _warn_of(replies)
        return replies

    @contextlib.contextmanager
    def resumable(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # An interrupt, or a fault in the caller's iterator, can be resumed from as well.
            vars(error).update(key=self.key, done=self.done)
            raise

    def _answers(self, examples: Iterator[Any]) -> Iterator[list[Reply]]:
        waiting: list[bytes | Invalid] = []
        size = 0
        while True:
            while len(waiting) < self.batch_size and size < BATCH_BYTES:
                try:
                    example = next(examples)
                except StopIteration:
                    break
                waiting.append(self._encoded(example, self.done + len(waiting)))
                size += _size_of(waiting[-1])
            if not waiting:
                return
            ends = list(itertools.accumulate(map(_size_of, waiting)))
            # Halving always starts afresh, so that a resumed call cuts the same batch.
            count = max(1, sum(end <= BATCH_BYTES for end in ends))
            while count > 1 and ends[count - 1] >= self.refused:
                count //= 2
            try:
                answers = self._post(waiting[:count])
            except Invalid as error:
                if error.status != 413 or count == 1:
                    raise
                self.refused = ends[count - 1]
                continue
            del waiting[:count]
            size -= ends[count - 1]
            yield answers

    def _encoded(self, example: Any, position: int) -> bytes | Invalid:
        try:
            return encode(example)
        except Invalid as error:
            error.example = position
            if not self.skips:
                raise
            return error

    def _post(self, rows: list[bytes | Invalid]) -> list[Reply]:
        sent = {place: row for place, row in enumerate(rows, self.done) if isinstance(row, bytes)}
        # A key holds only where its batch starts. Were a repeat cut otherwise, the daemon would
        # refuse it for its other body, where a new key would have it learned twice.
        call = Call("POST", self.target, b"[" + b",".join(sent.values()) + b"]",
                    key=self.key and f"{self.key}:{self.done}")
        try:
            reply = self.nodes.send(call) if sent else []
        except Error as error:
            if error.example is not None:
                error.example = list(sent)[error.example]
            raise
        if isinstance(reply, dict):
            lost = "a batch was carried out once, but its answers were too long to be repeated"
            reply = [{"step": reply["step"], "replayed": True,
                      "warnings": [lost, *warnings_in(reply)]} for _ in sent]
        answers = dict(zip(sent, reply, strict=True))
        for place, row in enumerate(rows, self.done):
            if isinstance(row, Invalid):
                answers[place] = {"error": {"status": 422, "code": row.code, "detail": row.detail}}
            if "error" in answers[place]:
                answers[place]["error"]["example"] = place
        return [answers[place] for place in sorted(answers)]


def _size_of(row: bytes | Invalid) -> int:
    return len(row) + 1 if isinstance(row, bytes) else 0


def _warn_of(replies: list[Reply]) -> None:
    """Comes after the last batch, so that a warning made an error cannot stop the work halfway."""
    if skipped := [reply["error"] for reply in replies if "error" in reply]:
        warn(f"{len(skipped)} of {len(replies)} rows were skipped; the first, at position "
             f"{skipped[0]['example']}, with {skipped[0]['code']}: {skipped[0]['detail']}")
    counts = Counter(text for reply in replies for text in warnings_in(reply))
    for text, count in counts.most_common(WARNINGS_SHOWN):
        warn(text if count == 1 else f"{text} ({count} rows)")
    if len(counts) > WARNINGS_SHOWN:
        warn(f"{len(counts) - WARNINGS_SHOWN} more warnings are in the replies")
