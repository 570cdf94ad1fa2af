"""Breaks a cluster under traffic, one fault after another, and checks that nothing came of it."""

from __future__ import annotations

import collections
import contextlib
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator, Sequence

from clustering.equality import compare
from clustering.traffic import Traffic
from daemon import Client, Daemon
from nodes import Insistent, Node, cut, members, wait_until_level
from postgres import FAST, IMMEDIATE, PATIENCE, Postgres, wait_for
from specimens import specimens
from twins import require

LEASE = 2
LONGEST_WAIT = 12  # seconds, after a node's death
DEATHS = ("node-killed", "node-bounced")


class Faults:
    """Each method brings a fault about, and mends it."""

    def __init__(self, postgres: Postgres, nodes: list[Node], traffic: Traffic,
                 rng: random.Random) -> None:
        self.postgres, self.nodes, self.traffic, self.rng = postgres, nodes, traffic, rng

    def victim(self) -> Node:
        """A node that has learners to lose."""
        def owners() -> list[Node]:
            known = members(self.nodes[0])
            return [node for node in self.nodes if known.get(node.advertised, {}).get("learners")]

        nodes = self.rng.sample(self.nodes, len(self.nodes))
        return min(wait_for("a node with learners", owners), key=nodes.index)

    def last(self) -> None:
        """Some faults end within the lease, some just as it does, and some after a takeover."""
        time.sleep(self.rng.uniform(0.25, 2) * LEASE)

    @contextlib.contextmanager
    def dead(self) -> Iterator[None]:
        node = self.victim()
        require(node.stop(signal.SIGKILL) == -signal.SIGKILL, f"{node.url} died by itself")
        yield
        node.start()

    def kill(self) -> None:
        with self.dead():
            self.traffic.recover()

    def bounce(self) -> None:
        """It is back before its lease has run out."""
        with self.dead():
            time.sleep(self.rng.random() * LEASE / 2)

    def restart(self) -> None:
        node = self.victim()
        require(node.stop() == 0, f"{node.url} did not stop cleanly")
        node.start()

    def pause(self) -> None:
        """A read of each learner lies waiting as it wakes, to race whatever would warn it."""
        node, chance = self.victim(), random.Random(self.rng.random())
        readers = [(Client(node.port, PATIENCE), learner) for learner in self.traffic.watched]
        for client, _ in readers:
            client.request("GET", "/healthz")  # a new connection would have to be accepted first
        with node.paused():
            self.last()
            reads = [self.traffic.begin_read(*reader, chance) for reader in readers]
        for finish in reads:
            finish()

    def sever(self, database: bool, peers: bool) -> None:
        node = self.victim()
        with cut(node.to_database * database + node.from_peers * peers, self.rng.random() < 0.7):
            self.last()


KINDS: dict[str, Callable[[Faults], None]] = {
    "node-killed": Faults.kill,
    "node-bounced": Faults.bounce,
    "node-restarted": Faults.restart,
    "node-paused": Faults.pause,
    "cut-from-database": lambda faults: faults.sever(database=True, peers=False),
    "cut-from-peers": lambda faults: faults.sever(database=False, peers=True),
    "cut-from-both": lambda faults: faults.sever(database=True, peers=True),
    "database-fast": lambda faults: faults.postgres.restart(FAST),
    "database-immediate": lambda faults: faults.postgres.restart(IMMEDIATE),
    "primary-killed": lambda faults: faults.postgres.fail_over(),
}


def inflict(faults: Faults, count: int, kinds: Sequence[str]) -> dict[str, list[float]]:
    """Gives the longest wait in each fault, by kind. The next may come while slots still move."""
    waits = collections.defaultdict(list)
    plan = [kind for _ in range(0, count, len(kinds))
            for kind in faults.rng.sample(kinds, len(kinds))][:count]
    faults.traffic.recover()
    faults.traffic.take_longest_wait()
    for number, kind in enumerate(plan, 1):
        print(f"{time.strftime('%T', time.gmtime())} {number}/{count} {kind}", file=sys.stderr)
        KINDS[kind](faults)
        wait_for("every node to be ready", lambda: all(node.is_ready() for node in faults.nodes))
        faults.traffic.recover()
        waits[kind].append(faults.traffic.take_longest_wait())
    return waits


def report(waits: dict[str, list[float]], traffic: Traffic) -> None:
    print("The longest that any write waited in a fault, from its first try to its answer:\n\n"
          "| Fault | Times | Median, s | Longest, s |\n|---|--:|--:|--:|")
    for kind in filter(waits.__contains__, KINDS):
        print(f"| {kind} | {len(waits[kind])} | {statistics.median(waits[kind]):.1f} "
              f"| {max(waits[kind]):.1f} |")
    print("\nCallers met:", ", ".join(f"{what} {n}" for what, n in traffic.heard.most_common()),
          flush=True)


@contextlib.contextmanager
def logs_kept_on_failure(postgres: Postgres, nodes: list[Node]) -> Iterator[None]:
    try:
        yield
    except Exception:
        folder = Path(tempfile.mkdtemp(prefix="coppice-logs-"))
        for server in postgres.servers:
            shutil.copy(server.log_path, folder / f"postgres-{server.port.number}.log")
        for node in nodes:
            (folder / f"node-{node.port}.log").write_text(node.earlier_logs + node.log)
        print(f"The logs are in {folder}", file=sys.stderr)
        raise


def run(count: int, seed: int, kinds: Sequence[str], longest_wait: float) -> int:
    began = time.monotonic()
    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        nodes = [stack.enter_context(Node(postgres, "--lease", str(LEASE), relayed=True))
                 for _ in range(3)]
        stack.enter_context(logs_kept_on_failure(postgres, nodes))
        wait_until_level(nodes)
        caller = Insistent(nodes[0].port)
        learners = specimens(caller)
        for learner in learners:
            caller.call("PUT", learner.path, learner.definition)
        with Traffic([node.port for node in nodes], learners, seed) as traffic:
            waits = inflict(Faults(postgres, nodes, traffic, random.Random(seed)), count, kinds)
        report(waits, traffic)

        # What is compared must come from the database, not from a memory that outlived the faults.
        for node in nodes:
            require(node.stop(signal.SIGKILL) == -signal.SIGKILL, f"{node.url} died by itself")
        nodes[0].start()
        with Daemon() as twin:
            compare(postgres, caller, twin, learners, traffic.acknowledged)
        require(nodes[0].stop() == 0, "the last node did not stop cleanly")
        worst = max((wait for kind in DEATHS for wait in waits.get(kind, [])), default=0)
        require(worst <= longest_wait, f"a caller waited {worst:.1f} s after a node's death")
    print(f"{count} faults in {time.monotonic() - began:.0f} s: "
          f"{sum(map(len, traffic.acknowledged.values()))} acknowledged calls, none lost or "
          f"doubled; {traffic.heard['reads']} reads, none stale; {len(learners)} learners equal "
          "to their twins")
    return 0
