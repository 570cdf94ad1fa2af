"""How the daemon's flags may be spelled, and what it says about the rest."""

import subprocess

import pytest

from harness import BUILD

WITHOUT_LIBPQ = BUILD / "tests" / "faults" / "coppiced_without_libpq"
BAD_THREADS = '--threads must be an integer from 1 to 256, not "{}"'
UNKNOWN = 'unknown flag "{}"; the nearest is --'


def run(tmp_path, *words):
    return subprocess.run([BUILD / "daemon" / "coppiced", "--listen", "127.0.0.1:0", *words],
                          cwd=tmp_path, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("words, message", [
    ("--threads 0", BAD_THREADS.format(0)), ("--threads=0", BAD_THREADS.format(0)),
    ("-threads 0", BAD_THREADS.format(0)), ("---threads=0", BAD_THREADS.format(0)),
    ("--threads=", BAD_THREADS.format("")), ("--threads ---help", BAD_THREADS.format("---help")),
    ("--threads 1 --threads a=b", BAD_THREADS.format("a=b")),
    ("--threads", "--threads needs a value: N"), ("-db", "--db needs a value: FILE"),
    ("--no-auth=maybe", "must be 1 or 0"), ("--no-auth=", "must be 1 or 0"),
    ("--no-auth 1", UNKNOWN.format(1)), ("--thread=2", UNKNOWN.format("--thread") + "threads"),
    ("--thread", UNKNOWN.format("--thread")), ("--max 1", UNKNOWN.format("--max")),
    ("threads", UNKNOWN.format("threads") + "threads"), ("--", UNKNOWN.format("--")),
    ("-", UNKNOWN.format("-")), ("--h", UNKNOWN.format("--h")), ("-hh", UNKNOWN.format("-hh")),
    ("--help -v", UNKNOWN.format("-v"))])
def test_a_mistake_is_named_once(tmp_path, words, message):
    done = run(tmp_path, *words.split())
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("word, start", [("-h", "Usage:"), ("-help", "Usage:"),
                                         ("--help=x", "Usage:"), ("-version", "coppiced ")])
def test_help_and_version_outrank_a_bad_value(tmp_path, word, start):
    done = run(tmp_path, word, "--threads", "0")
    assert done.returncode == 0 and done.stdout.startswith(start)


def test_help_keeps_each_flag_apart_from_its_meaning(tmp_path):
    lines = [line for line in run(tmp_path, "--help").stdout.splitlines() if line[:4] == "  --"]
    assert lines and all("  " in line.strip() for line in lines), lines


@pytest.mark.parametrize("flag", ["--db", "--copy-to"])
def test_a_build_without_libpq_says_why_it_refuses_a_uri(tmp_path, flag):
    done = subprocess.run([WITHOUT_LIBPQ, flag, f"postgresql://me:secret@/db?host={tmp_path}"],
                          cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "without libpq" in done.stderr and "secret" not in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_build_without_libpq_serves_sqlite(start_daemon):
    daemon = start_daemon(program=WITHOUT_LIBPQ)
    daemon.call("PUT", "/v1/learners/a", {"task": "regression"})
    assert [node["learners"] for node in daemon.call("GET", "/v1/cluster")["nodes"]] == [1]
