"""One attempt at one daemon, over connections that are kept alive."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import urllib3
from urllib3 import exceptions

from ._errors import Error, Unavailable, refusal_class
from ._version import VERSION

CONNECT_SECONDS = 5
IDLE_CONNECTIONS = 32
NEEDS_REPAIR = {"newer_release", "learner_damaged", "checkpoint_damaged", "history_damaged",
                "storage_damaged"}


@dataclass
class Call:
    method: str
    target: str
    body: bytes | Path | None = None
    media: str = "application/json"
    key: str | None = None
    """Every call that changes something has one."""
    raw: bool = False
    """The reply is wanted as bytes."""
    save_to: Path | None = None
    starts_with: bytes = b""
    """A reply that does not is not saved."""
    slow: bool = False
    """The daemon may be silent for as long as it likes."""


@dataclass
class Attempt:
    reply: Any = None
    error: Error | None = None
    unanswered: bool = False
    """The call may have reached a daemon, and its answer did not come back."""
    passed_on: bool = False
    """The answer is that of the learner's owner, another node."""
    retry_after: float = 0


@dataclass
class Node:
    url: str
    ca_file: str | None
    # Keyed by process, since a forked child must not read its parent's sockets.
    pools: dict[int, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            parts = urllib3.util.parse_url(self.url)
        except exceptions.LocationParseError:
            parts = urllib3.util.Url()
        if (parts.scheme not in ("http", "https") or not parts.host or parts.auth
                or re.search(r"[?#\s]", self.url)):
            # The URL is not shown, since it may hold a password.
            raise ValueError("a daemon's URL should look like http://127.0.0.1:8470, "
                             "with no password, query or fragment")
        self.prefix = (parts.path or "").rstrip("/")
        self.tls = {"ca_certs": self.ca_file} if parts.scheme == "https" else {}

    def close(self) -> None:
        if (pool := self.pools.pop(os.getpid(), None)) is not None:
            pool.close()

    def attempt(self, call: Call, token: str | None, timeout: float) -> Attempt:
        try:
            response = self._send(call, token, timeout)
            try:
                return self._read(call, response)
            except BaseException:
                response.close()  # what is left unread would be taken for the next reply
                raise
            finally:
                response.release_conn()
        except exceptions.NewConnectionError as cause:
            return self._failure("unreachable", cause, unanswered=False)
        except exceptions.ConnectTimeoutError as cause:
            return self._failure("timeout", cause, unanswered=False)
        except exceptions.TimeoutError as cause:
            return self._failure("timeout", cause, unanswered=True)
        except exceptions.HTTPError as cause:
            # These two end a handshake for good. Other faults of TLS are broken connections.
            if re.search("CERTIFICATE_VERIFY_FAILED|WRONG_VERSION_NUMBER|doesn't match",
                         str(cause)):
                return self._failure("tls", cause, unanswered=False)
            return self._failure("unreachable", cause, unanswered=True)

    def _failure(self, code: str, cause: Exception, unanswered: bool) -> Attempt:
        reason = re.sub(r"<urllib3.*?>[:,] ", "", str(cause))
        error = Unavailable(code, f"no answer from {self.url}: {reason}")
        error.__cause__ = cause
        return Attempt(error=error, unanswered=unanswered)

    def _send(self, call: Call, token: str | None, timeout: float) -> Any:
        pool: Any = self.pools.get(os.getpid())
        if pool is None:
            pool = self.pools[os.getpid()] = urllib3.connection_from_url(
                self.url, maxsize=IDLE_CONNECTIONS, **self.tls)
        headers = {"User-Agent": f"coppice-python/{VERSION}"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if call.key:
            headers["Idempotency-Key"] = call.key
        if call.body is not None:
            headers["Content-Type"] = call.media

        def send(body: Any) -> Any:
            return pool.urlopen(
                call.method, self.prefix + call.target, body, headers, retries=False,
                redirect=False, preload_content=False, enforce_content_length=True,
                timeout=urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS),
                                        read=None if call.slow else timeout))

        if not isinstance(call.body, Path):
            return send(call.body)
        with call.body.open("rb") as file:
            headers["Content-Length"] = str(os.fstat(file.fileno()).st_size)
            return send(file)

    def _read(self, call: Call, response: Any) -> Attempt:
        succeeded = 200 <= response.status < 300
        if succeeded and call.save_to:
            if response.read(len(call.starts_with)) != call.starts_with:
                response.close()
                return Attempt(error=self._error(response.status, {}))
            _save(call.starts_with, response, call.save_to)
            return Attempt()
        body = response.read()
        if succeeded and (call.raw or response.status == 204):
            return Attempt(body if call.raw else None)
        try:
            reply = json.loads(body)
        except ValueError:
            reply = None
        if succeeded and isinstance(reply, (dict, list)):
            return Attempt(reply)
        error = self._error(response.status, reply if isinstance(reply, dict) else {})
        wait = response.headers.get("Retry-After", "")
        return Attempt(error=error, unanswered=succeeded or response.status in (500, 502, 504),
                       passed_on="Coppice-Owner" in response.headers,
                       retry_after=float(wait) if wait.isdecimal() else 0)

    def _error(self, status: int, problem: dict[str, Any]) -> Error:
        code, detail = problem.get("code"), problem.get("detail")
        busy = status in (429, 502, 503, 504)
        error: Error
        if isinstance(code, str) and isinstance(detail, str):
            passes = busy and code not in NEEDS_REPAIR
            error = Unavailable(code, detail) if passes else refusal_class(status)(code, detail)
            error.example = problem.get("example")
            error.outcome_unknown = problem.get("outcome") == "unknown"
        else:
            detail = f"{self.url} answered HTTP {status}, but not as a Coppice daemon does"
            if status in (401, 403, 413):
                error = refusal_class(status)("bad_reply", detail)
            else:
                error = Unavailable("unreachable" if busy else "bad_reply", detail)
        error.status = status
        return error


def _save(start: bytes, response: Any, path: Path) -> None:
    """`path` is replaced only by a whole file, which only its owner may read."""
    handle, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(handle, "wb") as file:
            file.write(start)
            shutil.copyfileobj(response, file)
            file.flush()
            os.fsync(handle)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
