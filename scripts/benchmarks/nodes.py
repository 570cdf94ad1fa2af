"""Runs the nodes of a cluster on loopback."""

from __future__ import annotations

import contextlib
import itertools
import signal
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from daemon import Client, Daemon, Reply
from postgres import PATIENCE, Postgres, wait_for
from relay import LOOPBACK, Port, Relay

SLOTS = 1024


class Insistent(Client):
    """Sends a call again until it gets other than a 503, so each change needs a key."""

    def request(self, method: str, path: str, body: Any = None,
                headers: Mapping[str, str] | None = None) -> Reply:
        once = super().request

        def answered() -> Reply | None:
            try:
                reply = once(method, path, body, headers)
            except ConnectionError:
                return None
            return None if reply.status == 503 else reply

        return wait_for(f"an answer to {method} {path}", answered)


class Node(Daemon):
    """If it is `relayed`, its ways to the database and its peers' way to it can be cut."""

    def __init__(self, postgres: Postgres, *flags: str, schema: str | None = None,
                 relayed: bool = False, uri: str | None = None,
                 env: Mapping[str, str] | None = None, detach_to: Path | None = None) -> None:
        self.reserved = Port()
        self.to_database = [Relay(each.port.number) for each in postgres.servers if relayed]
        self.from_peers = [Relay(self.reserved.number)] if relayed else []
        self.earlier_logs = ""
        advertised = [f"http://{LOOPBACK}:{relay.port.number}" for relay in self.from_peers]
        super().__init__(
            *flags, *(word for url in advertised for word in ("--advertise", url)),
            uri=uri or postgres.uri([each.port.number for each in self.to_database], schema=schema),
            env=postgres.env if env is None else env, port=self.reserved.number,
            detach_to=detach_to)
        self.advertised = advertised[0] if relayed else self.url

    def spawn(self) -> None:
        if self.log_path.exists():
            self.earlier_logs += self.log
        super().spawn()

    def start(self) -> None:
        super().start()
        for relay in self.from_peers:
            relay.listen()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        code = super().stop(how)
        for relay in self.from_peers:
            relay.refuse()
        return code

    def is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.url} exited with {self.process.returncode}: {self.log}")
        try:
            return self.request("GET", "/readyz").status == 200
        except ConnectionError:  # it has closed a connection that lay idle
            return False

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def owner_of(self, name: str) -> str | None:
        """The advertised URL of the node that answers for this name, if one does."""
        reply = self.request("GET", f"/v1/learners/{name}")
        return None if reply.status == 503 else reply.headers.get("Coppice-Owner", self.advertised)

    def own_names(self, count: int, prefix: str = "n") -> list[str]:
        """Names that fall to this node."""
        own: list[str] = []
        names = (f"{prefix}{number}" for number in itertools.count())

        def has_enough() -> bool:
            if self.owner_of(name := next(names)) == self.advertised:
                own.append(name)
            return len(own) == count

        wait_for(f"names that fall to {self.url}", has_enough)
        return own

    def __enter__(self) -> Node:
        return self

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        for relay in self.to_database + self.from_peers:
            relay.close()
        self.reserved.release()


@contextlib.contextmanager
def cut(relays: Sequence[Relay], deliver: bool = True) -> Iterator[None]:
    for relay in relays:
        relay.cut()
    try:
        yield
    finally:
        for relay in relays:
            relay.heal(deliver)


def members(node: Node) -> dict[str, Any]:
    """What /v1/cluster says of each URL; nothing while the node cannot tell."""
    reply = node.request("GET", "/v1/cluster")
    return {each["url"]: each for each in reply.json["nodes"]} if reply.status == 200 else {}


def wait_until_level(nodes: Sequence[Node]) -> None:
    """Until each of these nodes is ready, and sees the slots shared evenly among just them."""
    def sees_level(node: Node) -> bool:
        shares = {url: each["slots"] for url, each in members(node).items() if each["alive"]}
        return (shares.keys() == {each.advertised for each in nodes}
                and sum(shares.values()) == SLOTS
                and max(shares.values()) - min(shares.values()) < len(nodes))

    wait_for("the nodes to share the slots",
             lambda: all(node.is_ready() and sees_level(node) for node in nodes))


def stop_together(nodes: Sequence[Node]) -> list[int]:
    """Their exit codes. One by one, each would linger for the others' sake."""
    for node in nodes:
        node.connection.close()
        node.process.send_signal(signal.SIGTERM)
    return [node.process.wait(PATIENCE) for node in nodes]
