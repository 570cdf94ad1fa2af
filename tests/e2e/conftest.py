"""Fixtures. COPPICE_BUILD names the build folder under test."""

import itertools
import signal

import pytest

from harness import Daemon, Learner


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


@pytest.fixture
def create(daemon):
    """create("regression", seed=7) makes a Learner on `daemon`."""
    numbers = itertools.count()

    def make(task, **definition):
        return Learner(daemon, f"l{next(numbers)}").create({"task": task, **definition})

    return make
