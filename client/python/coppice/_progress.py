"""A progress bar on standard error."""

from __future__ import annotations

import sys
import time

WIDTH = 24
REDRAW_SECONDS = 0.2


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Bar:
    def __init__(self, title: str, start: int) -> None:
        self.title, self.start = title, start
        self.began, self.drawn = time.monotonic(), 0.0
        self.line = ""

    def __call__(self, done: int, total: int | None) -> None:
        now = time.monotonic()
        count = f"{done:,}"
        if total:
            count = f"[{'#' * (WIDTH * done // total):<{WIDTH}}] {count} of {total:,}"
        rate = (done - self.start) / max(now - self.began, 1e-3)
        self.line = f"\r{self.title} {count} rows, {rate:,.0f} a second".ljust(len(self.line))
        if now - self.drawn >= REDRAW_SECONDS:
            self.drawn = now
            print(self.line, end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.line:
            print(self.line, file=sys.stderr, flush=True)
