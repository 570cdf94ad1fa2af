"""Runs a real PostgreSQL on loopback, with a synchronous standby, in a temporary folder."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence, TypeVar

from daemon import environment
from relay import LOOPBACK, Port

PATIENCE = 120  # seconds
ROLE = DATABASE = "coppice"  # it owns its database and is no superuser, as on a rented server
FAST, IMMEDIATE = signal.SIGINT, signal.SIGQUIT  # PostgreSQL's ways to shut down

# Both servers have these. So a standby that is promoted acknowledges nothing until it has a
# standby of its own.
SETTINGS = f"""
listen_addresses = '{LOOPBACK}'
unix_socket_directories = ''
synchronous_standby_names = 'standby'
wal_keep_size = 512MB
wal_retrieve_retry_interval = 100ms
shared_buffers = 64MB
dynamic_shared_memory_type = mmap
"""

T = TypeVar("T")


def wait_for(what: str, condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise RuntimeError(f"waited {PATIENCE} s in vain for {what}")
        time.sleep(0.02)
    return found


@functools.cache
def programs() -> Path:
    """The folder of the server on PATH, or else of Debian's newest."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    if found := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(found, key=lambda path: float(path.parts[-3])).parent
    raise RuntimeError("PostgreSQL's server is not installed: initdb is neither on PATH nor under "
                       "/usr/lib/postgresql")


@functools.cache
def account() -> dict[str, Any]:
    """Arguments for Popen that leave root behind, as whom PostgreSQL will not run."""
    if os.geteuid() != 0:
        return {}
    for name in "postgres", "nobody":
        with contextlib.suppress(KeyError):
            entry = pwd.getpwnam(name)
            return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}
    raise RuntimeError("PostgreSQL will not run as root, and there is no user postgres or nobody")


def hand_over(path: Path) -> Path:
    """Gives a file or folder to the server's account alone."""
    path.chmod(0o700 if path.is_dir() else 0o600)
    os.chown(path, account().get("user", -1), account().get("group", -1))
    return path


def quick_place() -> str:
    """Memory, if it has room. Deleting a server's thousands of files can take a disk seconds."""
    memory = "/dev/shm"
    roomy = os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 4 * 2**30
    return memory if roomy else tempfile.gettempdir()


