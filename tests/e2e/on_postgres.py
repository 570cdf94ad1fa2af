"""With COPPICE_TEST_STORE=postgres, as scripts/check-postgres sets it, each of the tests' daemons
is a cluster of one, in a schema of its own on the server that COPPICE_TEST_POSTGRES names."""

import json
import os
import re
import subprocess
import time
import uuid

WANTED = os.environ.get("COPPICE_TEST_STORE") == "postgres"
# A daemon that is started after a kill waits this long for its earlier self.
LEASE = "2"


def psql(uri, statement):
    return subprocess.run(["psql", "--no-psqlrc", "-qAt", "-d", uri, "-c", statement],
                          check=True, text=True, stdout=subprocess.PIPE).stdout


class Schema(str):
    """The URI of a new schema."""

    def __new__(cls):
        server, name = os.environ["COPPICE_TEST_POSTGRES"], f"test_{uuid.uuid4().hex}"
        psql(server, f"CREATE SCHEMA {name}")
        joint = "&" if "?" in server else "?"
        return super().__new__(cls, f"{server}{joint}options=-csearch_path%3D{name}")

    def execute(self, statement):
        if not statement.startswith("SELECT"):
            return psql(self, re.sub(r"\bx'(\w*)'", r"'\\x\1'", statement)).splitlines()
        lines = psql(self, f"SELECT to_json(found) FROM ({statement}) AS found").splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    def read_bytes(self):
        """All that its tables hold. PostgreSQL's files keep old rows, as the daemon warns."""
        tables = self.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
        text = psql(self, ";".join(f"TABLE {name}" for name, in tables)).encode()
        return re.sub(rb"\\x([0-9a-f]*)", lambda found: bytes.fromhex(found[1].decode()), text)


def adopt(daemon):
    """Gives a daemon a schema in place of its file, with a copy of any that a test put there."""
    file, daemon.db = daemon.db, Schema()
    daemon.env.setdefault("COPPICE_LEASE", LEASE)
    if file.exists():
        subprocess.run([daemon.program, "--db", file, "--copy-to", daemon.db], check=True)


def wait_until_ready(daemon):
    """Through curl, since the daemon may serve HTTPS."""
    deadline = time.monotonic() + 60
    while subprocess.run(["curl", "--silent", "--fail", "--insecure", "--noproxy", "*",
                          daemon.url + "/readyz"], stdout=subprocess.DEVNULL).returncode:
        assert time.monotonic() < deadline and daemon.process.poll() is None, daemon.log
        time.sleep(0.02)
