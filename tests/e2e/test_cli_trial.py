"""A file given alone is tried on a daemon of the command's own when there is no other."""

import contextlib
import fcntl
import http.client
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from command_line import COPPICE, CommandLine, wait_until

ROWS = "message,target\n" + "".join(
    f"you won a prize no {i},spam\nyou and a dinner no {i},ham\n" for i in range(40))
LEARN = ["learn", "./sms.csv", "--target", "target", "--retries", "0"]


@pytest.fixture
def coppice(tmp_path, monkeypatch):
    """Holds the default port without listening, so that no real daemon can be reached. Without
    SO_REUSEADDR, no other socket can have the port before or meanwhile."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sms.csv").write_text(ROWS)
    (tmp_path / "tmp").mkdir()
    with open(__file__) as turn, socket.socket() as held:
        fcntl.flock(turn, fcntl.LOCK_EX)  # tests run side by side
        try:
            held.bind(("127.0.0.1", 8470))
        except OSError:
            pytest.skip("the default port is in use")
        yield CommandLine("", TMPDIR=str(tmp_path / "tmp"))


def leftovers():
    return list(Path("tmp").iterdir())


def test_a_trial_reports_what_a_daemon_would_and_keeps_nothing(daemon, coppice):
    coppice.env |= {"COPPICE_TOKEN": "for another daemon", "COPPICE_TLS_CERT": "absent.pem"}
    run = coppice(*LEARN, "--seed", 1)
    assert re.search(r"\nspam .*\bprize\b", run.stdout)
    assert "was not kept" in run.stderr
    assert not leftovers() and sorted(map(str, Path().iterdir())) == ["sms.csv", "tmp"]
    kept = CommandLine(daemon.url)(*LEARN, "--seed", 1)
    assert run.stdout == kept.stdout.replace(" (for more: coppice inputs sms [INPUT])", "")
    assert "trial" not in kept.stderr


def test_scripts_and_named_daemons_get_no_trial(coppice):
    for words in ([*LEARN, "--json"], [*LEARN, "--quiet"], [*LEARN, "--url", "127.0.0.1:8470"],
                  ["learn", "sms", *LEARN[1:]]):
        assert "is coppiced running" in coppice.error(4, *words)


def test_a_trial_that_fails_says_why(coppice):
    assert "./absent.csv: No such file" in coppice.error(2, "learn", "./absent.csv", "-t", "y")
    assert 'no column "y"' in coppice.error(3, "learn", "./sms.csv", "-t", "y", "--retries", 0)
    alone = subprocess.run([shutil.copy(COPPICE, "."), *LEARN], env={**coppice.env, "PATH": "."},
                           capture_output=True, text=True, check=False)
    assert alone.returncode == 4 and "(coppiced: No such file" in alone.stderr
    assert not leftovers()
    coppice.env["TMPDIR"] = "absent"
    assert "(absent/coppice-" in coppice.error(4, *LEARN)


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def port_of(pid):
    sockets = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(str(link.readlink()))
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    return next(int(row[1][-4:], 16) for row in rows if f"socket:[{row[9]}]" in sockets)


def test_its_daemon_is_private_and_goes_when_the_command_is_killed(coppice):
    with coppice.start("learn", "/dev/stdin", *LEARN[2:]) as run:
        assert "this is a trial" in run.stderr.readline()
        daemon = child_of(child_of(run.pid))
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port_of(daemon))) as other:
            other.request("GET", "/v1/learners")
            assert other.getresponse().status == 401
        assert [folder.stat().st_mode & 0o777 for folder in leftovers()] == [0o700]
        run.send_signal(signal.SIGKILL)
    wait_until(lambda: not leftovers())
    assert not Path(f"/proc/{daemon}").exists()
