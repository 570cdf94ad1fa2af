"""Runs a real coppiced on loopback, for benchmarks and end-to-end tests."""

from __future__ import annotations

import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
import time
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping

from relay import Port

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("COPPICE_BUILD", ROOT / "build")).resolve()
NDJSON = {"Content-Type": "application/x-ndjson"}


def environment(added: Mapping[str, str]) -> dict[str, str]:
    """Without the caller's settings, which could point a program at a real database."""
    return {**{name: value for name, value in os.environ.items()
               if not name.startswith(("COPPICE_", "PG"))}, **added}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        """The parsed body; a list for NDJSON."""
        if self.headers.get_content_type() == NDJSON["Content-Type"]:
            return [json.loads(line) for line in self.body.splitlines()]
        return json.loads(self.body) if self.body else None


class Client:
    """One kept-alive connection. Use one for each thread."""

    def __init__(self, port: int, timeout: float = 300) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)

    def request(self, method: str, path: str, body: Any = None,
                headers: Mapping[str, str] | None = None) -> Reply:
        self.send(method, path, body, headers)
        return self.receive()

    def send(self, method: str, path: str, body: Any = None,
             headers: Mapping[str, str] | None = None) -> None:
        """Sends bytes as they are, and anything else as JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self.connection.request(method, path, data, dict(headers or {}))
        except BaseException:
            self.connection.close()
            raise

    def receive(self) -> Reply:
        try:
            response = self.connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except BaseException:
            self.connection.close()
            raise

    def call(self, method: str, path: str, body: Any = None,
             headers: Mapping[str, str] | None = None) -> Any:
        """The JSON of a call that must succeed."""
        reply = self.request(method, path, body, headers)
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status} {reply.body[:500]!r}")
        return reply.json

    def batch(self, path: str, examples: Iterable[Any]) -> Any:
        return self.call("POST", path, "\n".join(map(json.dumps, examples)).encode(), NDJSON)


class Daemon(Client):
    """with Daemon("--threads", "1") as daemon: daemon.call("GET", "/healthz")"""

    def __init__(self, *flags: str, folder: Path | None = None,
                 env: Mapping[str, str] | None = None, program: Path | None = None,
                 uri: str | None = None, port: int = 0, detach_to: Path | None = None) -> None:
        """A `uri` takes the file's place. With `detach_to`, its log, it can outlive this script."""
        self.scratch = tempfile.TemporaryDirectory(prefix="coppice-")
        self.folder = folder or Path(self.scratch.name)
        self.db = self.folder / "coppice.db"
        self.uri = uri
        self.detached = detach_to is not None
        self.log_path = detach_to or Path(self.scratch.name) / "log"
        self.program = program or BUILD / "daemon" / "coppiced"
        self.flags = list(flags)
        self.env = dict(env or {})
        self.port = port or self.reserve_port()
        self.start()

    def reserve_port(self) -> int:
        reserved = Port()
        weakref.finalize(self, reserved.release)
        return reserved.number

    def spawn(self) -> None:
        """Starts the process without waiting for it. A restart keeps the port."""
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [self.program, "--db", self.uri or self.db, "--listen", f"127.0.0.1:{self.port}",
                 *self.flags], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env=environment(self.env), start_new_session=self.detached)

    def start(self) -> None:
        self.spawn()
        while not (found := re.search(r"listening on (\S+:(\d+))\n", self.log)):
            if self.process.poll() is not None:
                raise RuntimeError(f"coppiced exited with {self.process.returncode}: {self.log}")
            time.sleep(0.002)
        self.url, self.port = found[1], int(found[2])
        Client.__init__(self, self.port)

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.connection.close()
        self.process.send_signal(how)
        return self.process.wait(timeout=120)

    def restart(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.stop(how)
        self.start()

    def __enter__(self) -> Daemon:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)
        self.scratch.cleanup()
