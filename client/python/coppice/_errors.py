"""The daemon's errors as exceptions, and its warnings as Python's."""

from __future__ import annotations

import inspect
import warnings
from typing import Any


class Error(Exception):
    """A call failed. Programs should read `code`; `detail` names the cause and the mend."""

    status: int | None = None
    """The HTTP status, if there was an answer."""
    example: int | None = None
    """The position, among all the rows given, of the one at fault."""
    key: str | None = None
    """The idempotency key under which the call can be repeated."""
    done: int | None = None
    """For a method that sends batches: how many of the rows given were acknowledged."""
    outcome_unknown = False
    """Whether the change may have been made all the same."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail

    def __str__(self) -> str:
        parts = [f"{self.code}: {self.detail}"]
        if self.example is not None:
            parts.append(f"the row at fault is at position {self.example}")
        if self.done:
            parts.append(f"the first {self.done} rows were acknowledged")
        if self.outcome_unknown:
            start = "" if self.done is None else f", start={self.done}"
            parts.append(f"the change may have been made, so repeat with key={self.key!r}{start}")
        return "; ".join(parts)


class Refused(Error):
    """The call, or its last batch, was refused and changed nothing."""


class Invalid(Refused, ValueError):
    """400, 413, 422 or 431, or a value that cannot be sent."""


class Denied(Refused):
    """401 or 403."""


class NotFound(Refused):
    """404."""


class Conflict(Refused):
    """409."""


class Unavailable(Error):
    """No daemon settled the call in time. See `outcome_unknown`."""


class CoppiceWarning(UserWarning):
    """The call succeeded, but a value was not used or may have been misread."""


def refusal_class(status: int) -> type[Refused]:
    classes: dict[int, type[Refused]] = {
        400: Invalid, 401: Denied, 403: Denied, 404: NotFound, 409: Conflict, 413: Invalid,
        422: Invalid, 431: Invalid}
    return classes.get(status, Refused)


def warnings_in(reply: Any) -> list[str]:
    if not isinstance(reply, dict):
        return []
    return [*reply.get("warnings", ()), *filter(None, [reply.get("warning")])]


def warn(text: str) -> None:
    """Points at the nearest caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, CoppiceWarning, stacklevel=level)
