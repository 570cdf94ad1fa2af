"""What the end-to-end tests share. Every reply that they get is checked against the schema."""

import contextlib
import itertools
import json
import random
import shlex
import sqlite3
import sys
import time
from pathlib import Path

import contract
import on_postgres

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts" / "benchmarks"))

import daemon as plain  # noqa: E402
from daemon import BUILD, NDJSON, ROOT, Reply  # noqa: E402

__all__ = ["BUILD", "FOR_GOOD", "NDJSON", "ROOT", "Client", "Daemon", "Learner", "Reply",
           "UncheckedDaemon", "compiler", "refused", "rows", "sql", "zero_leaf"]

# The longest keep_history. A checkpoint is owed whenever the wall clock passes a multiple of a
# quarter of it, so with a shorter one a test's outcome would hang on the time of day.
FOR_GOOD = 10**10


class Client(plain.Client):
    def request(self, method, path, body=None, headers=None):
        reply = super().request(method, path, body, headers)
        contract.check_reply(method, path, reply)
        if reply.status < 300:
            contract.check_accepted(method, path, body)
        return reply


class UncheckedDaemon(plain.Daemon):
    def start(self):
        if on_postgres.WANTED and isinstance(self.db, Path):
            on_postgres.adopt(self)
        super().start()
        if on_postgres.WANTED:
            on_postgres.wait_until_ready(self)

    def holders_of(self, text):
        """Those of its database's files, or its schema, that hold `text`."""
        places = [self.db] if on_postgres.WANTED else self.folder.glob("coppice.db*")
        return [place for place in places if text.encode() in place.read_bytes()]


class Daemon(Client, UncheckedDaemon):
    pass


class Learner:
    """The routes of one learner. Those named for a verb must succeed, and give their JSON."""

    def __init__(self, client, name):
        self.client, self.name, self.path = client, name, f"/v1/learners/{name}"

    def request(self, method, route="", body=None, headers=None):
        return self.client.request(method, self.path + route, body, headers)

    def create(self, definition):
        reply = self.request("PUT", "", definition)
        assert reply.status == 201, reply.body
        return self

    def get(self, route=""):
        return self.client.call("GET", self.path + route)

    def post(self, route, body=None):
        return self.client.call("POST", self.path + route, body)

    def patch(self, **changes):
        return self.client.call("PATCH", self.path, changes)

    def predict(self, x, **more):
        return self.post("/predict", {"x": x, **more})

    def update(self, x, y, **more):
        return self.post("/update", {"x": x, "y": y, **more})

    def learn(self, examples):
        return self.post("/update", examples)

    def act(self, **turn):
        return self.post("/act", turn)

    def metrics_once(self, holds):
        """Waits for something that the daemon does in its own time."""
        deadline = time.monotonic() + 60
        while not holds(metrics := self.get("/metrics")):
            assert time.monotonic() < deadline, metrics
            time.sleep(0.02)
        return metrics

    def snapshot(self):
        reply = self.request("GET", "/snapshot")
        assert reply.status == 200, reply.body
        return reply.body


def refused(reply, status, code, *named):
    """Requires this error, with a detail that holds each of `named`."""
    assert (reply.status, reply.json.get("code")) == (status, code), reply.body
    for word in named:
        assert word in reply.json["detail"], reply.body
    return reply.json


def compiler():
    """The command that builds a program against the libraries under test."""
    words = shlex.split(json.loads((BUILD / "compile_commands.json").read_text())[0]["command"])
    return [*itertools.takewhile(lambda word: not word.startswith("-"), words),
            *(word for word in words if word.startswith("-fsanitize="))]


def sql(path, statement):
    if isinstance(path, on_postgres.Schema):
        return path.execute(statement)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def zero_leaf(daemon, table, which):
    """Zeroes one leaf page of a table of the stopped daemon, counting in the order of its keys."""
    pages = sql(daemon.db, f"SELECT pageno FROM dbstat WHERE name = '{table}'"
                           " AND pagetype = 'leaf' ORDER BY path")
    assert len(pages) > 3
    with daemon.db.open("r+b") as file:
        file.seek((pages[which][0] - 1) * 4096)
        file.write(bytes(4096))


def rows(task, count, seed=0):
    """Examples in which `a` and `colour` decide the target, and `noise` does not."""
    rng = random.Random(seed)
    examples = []
    for _ in range(count):
        x = {"a": round(rng.gauss(0, 1), 1), "colour": rng.choice(["red", "green", "blue"]),
             "noise": rng.randrange(4)}
        y = 10 + 3 * x["a"] + 4 * (x["colour"] == "red") + rng.gauss(0, 0.3)
        label = "low" if y < 9 else "high" if y > 13 else "middle"
        examples.append({"x": x, "y": y if task == "regression" else label})
    return examples