def status_of(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on; none if the process has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return fields if fields and fields[0] != "Z" else []


class Server:
    """One postmaster, which keeps its folder and port whether it is primary or standby."""

    def __init__(self, folder: Path, detached: bool) -> None:
        self.folder, self.detached = folder, detached
        self.log_path = folder.with_suffix(".log")
        self.port = Port()
        self.process: subprocess.Popen[bytes] | None = None

    def empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        hand_over(self.folder)

    def start(self) -> None:
        lock = self.folder / "postmaster.pid"
        with self.log_path.open("ab") as log:
            process = self.process = subprocess.Popen(
                [programs() / "postgres", "-D", self.folder, "-p", str(self.port.number)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", env=environment({}),
                start_new_session=self.detached, **account())

        def accepts() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"PostgreSQL exited: {self.log_path.read_text()[-2000:]}")
            words = lock.read_text().split() if lock.exists() else []
            return words[:1] == [str(process.pid)] and words[-1] == "ready"

        wait_for("PostgreSQL to start", accepts)

    def stop(self, how: signal.Signals = FAST) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait(PATIENCE)

    def kill(self) -> None:
        """Ends all its processes with no word to their clients, and no last write."""
        assert self.process
        parent = self.process.pid
        self.process.send_signal(signal.SIGSTOP)  # so that it neither forks nor reaps
        os.waitid(os.P_PID, parent, os.WSTOPPED | os.WNOWAIT)
        children = [int(name) for name in os.listdir("/proc")
                    if name.isdigit() and status_of(int(name))[1:2] == [str(parent)]]
        for child in children:
            os.kill(child, signal.SIGKILL)
        self.stop(signal.SIGKILL)
        wait_for("PostgreSQL to die", lambda: not any(map(status_of, children)))


class Postgres:
    """with Postgres() as postgres: postgres.rows("SELECT 1")

    Without `fsync` it still survives the death of any process, though not of the machine."""

    def __init__(self, fsync: bool = False, detached: bool = False) -> None:
        programs()
        self.password = secrets.token_hex(16)
        self.env = {"PGPASSWORD": self.password}
        self.folder = Path(tempfile.mkdtemp(prefix="coppice-cluster-",
                                            dir=None if fsync else quick_place()))
        self.folder.chmod(0o711)
        self.servers = [Server(self.folder / name, detached) for name in ("one", "two")]
        self.primary, self.standby = self.servers
        try:
            self.make_primary(fsync)
            self.run("SET synchronous_commit = local;"  # there is no standby yet
                     f"CREATE ROLE {ROLE} LOGIN PASSWORD '{self.password}';"
                     f"CREATE DATABASE {DATABASE} OWNER {ROLE}",
                     "postgres", "postgres")
            self.make_standby()
        except BaseException:
            self.close()
            raise

    def tool(self, name: str, *arguments: object, text: str = "", **options: Any) -> str:
        done = subprocess.run([programs() / name, *map(str, arguments)], input=text, text=True,
                              capture_output=True, cwd="/", env=environment(self.env),
                              timeout=PATIENCE, **options)
        if done.returncode != 0:
            raise RuntimeError(f"{name} failed: {done.stderr.strip()}")
        return str(done.stdout)

    def secret_file(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.touch(0o600)
        path.write_text(text)
        return path

    def make_primary(self, fsync: bool) -> None:
        self.primary.empty()
        password = hand_over(self.secret_file("password", self.password))
        self.tool("initdb", "-D", self.primary.folder, "-U", "postgres", "--auth=scram-sha-256",
                  "--pwfile", password, "--encoding=UTF8", "--locale=C", "--wal-segsize=4",
                  "--no-sync", **account())
        password.unlink()
        with (self.primary.folder / "postgresql.conf").open("a") as file:
            file.write(f"{SETTINGS}fsync = {fsync}\n")
        self.primary.start()

    def make_standby(self) -> None:
        self.standby.empty()
        source = self.uri([self.primary.port.number], "postgres") + "?application_name=standby"
        self.tool("pg_basebackup", "-d", source, "-D", self.standby.folder, "--checkpoint=fast",
                  "--wal-method=fetch", "--write-recovery-conf", "--no-manifest", "--no-sync",
                  **account())
        self.standby.start()
        self.wait_for_standby()

    def wait_for_standby(self) -> None:
        wait_for("a synchronous standby", lambda: self.rows(
            "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'"))

    def uri(self, ports: Sequence[int] = (), user: str = ROLE, database: str = DATABASE,
            schema: str | None = None) -> str:
        """It names both servers, unless given other ports. The password is in `env`."""
        hosts = ",".join(f"{LOOPBACK}:{port}"
                         for port in ports or [each.port.number for each in self.servers])
        options = f"?options=-csearch_path%3D{schema}" if schema else ""
        return f"postgresql://{user}@{hosts}/{database}{options}"

    def run(self, sql: str, user: str = ROLE, database: str = DATABASE, schema: str | None = None,
            server: Server | None = None) -> str:
        uri = self.uri([(server or self.primary).port.number], user, database, schema)
        return self.tool("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", uri, text=sql)

    def rows(self, query: str, schema: str | None = None,
             server: Server | None = None) -> list[tuple[Any, ...]]:
        """As the superuser, who sees what every session does."""
        text = self.run(f"SELECT row_to_json(found) FROM ({query}) AS found", "postgres",
                        schema=schema, server=server)
        return [json.loads(line, object_pairs_hook=lambda pairs: tuple(each for _, each in pairs))
                for line in text.splitlines()]

    def restart(self, how: signal.Signals) -> None:
        self.primary.stop(how)
        self.primary.start()
        self.wait_for_standby()

    def fail_over(self) -> None:
        """Kills the primary, promotes the standby, and makes a new standby in the first's place."""
        self.primary.kill()
        self.primary, self.standby = self.standby, self.primary
        if self.rows("SELECT pg_promote(true, 120)") != [(True,)]:
            raise RuntimeError("the standby was not promoted")
        self.make_standby()

    @contextlib.contextmanager
    def standby_stalled(self) -> Iterator[None]:
        """It stays connected, but confirms nothing."""
        (receiver,), = self.rows("SELECT pid FROM pg_stat_wal_receiver", server=self.standby)
        os.kill(receiver, signal.SIGSTOP)
        try:
            wait_for("the standby to stall", lambda: status_of(receiver)[0] == "T")
            yield
        finally:
            os.kill(receiver, signal.SIGCONT)

    def close(self) -> None:
        for server in self.servers:
            server.stop(IMMEDIATE)
            server.port.release()
        shutil.rmtree(self.folder)

    def __enter__(self) -> Postgres:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
