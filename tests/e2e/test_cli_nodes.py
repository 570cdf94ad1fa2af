"""The coppice command with several URLs, and its list of a cluster's nodes."""

import http.server
import signal
import threading

from command_line import CommandLine


def test_cluster_lists_the_nodes(daemon, create):
    create("regression")
    coppice = CommandLine(daemon.url)
    assert coppice.json("cluster") == daemon.call("GET", "/v1/cluster")
    header, row = map(str.split, coppice("cluster").stdout.lower().splitlines())
    assert header == ["url", "alive", "slots", "learners"]
    assert (row[0], row[2], row[3]) == (daemon.url, "1024", "1")


def test_a_dead_node_and_a_paused_one_are_passed_over(start_daemon):
    dead, paused, live = start_daemon(), start_daemon(), start_daemon()
    dead.stop()
    coppice = CommandLine(f"{dead.url},{paused.url},{live.url}")
    paused.process.send_signal(signal.SIGSTOP)
    try:
        coppice("create", "a", "--task", "regression", "--retries", 0, "--timeout", 0)
    finally:
        paused.stop(signal.SIGKILL)
    assert live.call("GET", "/v1/learners/a")["step"] == 0
    live.stop()
    error = coppice.error(4, "list", "--retries", 0)
    assert all(f"{one.url} (unreachable)" in error for one in (dead, paused, live))
    assert "commas" in coppice.error(2, "list", "--url", dead.url, "--url", live.url)


def test_a_slow_node_that_shows_life_keeps_its_call(daemon):
    asked, probes = threading.Event(), []

    class Slow(http.server.BaseHTTPRequestHandler):
        """Answers a call only after it has been asked for /readyz."""

        def do_GET(self):
            if self.path == "/readyz":
                probes.append(self.headers)
            else:
                asked.wait(60)
            self.send_response(503 if self.path == "/readyz" else 200)
            self.end_headers()
            self.wfile.write(b'{"status": "slow"}')
            asked.set()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            coppice = CommandLine(f"127.0.0.1:{server.server_port},{daemon.url}",
                                  COPPICE_TOKEN="secret")
            assert coppice.json("health") == {"status": "slow"}
        finally:
            server.shutdown()
    assert probes and "Authorization" not in probes[0]
