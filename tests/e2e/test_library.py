"""libcoppice as a package: its symbols, its manual, and a program built against it."""

import os
import re
import subprocess

import pytest

from command_line import environment
from harness import BUILD, ROOT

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
    if "__asan_" in output("nm", BUILD / "client/libcoppice.a"):
        flags.append("-fsanitize=address,undefined")
    output("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "program.c", *flags,
           cwd=tmp_path)
    found = {} if static else {"LD_LIBRARY_PATH": str(BUILD / "client")}
    assert output(tmp_path / "a.out", env=environment(daemon.url, **found)) == "step 1\n"
