"""Ways to watch a daemon from outside."""

import re
import subprocess
import time
from pathlib import Path

from harness import BUILD


def figure(client, name):
    """One of the Prometheus metrics that have no label."""
    text = client.request("GET", "/metrics").body.decode()
    return int(re.search(rf"^coppice_{name} (\d+)$", text, re.MULTILINE)[1])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_sanitised(daemon):
    return b"__asan_init" in daemon.program.read_bytes()


def peak_memory(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def failed_start(*flags):
    """What coppiced says when it refuses to start."""
    run = subprocess.run([BUILD / "daemon" / "coppiced", "--listen", "127.0.0.1:0", *flags],
                         capture_output=True, text=True, timeout=60)
    assert run.returncode in (1, 2) and "listening" not in run.stderr
    return run.stderr
