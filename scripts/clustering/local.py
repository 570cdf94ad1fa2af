"""A cluster that runs on after the command that started it, until it is stopped."""

from __future__ import annotations

import contextlib
import fcntl
import http.client
import json
import os
import shutil
import signal
from typing import Any, Iterator

from daemon import BUILD, Client
from nodes import Node, wait_until_level
from postgres import FAST, Postgres, status_of, wait_for

RECORD = BUILD / "cluster.json"


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Two starts at once would leave one cluster with no record."""
    BUILD.mkdir(parents=True, exist_ok=True)
    with RECORD.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def birth(pid: int) -> str | None:
    """The boot and the tick at which it began, which tell it from a later process with its id."""
    with open("/proc/sys/kernel/random/boot_id") as boot:
        return f"{boot.read().strip()} {fields[19]}" if (fields := status_of(pid)) else None


def is_running(process: dict[str, Any]) -> bool:
    return bool(birth(process["pid"]) == process["birth"])


def recorded() -> dict[str, Any] | None:
    return dict(json.loads(RECORD.read_text())) if RECORD.exists() else None


def start(lease: float) -> int:
    with alone(), contextlib.ExitStack() as undo:
        if earlier := recorded():
            if any(map(is_running, earlier["nodes"] + earlier["servers"])):
                raise RuntimeError("it is running already; see scripts/cluster status, or stop it")
            shutil.rmtree(earlier["folder"], ignore_errors=True)
        postgres = undo.enter_context(Postgres(fsync=True, detached=True))
        passwords = postgres.secret_file("pgpass", f"*:*:*:*:{postgres.password}\n")
        nodes = [undo.enter_context(Node(postgres, "--lease", str(lease),
                                         env={"PGPASSFILE": str(passwords)},
                                         detach_to=postgres.folder / f"node-{number}.log"))
                 for number in (1, 2, 3)]
        wait_until_level(nodes)
        RECORD.write_text(json.dumps({
            "folder": str(postgres.folder), "uri": postgres.uri(),
            "nodes": [{"pid": node.process.pid, "birth": birth(node.process.pid), "url": node.url,
                       "port": node.port} for node in nodes],
            "servers": [{"pid": each.process.pid, "birth": birth(each.process.pid),
                         "port": each.port.number} for each in postgres.servers if each.process]}))
        undo.pop_all()
    code = status()
    first, second, third = (node.url for node in nodes)
    print(f"""
Any node takes any call:
  curl -s -X PUT {first}/v1/learners/shop -d '{{"task": "regression"}}'
  curl -s {second}/v1/learners/shop/update -d '{{"x": {{"temp": 21}}, "y": 48}}'
  kill -9 {nodes[0].process.pid}; curl -s {third}/v1/learners/shop/metrics

scripts/cluster stop ends it all, and deletes its data.""")
    return code


def readiness(port: int) -> str:
    try:
        reply = Client(port, timeout=2).request("GET", "/readyz")
    except (OSError, http.client.HTTPException):
        return "silent"
    return "ready" if reply.status == 200 else str(reply.json["code"])


def status() -> int:
    """0 if every part runs and every node is ready, 3 if there is no cluster, and else 1."""
    if not (record := recorded()):
        print("No cluster is running; scripts/cluster start makes one.")
        return 3
    parts = [("node", node["url"], node["pid"],
              readiness(node["port"]) if is_running(node) else "ended") for node in record["nodes"]]
    parts += [("PostgreSQL", f"127.0.0.1:{server['port']}", server["pid"],
               "running" if is_running(server) else "ended") for server in record["servers"]]
    for kind, address, pid, state in parts:
        print(f"{kind:<11} {address:<23} pid {pid:<8} {state}")
    print(f"Data and logs are in {record['folder']}. For SQL on the primary, which starts as the "
          f"first:\n  PGPASSFILE={record['folder']}/pgpass psql "
          f"'{record['uri']}?target_session_attrs=read-write'")
    return int(any(state not in ("ready", "running") for *_, state in parts))


def end(processes: list[dict[str, Any]], how: signal.Signals) -> None:
    for process in filter(is_running, processes):
        with contextlib.suppress(ProcessLookupError):
            os.kill(process["pid"], how)
            os.kill(process["pid"], signal.SIGCONT)  # someone may have tried a pause
    wait_for(f"the end of processes {[each['pid'] for each in processes]}",
             lambda: not any(map(is_running, processes)))


def stop() -> int:
    with alone():
        if not (record := recorded()):
            print("No cluster is running.")
            return 0
        end(record["nodes"], signal.SIGTERM)
        end(record["servers"], FAST)
        shutil.rmtree(record["folder"], ignore_errors=True)
        RECORD.unlink()
    print("The cluster has stopped, and its data is deleted.")
    return 0
