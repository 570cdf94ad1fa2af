"""libcoppice as a package: its symbols, its manual, and a program built against it."""

import os
import re
import subprocess

import pytest

from command_line import environment
from harness import BUILD, ROOT, compiler

DECLARED = set(re.findall(r"\b(coppice_\w+)\(", (ROOT / "client/include/coppice.h").read_text()))


def output(*words, **options):
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def symbols(*words):
    lines = output("nm", "--defined-only", "--extern-only", *words)
    return set(re.findall(r"^\w+ \w ([a-zA-Z]\w*)$", lines, re.MULTILINE))


def test_the_libraries_define_only_their_own_names():
    assert symbols("--dynamic", BUILD / "client/libcoppice.so") == DECLARED
    archived = symbols(BUILD / "client/libcoppice.a")
    assert DECLARED <= archived and all(name.startswith("coppice_") for name in archived)


def test_no_released_function_is_gone():
    assert set((ROOT / "tests/client/released.txt").read_text().split()) <= DECLARED


def test_the_manual_names_every_function():
    page = (ROOT / "client/man/libcoppice.3").read_text()
    assert set(re.findall(r"\\fB(coppice_\w+)\\fR\(", page)) == DECLARED


@pytest.mark.parametrize("static", [False, True])
def test_the_documented_program_builds_through_pkg_config(daemon, tmp_path, static):
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs/c-client.md").read_text(), re.DOTALL)[1]
    (tmp_path / "program.c").write_text(source)
    env = {**os.environ, "PKG_CONFIG_PATH": str(BUILD / "meson-uninstalled")}
    flags = output("pkg-config", "--cflags", "--libs", "coppice", env=env).split()
    if static:
        flags = [BUILD / "client/libcoppice.a" if flag == "-lcoppice" else flag for flag in flags]
        flags += [*output("pkg-config", "--libs", "libcurl", "libcjson").split(), "-lm"]
    output(*compiler(), "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "program.c", *flags,
           cwd=tmp_path)
    found = {} if static else {"LD_LIBRARY_PATH": str(BUILD / "client")}
    assert output(tmp_path / "a.out", env=environment(daemon.url, **found)) == "step 1\n"


def test_what_the_manual_says_to_read_is_what_the_daemon_sends(daemon):
    lines = output(BUILD / "tests/client/tour", env=environment(daemon.url)).splitlines()
    read = dict(line.split(" ", 1) for line in lines)
    shop = "/v1/learners/shop"
    asked = daemon.call("POST", shop + "/predict", {
        "x": {"note": "a fine old piano", "tags": ["used", "near"], "age": 1},
        "quantiles": [0.1, 0.9]})
    scores = daemon.call("GET", shop + "/metrics")["all"]
    for pointer, wanted in {
        "/revision": 1,
        "/due": 1060,
        "/quantiles/0": asked["quantiles"][0],
        "/quantiles/1": asked["quantiles"][1],
        "/experts/0/share": daemon.call("GET", shop + "/experts")["experts"][0]["share"],
        "/all/total_ratio": scores["total_ratio"],
        "/all/coverage": scores["coverage"],
    }.items():
        assert float(read[pointer]) == wanted, pointer
    assert read["/held"] == "true"
    assert not daemon.call("GET", "/v1/learners/late/pending")["pending"]
    assert "piano" in read["/explanation/terms/0/text"] and '"age"' in read["/warnings/0"]
    assert read["/read_as/0"] == "tags" and read["/terms/0/text"] in ("used", "near", "far")
    assert (read["/verdict"], read["/algorithm"]) == ("undecided", "linear")
    assert daemon.call("GET", "/v1/learners/old/challengers")["challengers"] == []
    assert (read["/exact"], read["/forgotten"]) == ("true", "2")
    assert daemon.call("GET", "/v1/learners/brief")["step"] == 1
    live, logged = daemon.call("GET", "/v1/learners/news/decisions")["decisions"]
    assert live["candidates"] == [{"id": 'a"1', "x": {"topic": "ski"}}, {"id": "a2"}]
    assert (read["/choice"], live["reward"], logged["probability"]) == ("a2", [0, 3], 0.5)
    assert float(read["/value"]) == daemon.call("POST", "/v1/learners/news/evaluate", {
        "decisions": [{"id": "v1", "choice": "a2"},
                      {"id": "v2", "probabilities": {'a"1': 0.25, "a2": 0.75}}]})["value"]
