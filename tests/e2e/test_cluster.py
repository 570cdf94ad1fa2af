"""Three daemons behind a real HAProxy that runs scripts/deploy/haproxy.cfg, and coppice move."""

import contextlib
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from command_line import CommandLine, environment, wait_until
from harness import ROOT, plain

DEPLOY = ROOT / "scripts" / "deploy"
SMALL = {"task": "regression", "algorithm": "generate_and_test", "params": {"features": 4}}
NAMES = [f"shop-{i}" for i in range(30)]
NO_SUCH_NAME = b"\x81\x83"  # the flags of a DNS reply


def names_on(daemon):
    return {one["name"] for one in daemon.call("GET", "/v1/learners")["learners"]}


class Cluster(plain.Client):
    """The proxy has replies of its own, so they are not held to the daemon's schema."""

    def __init__(self, daemons, folder):
        self.nodes = {f"node{i}": daemon for i, daemon in enumerate(daemons, 1)}
        self.folder = folder
        (folder / "overrides.map").touch()
        # The test owns the listening socket, so its port is never open to a race.
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        super().__init__(self.listener.getsockname()[1])
        self.coppice = CommandLine(self.url, COPPICE_ROUTES=str(folder))
        self.start(DEPLOY / "haproxy.cfg")

    def start(self, config, host="127.0.0.1", **variables):
        addresses = {f"COPPICE_{node.upper()}": f"{host}:{daemon.port}"
                     for node, daemon in self.nodes.items()}
        self.proxy = subprocess.Popen(
            [shutil.which("haproxy") or "/usr/sbin/haproxy", "-db", "-n", "200", "-f", config],
            pass_fds=[self.listener.fileno()],
            env=environment(self.url, **addresses, **variables, COPPICE_ROUTES=str(self.folder),
                            COPPICE_BIND=f"fd@{self.listener.fileno()}"))
        self.connection.timeout = 30
        self.request("GET", "/healthz")

    def stop(self):
        self.connection.close()
        self.proxy.terminate()
        self.proxy.wait()

    def holders(self, name):
        return [node for node, daemon in self.nodes.items() if name in names_on(daemon)]

    def route(self, *words):
        return shlex.join([sys.executable, str(DEPLOY / "route"), *words])

    def move(self, name, to, *more, route=None, status=0):
        return self.coppice("move", name, "--from", f"{self.url}/nodes/{self.holders(name)[0]}",
                            "--to", f"{self.url}/nodes/{to}", "--route", route or self.route(to),
                            "--via", self.url, *more, status=status)

    def fill(self, names):
        for number, name in enumerate(names):
            self.call("PUT", f"/v1/learners/{name}", SMALL)
            self.batch(f"/v1/learners/{name}/update",
                       [{"x": {"n": i}, "y": i * number} for i in range(20)])

    def state(self, name):
        return (self.call("GET", f"/v1/learners/{name}/metrics"),
                self.call("POST", f"/v1/learners/{name}/predict", {"x": {"n": 3}}))

    def elsewhere(self, name):
        return next(node for node in self.nodes if node not in self.holders(name))


@pytest.fixture
def cluster(start_daemon):
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:
        made = Cluster([start_daemon("--threads", "1") for _ in range(3)], Path(folder))
        yield made
        made.stop()
        made.listener.close()


def test_a_dead_node_spares_the_others_and_returns_whole(cluster):
    cluster.fill(NAMES)
    shares = [names_on(daemon) for daemon in cluster.nodes.values()]
    assert sorted(name for share in shares for name in share) == sorted(NAMES)
    assert min(map(len, shares)) >= 5
    before = {name: cluster.state(name) for name in NAMES}
    assert cluster.state("%73hop-1") == before["shop-1"]

    victim = cluster.nodes["node1"]
    victim.stop(signal.SIGKILL)
    wait_until(lambda: cluster.request("GET", "/nodes/node1/healthz").status == 503)
    for name in shares[1] | shares[2]:
        assert cluster.call("POST", f"/v1/learners/{name}/update", {"x": {}, "y": 1})["step"] == 21
    for name in sorted(shares[0])[:3]:
        refusal = cluster.request("PUT", f"/v1/learners/{name}", SMALL)
        assert (refusal.status, refusal.json["code"]) == (503, "node_down")
    for _ in range(3):
        cluster.call("GET", "/healthz")

    victim.start()
    wait_until(lambda: cluster.request("GET", "/nodes/node1/healthz").status == 200)
    assert all(cluster.state(name) == before[name] for name in shares[0])
    assert [names_on(daemon) for daemon in cluster.nodes.values()] == shares


def test_no_partial_answer_passes_for_the_whole(cluster):
    assert "/nodes/node1" in cluster.coppice.error(1, "list")
    assert cluster.request("GET", "/nodes/node9/healthz").json["code"] == "not_found"
    assert cluster.request("GET", "/").headers["Location"] == "/nodes/node1/"


