"""Ways to watch a daemon from outside."""

import subprocess
import time

from harness import BUILD


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_sanitised(daemon):
    return b"__asan_init" in daemon.program.read_bytes()


def failed_start(*flags):
    """What coppiced says when it refuses to start."""
    run = subprocess.run([BUILD / "daemon" / "coppiced", "--listen", "127.0.0.1:0", *flags],
                         capture_output=True, text=True, timeout=60)
    assert run.returncode in (1, 2) and "listening" not in run.stderr
    return run.stderr
