"""Runs the compiled calls, whose path is the argument, against a daemon of their own."""

import subprocess
import sys

from daemon import Daemon

with Daemon() as daemon:
    subprocess.run(["node", sys.argv[1], daemon.url], check=True)