def test_a_move_under_load_loses_and_repeats_nothing(cluster):
    cluster.fill(["busy"])
    cluster.fill(["twin"])
    cluster.call("POST", "/v1/learners/busy/predict", {"x": {"n": 1}, "id": "late"})
    rows = "n,y\n" + "".join(f"{i % 13},{i % 7}\n" for i in range(1000))
    header, *lines = rows.splitlines(keepends=True)
    with cluster.coppice.start("learn", "busy", "-t", "y", "--batch", 1) as feeder:
        feeder.stdin.write(header + "".join(lines[:10]))
        feeder.stdin.flush()
        wait_until(lambda: cluster.call("GET", "/v1/learners/busy")["step"] == 30)
        for part in lines[10:500], lines[500:]:
            feeder.stdin.write("".join(part))
            feeder.stdin.flush()
            to = cluster.elsewhere("busy")
            cluster.move("busy", to)
            assert cluster.holders("busy") == [to]
        assert "Learned 1000 rows" in feeder.communicate(timeout=240)[0]
    cluster.coppice("learn", "twin", "-t", "y", text=rows)
    cluster.stop()
    cluster.start(DEPLOY / "haproxy.cfg")
    moved, twin = cluster.state("busy"), cluster.state("twin")
    assert (moved[0]["all"], moved[1]) == (twin[0]["all"], twin[1])
    assert cluster.call("POST", "/v1/learners/busy/update", {"id": "late", "y": 1})["step"] == 1021


@pytest.mark.parametrize("route, message", [("false", "command failed"), ("true", "does not lead")])
def test_a_failed_move_is_undone(cluster, route, message):
    cluster.fill(["a"])
    home, before = cluster.holders("a"), cluster.state("a")
    assert message in cluster.move("a", cluster.elsewhere("a"), route=route, status=1).stderr
    assert (cluster.holders("a"), cluster.state("a")) == (home, before)
    assert not cluster.call("GET", "/v1/learners/a")["frozen"]


def test_a_move_keeps_what_it_cannot_carry(cluster):
    cluster.fill(["a"])
    home, to = cluster.holders("a")[0], cluster.elsewhere("a")
    assert "already has" in cluster.move("a", home, status=1).stderr
    cluster.coppice("checkpoint", "a")
    cluster.coppice("freeze", "a")
    assert "--lose-checkpoints" in cluster.move("a", to, status=1).stderr
    assert "still is" in cluster.move("a", to, "--lose-checkpoints").stdout
    assert cluster.holders("a") == [to] and cluster.call("GET", "/v1/learners/a")["frozen"]


def test_a_node_is_added_as_documented(cluster, start_daemon):
    cluster.fill(NAMES)
    before = {name: cluster.state(name) for name in NAMES}
    for node, daemon in cluster.nodes.items():
        subprocess.run(cluster.route(node, *names_on(daemon)), shell=True, check=True,
                       env=cluster.coppice.env)
    config = (DEPLOY / "haproxy.cfg").read_text()
    for old, new in [("0:119", "0:89"), ("120:239", "90:179"), ("240:359 }", (
            "180:269 }\n    use_backend node4 if { var(txn.slot) -m int 270:359 }"))]:
        config = config.replace(old, new)
    (cluster.folder / "four.cfg").write_text(
        config + '\nbackend node4\n    server daemon "${COPPICE_NODE4}"\n')
    cluster.nodes["node4"] = start_daemon("--threads", "1")
    cluster.stop()
    cluster.start(cluster.folder / "four.cfg")
    cluster.fill([f"new-{i}" for i in range(12)])
    assert names_on(cluster.nodes["node4"])
    cluster.move(NAMES[0], "node4")
    assert {name: cluster.state(name) for name in NAMES} == before


def test_names_from_the_hosts_file_outlast_a_dns_that_lacks_them(cluster, tmp_path):
    """A second proxy, started later and told to follow DNS, shows when the wait is over."""
    with socket.socket(type=socket.SOCK_DGRAM) as dns, tempfile.TemporaryDirectory() as folder:
        dns.bind(("127.0.0.1", 0))
        dns.setblocking(False)
        config = tmp_path / "hasty.cfg"
        config.write_text((DEPLOY / "haproxy.cfg").read_text().replace(
            "parse-resolv-conf", f"nameserver own 127.0.0.1:{dns.getsockname()[1]}\n"
                                 "hold nx 500ms\ntimeout resolve 50ms\ntimeout retry 50ms"))
        follower = Cluster(cluster.nodes.values(), Path(folder))

        def is_dropped():
            with contextlib.suppress(BlockingIOError):
                while True:
                    query, asker = dns.recvfrom(512)
                    dns.sendto(query[:2] + NO_SUCH_NAME + query[4:], asker)
            return follower.request("GET", "/nodes/node1/healthz").status == 503

        with follower.listener:
            try:
                for proxy, variables in (cluster, {}), (follower, {"COPPICE_FOLLOW_DNS": "1"}):
                    proxy.stop()
                    proxy.start(config, "ipv4@localhost", **variables)
                wait_until(is_dropped)
            finally:
                follower.stop()
    for node in cluster.nodes:
        assert cluster.call("GET", f"/nodes/{node}/healthz")["status"] == "ok"


def test_the_compose_file_fits_the_proxy_configuration():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    settings = services.pop("proxy")["environment"]
    config = (DEPLOY / "haproxy.cfg").read_text()
    assert set(settings) == set(re.findall(r"presetenv (\w+)", config))
    for name, node in services.items():
        assert settings[f"COPPICE_{name.upper()}"] == f"{name}:8470"
        assert node["volumes"] == [f"{name}:/data"]
        assert node["mem_limit"]
