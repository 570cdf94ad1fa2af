"""Fixtures. COPPICE_BUILD names the build folder under test."""

import itertools
import signal

import pytest

from clusters import Cluster, Postgres
from harness import BUILD, Daemon, Learner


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
def start_faulty(start_daemon, tmp_path):
    """A daemon whose disk obeys the files in tmp_path; see tests/faults/disk_by_file.c."""
    return lambda *flags: start_daemon(*flags, env={"DISK_FAULTS": str(tmp_path)},
                                       program=BUILD / "tests" / "faults" / "coppiced_faulty")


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


@pytest.fixture(scope="session")
def browser():
    from chromium import start_chromium  # here, since scripts/check-river has no Selenium
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """A test fails too if the page throws, or breaks its content security policy."""
    from chromium import Page
    # A pointer that an earlier test left over a chart would move its cursor.
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": 1, "y": 1})
    yield Page(browser)
    browser.get("about:blank")
    assert [line for line in browser.get_log("browser")
            if line["level"] == "SEVERE" and line["source"] != "network"] == []


@pytest.fixture(scope="session")
def postgres():
    """One server for all of a process's tests. A test that disturbs it puts it right again."""
    with Postgres() as server:
        yield server


@pytest.fixture
def cluster(postgres):
    """A schema of its own, with no node yet."""
    with Cluster(postgres) as made:
        yield made
