"""Runs the coppice command, and other programs that find the daemon the same way."""

import json
import os
import subprocess
import time

from harness import BUILD

COPPICE = BUILD / "client" / "coppice"


def environment(url, **more):
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith("COPPICE_") and not name.lower().endswith("_proxy")}
    return {**inherited, "COPPICE_URL": url, **more}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class CommandLine:
    def __init__(self, url, **variables):
        self.env = environment(url, **variables)

    def start(self, *words, **streams):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([COPPICE, *map(str, words)], env=self.env, encoding="utf-8",
                                errors="surrogateescape", **{**pipes, **streams})

    def __call__(self, *words, status=0, text=""):
        """Standard output and error of a run that must end with `status`."""
        with self.start(*words) as process:
            out, err = process.communicate(text, timeout=240)
        assert process.returncode == status, err
        assert "Sanitizer" not in err and "runtime error" not in err, err
        return subprocess.CompletedProcess(words, status, out, err)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def error(self, status, *words, **options):
        return self(*words, status=status, **options).stderr
