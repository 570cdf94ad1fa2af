"""Fixtures. COPPICE_BUILD names the build folder under test."""

import signal

import pytest

from harness import Daemon


@pytest.fixture
def start_daemon():
    """Starts daemons. Each must stop cleanly afterwards, which is when a sanitiser reports."""
    started = []

    def start(*flags, **options):
        started.append(Daemon(*flags, **options))
        return started[-1]

    yield start
    codes = [daemon.stop() for daemon in started]
    for daemon, code in zip(started, codes):
        assert code in (0, -signal.SIGKILL), daemon.log
        daemon.scratch.cleanup()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()
