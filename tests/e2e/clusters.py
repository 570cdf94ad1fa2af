"""What the tests of nodes on PostgreSQL share."""

import contextlib
import http.client
import itertools
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, Client, Learner

import nodes
from daemon import environment
from postgres import Postgres
from relay import LOOPBACK

__all__ = ["EXAMPLE", "LINEAR", "Cluster", "Insistent", "Postgres", "keyed", "run_coppiced"]

LINEAR = {"task": "regression", "algorithm": "linear"}
EXAMPLE = {"x": {"size": 0.5}, "y": 1}
SCHEMAS = (f"test{number}" for number in itertools.count())


def keyed(key):
    return {"Idempotency-Key": key}


class Insistent(nodes.Insistent, Client):
    """A short lease can run out on a busy machine, so most calls go through this."""


class Node(Client, nodes.Node):
    """Calls that bring no headers of their own are sent with `headers`."""

    def __init__(self, *arguments, headers=None, tls=None, **options):
        self.headers, self.tls = headers, tls
        super().__init__(*arguments, **options)

    def start(self):
        super().start()
        if self.tls:
            self.connection = http.client.HTTPSConnection(LOOPBACK, self.port, context=self.tls)

    def request(self, method, path, body=None, headers=None):
        return super().request(method, path, body, self.headers if headers is None else headers)

    def learner(self, name):
        return Learner(Insistent(self.port), name)

    def own_learner(self, prefix="n", definition=LINEAR):
        learner = self.learner(self.own_names(1, prefix)[0])
        learner.client.call("PUT", learner.path, definition)
        return learner


class Cluster:
    """Each node must stop cleanly afterwards, which is when a sanitiser reports."""

    def __init__(self, postgres):
        self.postgres, self.schema, self.nodes = postgres, next(SCHEMAS), []
        self.uri = postgres.uri(schema=self.schema)
        postgres.run(f"CREATE SCHEMA {self.schema}")

    def spawn(self, *flags, lease=5, **options):
        node = Node(self.postgres, "--lease", str(lease), *flags, schema=self.schema, **options)
        self.nodes.append(node)
        return node

    def start(self, count, *flags, **options):
        """Starts so many more at once, and waits until all have their share."""
        with ThreadPoolExecutor(count) as pool:
            started = list(pool.map(lambda _: self.spawn(*flags, **options), range(count)))
        self.level()
        return started

    def level(self):
        nodes.wait_until_level([node for node in self.nodes if node.process.poll() is None])

    def run(self, sql):
        self.postgres.run(sql, schema=self.schema)

    def rows(self, query):
        return self.postgres.rows(query, self.schema)

    def count(self, rows):
        return self.rows(f"SELECT count(*) FROM {rows}")[0][0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.ExitStack() as stack:
            for node in self.nodes:
                stack.enter_context(node)
                for relay in node.to_database + node.from_peers:
                    relay.heal()
            for node, code in zip(self.nodes, nodes.stop_together(self.nodes)):
                assert code in (0, -signal.SIGKILL), node.log


def run_coppiced(postgres, *flags, **env):
    """For a run that ends by itself. Even a URI that lost its host leads to no other server."""
    return subprocess.run(
        [BUILD / "daemon" / "coppiced", "--listen", f"{LOOPBACK}:0", *flags], text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120,
        env=environment({**postgres.env, "PGHOST": LOOPBACK,
                         "PGPORT": str(postgres.primary.port.number), **env}))
