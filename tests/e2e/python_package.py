"""Imports the Python package from the checkout, and has a proxy that loses answers."""

import contextlib
import http.client
import http.server
import sys
import threading

from harness import ROOT

PACKAGE = ROOT / "client" / "python"
sys.path.insert(0, str(PACKAGE))

import coppice  # noqa: E402

__all__ = ["PACKAGE", "Proxy", "coppice", "names_on"]


def names_on(daemon):
    return [each["name"] for each in daemon.call("GET", "/v1/learners")["learners"]]


class Proxy(http.server.ThreadingHTTPServer):
    """Serves a daemon under /prefix, and records the calls.

    Each item of `faults` spoils one call. None passes it on, and "lose" and "cut" do so but drop
    all or half of the answer. (status, body) is answered in the daemon's place.
    """

    def __init__(self, daemon):
        super().__init__(("127.0.0.1", 0), Relay)
        self.daemon, self.faults, self.calls, self.peers = daemon, [], [], set()
        self.url = f"http://127.0.0.1:{self.server_port}/prefix/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        proxy, path = self.server, self.path.removeprefix("/prefix")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.calls.append((self.command, path, self.headers["Idempotency-Key"], body))
        proxy.peers.add(self.client_address)
        fault = proxy.faults.pop(0) if proxy.faults else None
        status, answer = fault if isinstance(fault, tuple) else self.ask_daemon(path, body)
        self.close_connection = fault in ("lose", "cut")
        if fault != "lose":
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer[:len(answer) // 2] if fault == "cut" else answer)

    def ask_daemon(self, path, body):
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        link = http.client.HTTPConnection("127.0.0.1", self.server.daemon.port)
        with contextlib.closing(link):
            link.request(self.command, path, body or None, headers)
            reply = link.getresponse()
            return reply.status, reply.read()

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = relay

    def log_message(self, *_):
        pass
