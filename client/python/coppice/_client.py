"""The routes that belong to no one learner."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._calls import Reply, given, key_or_new, segment, send, with_query
from ._errors import Denied
from ._learner import Learner
from ._retry import Nodes
from ._transport import Call, Node

DEFAULT_URL = "http://127.0.0.1:8470"
URL_LIMIT = 32


class Client:
    """One daemon, or the nodes of one cluster. Threads and forked processes may share it.

    `url` is one URL, a list, or several with commas between them. It, `token` and `ca_file`
    default to $COPPICE_URL, $COPPICE_TOKEN and $COPPICE_CA_FILE. `timeout` is the seconds of
    silence that end one attempt, and `patience` those for which a failed call is tried again.
    """

    def __init__(self, url: str | Sequence[str] | None = None, token: str | None = None, *,
                 ca_file: str | os.PathLike[str] | None = None, timeout: float = 60,
                 patience: float = 30) -> None:
        if url is None:
            url = os.environ.get("COPPICE_URL") or DEFAULT_URL
        self.urls = [each.strip() for each in (url.split(",") if isinstance(url, str) else url)]
        if not 1 <= len(self.urls) <= URL_LIMIT:
            raise ValueError(f"a client takes 1 to {URL_LIMIT} URLs")
        if not (0 < timeout < math.inf and patience >= 0):
            raise ValueError("timeout must be finite and above 0, and patience 0 or more")
        self._settings: dict[str, Any] = {"url": self.urls, "token": token, "ca_file": ca_file,
                                          "timeout": timeout, "patience": patience}
        token = (os.environ.get("COPPICE_TOKEN", "") if token is None else token).strip()
        if not re.fullmatch("[ -~]*", token):
            raise ValueError("a token has only printable ASCII characters")
        ca_file = os.fspath(ca_file) if ca_file else os.environ.get("COPPICE_CA_FILE") or None
        if ca_file and not os.path.isfile(ca_file):
            raise FileNotFoundError(f"there is no ca_file {ca_file!r}")
        self._nodes = Nodes([Node(each, ca_file) for each in self.urls], token, timeout, patience)

    def __repr__(self) -> str:
        return f"Client({','.join(self.urls)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no connection, nor a token that came from the environment."""
        return _client_with, (self._settings,)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections. A later call opens another."""
        for node in self._nodes.nodes:
            node.close()

    def with_options(self, **changes: Any) -> Client:
        """A new client, with some of the constructor's arguments changed."""
        return _client_with({**self._settings, **changes})

    def learner(self, name: str, task: str | None = None, **definition: Any) -> Learner:
        """Creates the learner, or finds one that was created alike. With only a name, finds it."""
        learner, definition = Learner(self, name), given(**definition)
        if task is None and not definition:
            learner.get()
            return learner
        try:
            send(self._nodes, "PUT", learner.path, given(task=task, **definition), key_or_new(None))
        except Denied as error:
            # A token that may not create can still find, if there is only the task to compare.
            if error.code != "forbidden" or definition or learner.get()["task"] != task:
                raise
        return learner

    def import_snapshot(self, name: str, snapshot: bytes | str | os.PathLike[str], *,
                        key: str | None = None) -> Learner:
        """Creates a learner from a snapshot's bytes, or from the file at a path."""
        self._nodes.send(Call("PUT", f"/v1/learners/{segment(name)}/snapshot",
                              snapshot if isinstance(snapshot, bytes) else Path(snapshot),
                              "application/octet-stream", key_or_new(key)))
        return Learner(self, name)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Saves a consistent copy of the daemon's SQLite database."""
        self._nodes.send(Call("GET", "/v1/backup", save_to=Path(path),
                              starts_with=b"SQLite format 3\0", slow=True))

    def learners(self, *, after: str | None = None, limit: int | None = None) -> Reply:
        """A page of learners, by name; pass its `next` as `after`."""
        return self._get("/v1/learners", after=after, limit=limit)

    def algorithms(self) -> Reply:
        """Each algorithm's tasks, revisions and parameters."""
        return self._get("/v1/algorithms")

    def events(self, *, after: int | None = None, limit: int | None = None) -> Reply:
        """A page of all the learners' alarms and changes."""
        return self._get("/v1/events", after=after, limit=limit)

    def cluster(self) -> Reply:
        """The nodes, and how many slots and learners each has."""
        return self._get("/v1/cluster")

    def healthz(self) -> Reply:
        """The daemon's status and version."""
        return self._get("/healthz")

    def readyz(self) -> Reply:
        """Waits, within `patience`, for a node that can serve."""
        return self._get("/readyz")

    def openapi(self) -> Reply:
        """The daemon's OpenAPI document."""
        return self._get("/openapi.json")

    def metrics(self) -> str:
        """The daemon's counters, as Prometheus text."""
        return bytes(self._nodes.send(Call("GET", "/metrics", raw=True))).decode()

    def _get(self, path: str, **query: Any) -> Reply:
        return send(self._nodes, "GET", with_query(path, **query))


def _client_with(settings: dict[str, Any]) -> Client:
    return Client(**settings)
