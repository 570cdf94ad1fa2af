"""scripts/deploy/balancer.cfg under a real HAProxy, and the Compose file that runs it."""

import contextlib
import http.server
import re
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from command_line import environment, wait_until
from harness import ROOT, plain

DEPLOY = ROOT / "scripts" / "deploy"


class Answers(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/slow":
            self.server.holding.set()
            self.server.released.wait(60)
        status = self.server.readiness if self.path == "/readyz" else 200
        if status:
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(b"%d" % self.server.server_port)

    def log_message(self, *_):
        pass


class Node(http.server.ThreadingHTTPServer):
    """Stands in for a node, since a real one cannot be held in each state at will."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answers)
        self.readiness = 200  # or None, for no answer
        self.holding, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02]).start()


@pytest.fixture
def balanced():
    """Three nodes, and a function that makes a call through the balancer."""
    nodes = [Node() for _ in range(3)]
    addresses = {f"COPPICE_NODE{i}": f"127.0.0.1:{node.server_port}"
                 for i, node in enumerate(nodes, 1)}
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(
            [shutil.which("haproxy") or "/usr/sbin/haproxy", "-db", "-n", "200",
             "-f", DEPLOY / "balancer.cfg"], pass_fds=[listener.fileno()],
            env=environment("", **addresses, COPPICE_BIND=f"fd@{listener.fileno()}")) as proxy:
        def get(path):
            client = plain.Client(listener.getsockname()[1])
            with contextlib.closing(client.connection):
                return client.request("GET", path)

        yield nodes, get
        proxy.terminate()
    for node in nodes:
        node.released.set()
        node.shutdown()
        node.server_close()


@pytest.mark.parametrize("readiness", [503, None])
def test_an_unready_node_finishes_its_calls_and_a_silent_one_loses_them(balanced, readiness):
    nodes, get = balanced

    def serving():
        return {get("/").body for _ in range(6)}

    wait_until(lambda: len(serving()) == 3)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(get, "/slow")
        wait_until(lambda: any(node.holding.is_set() for node in nodes))
        holder = next(node for node in nodes if node.holding.is_set())
        holder.readiness = readiness
        wait_until(lambda: b"%d" % holder.server_port not in serving())
        holder.released.set()
        status = None if slow.exception() else slow.result().status
        # A 503 would tell the client that nothing was changed.
        assert status == 200 if readiness else status in (None, 502, 504)
    holder.readiness = 200
    wait_until(lambda: len(serving()) == 3)


def test_with_no_node_ready_it_asks_for_patience(balanced):
    nodes, get = balanced
    assert get("/metrics").json["code"] == "ask_a_node"
    for node in nodes:
        node.readiness = 503
    wait_until(lambda: get("/").status == 503)
    reply = get("/")
    assert (reply.json["code"], reply.headers["Retry-After"]) == ("cut_off", "1")


def test_the_compose_file_fits_it_and_keeps_secrets_to_variables():
    services = yaml.safe_load((DEPLOY / "compose.cluster.yaml").read_text())["services"]
    settings = services["balancer"]["environment"]
    assert set(settings) == set(re.findall(r"presetenv (\w+)",
                                           (DEPLOY / "balancer.cfg").read_text()))
    for node in "node1", "node2", "node3":
        assert settings[f"COPPICE_{node.upper()}"] == f"{node}:8470"
        assert services[node]["environment"]["COPPICE_ADVERTISE"] == f"http://{node}:8470"
    for service in services.values():
        assert not re.search("PASSWORD|TOKEN", str({**service, "environment": None}))
        for mount in service.get("volumes", []):
            assert not mount.startswith(".") or (DEPLOY / mount.split(":")[0]).is_file()
