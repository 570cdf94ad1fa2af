"""What `meson install` gives, and the image's scripts. scripts/check-install and
scripts/check-image do the slow rest."""

import json
import os
import re
import shutil
import signal
import socket
import stat
import subprocess
import time

import pytest

from harness import BUILD, ROOT, Client, compiler, rows

SCRIPTS = ROOT / "scripts" / "install"
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("COPPICE_")}


def run(*command, **variables):
    done = subprocess.run(command, env={**CLEAN, **variables}, capture_output=True, text=True,
                          timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def option(name):
    options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    return next(one["value"] for one in options if one["name"] == name)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    return stage / option("prefix").lstrip("/")


def test_a_c_program_builds_against_it_and_learns(prefix, start_daemon, tmp_path):
    daemon = start_daemon(program=prefix / "bin" / "coppiced")
    libraries = prefix / option("libdir")
    assert (libraries / "libcoppice.a").exists()
    flags = run("pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", "coppice",
                PKG_CONFIG_PATH=libraries / "pkgconfig").split()
    run(*compiler(), ROOT / "client" / "examples" / "stream.c", *flags, "-o", tmp_path / "stream")
    assert ": busy" in run(tmp_path / "stream", LD_LIBRARY_PATH=libraries, COPPICE_URL=daemon.url)
    assert "cafe-c" in run(prefix / "bin" / "coppice", "list", COPPICE_URL=daemon.url)


def test_the_man_page_has_every_flag(prefix):
    assert sorted(path.name for path in prefix.glob("share/man/*/*")) == [
        "coppice.1", "coppiced.8", "libcoppice.3"]
    page = prefix / "share" / "man" / "man8" / "coppiced.8"
    assert run("groff", "-man", "-ww", "-z", page) == ""
    described = re.findall(r"^\.TP\n\.B[IR]? (--\S+)", page.read_text().replace("\\-", "-"), re.M)
    assert described == re.findall(r"^  (--\S+)", run(prefix / "bin" / "coppiced", "--help"), re.M)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit(prefix, tmp_path):
    unit = (prefix / "lib" / "systemd" / "system" / "coppiced.service").read_text()
    assert f'ExecStart="{option("prefix")}/bin/coppiced"' in unit
    moved = tmp_path / "coppiced.service"
    moved.write_text(unit.replace(f'"{option("prefix")}', f'"{prefix}'))
    assert "coppiced" not in run("systemd-analyze", "verify", "--man=no", moved)


class Container:
    """The image's scripts and programs, run in place, with a folder for the volume."""

    def __init__(self, folder):
        self.volume, self.log_path, self.process = folder / "data", folder / "log", None
        self.volume.mkdir()
        self.variables = {
            "PATH": f"{SCRIPTS}:{BUILD / 'daemon'}:{BUILD / 'client'}:{os.environ['PATH']}",
            "COPPICE_DB": self.volume / "coppice.db", "COPPICE_LISTEN": "127.0.0.1:0"}

    def start(self, *flags, **variables):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen([SCRIPTS / "coppice-entrypoint", *flags], stdout=log,
                                            stderr=log,
                                            cwd=self.volume,
                                            env={**CLEAN, **self.variables, **variables})
        while not (found := re.search(r"listening on \S+:(\d+)\n", self.log_path.read_text())):
            assert self.process.poll() is None, self.log_path.read_text()
            time.sleep(0.005)
        self.port = int(found[1])

    def status(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return Client(self.port).request("GET", "/v1/learners", None, headers).status

    def execute(self, *command, **variables):
        return subprocess.run(command, env={**CLEAN, **self.variables, **variables},
                              cwd=self.volume, capture_output=True, text=True, timeout=60)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0


@pytest.fixture
def container(tmp_path):
    made = Container(tmp_path)
    yield made
    if made.process and made.process.poll() is None:
        made.stop()


def test_it_makes_a_token_once_and_never_logs_it(container):
    container.start()
    path = container.volume / "token"
    token = path.read_text().strip()
    assert re.fullmatch("[0-9a-f]{64}", token) and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (container.status(token), container.status("guess")) == (200, 401)
    listed = container.execute("coppice-entrypoint", "coppice", "list",
                               COPPICE_URL=f"http://127.0.0.1:{container.port}")
    assert listed.returncode == 0, listed.stderr
    container.stop()
    log = container.log_path.read_text()
    assert f"cat {path}" in log and token not in log and log.endswith("stopped\n")
    container.start("coppiced")
    assert container.status(token) == 200


@pytest.mark.parametrize("flags, variables", [
    (["--token-file", "FILE"], {}), (["--token-file=FILE"], {"COPPICE_TOKEN": "loses"}),
    ([], {"COPPICE_TOKEN_FILE": "FILE"}), ([], {"COPPICE_TOKEN": "mine$`x`"})])
def test_a_given_token_is_used(container, tmp_path, flags, variables):
    path = tmp_path / "my token"
    path.write_text("mine$`x`\n")
    container.start(*(flag.replace("FILE", str(path)) for flag in flags),
                    **{name: value.replace("FILE", str(path)) for name, value in variables.items()})
    assert (container.status("mine$`x`"), container.status("loses")) == (200, 401)
    assert not (container.volume / "token").exists()


@pytest.mark.parametrize("flags, variables, status", [
    (["--no-auth"], {}, 200), ([], {"COPPICE_NO_AUTH": "1"}, 200),
    ([], {"COPPICE_NO_AUTH": "0"}, 401), (["--no-auth=0"], {"COPPICE_NO_AUTH": "1"}, 401)])
def test_only_no_auth_opens_it(container, flags, variables, status):
    container.start(*flags, **variables)
    assert container.status("none") == status


def test_help_and_a_missing_volume_make_nothing(container):
    assert "Usage: coppiced" in container.execute("coppice-entrypoint", "--help").stdout
    refused = container.execute("coppice-entrypoint", COPPICE_DB=container.volume / "no" / "db")
    assert refused.returncode == 1 and "cannot write to" in refused.stderr
    assert list(container.volume.iterdir()) == []


@pytest.mark.parametrize("tls", [False, True])
def test_the_health_check_follows_the_flags(container, tmp_path, tls):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
        "-nodes", "-subj", "/CN=coppice.example", "-keyout", key, "-out", certificate)
    assert container.execute("coppice-health").returncode == 1
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    container.start("--listen", address, *(["--tls-cert", certificate, "--tls-key", key] * tls))
    assert json.loads(container.execute("coppice-health").stdout)["status"] == "ok"
    container.stop()
    assert container.execute("coppice-health").returncode == 1


def test_on_postgresql_the_scripts_refuse_what_is_for_one_file(container):
    uri = "postgresql://me:hush@127.0.0.1:1/db"
    container.start()
    container.stop()
    for flags, variables in ([], {"COPPICE_DB": uri}), (["--db", uri], {}):
        (container.volume / "on-postgres").unlink(missing_ok=True)
        for command, status, cause in [(["coppice-entrypoint", *flags], 2, "must share a token"),
                                       (["coppice-backup"], 1, "pg_dump"),
                                       (["coppice-restore"], 1, "PostgreSQL")]:
            done = container.execute(*command, **variables)
            assert (done.returncode, done.stdout) == (status, "")
            assert cause in done.stderr and "hush" not in done.stderr
    container.start()
    assert container.execute("sh", "-c", "coppice-backup > backup.db").returncode == 0
    (container.volume / "url").write_text(f"http://127.0.0.1:{container.port}")
    assert container.execute("coppice-health", COPPICE_DB=uri).returncode == 0


def step_after(daemon, count):
    daemon.call("PUT", "/v1/learners/a", {"task": "regression"})
    return daemon.call("POST", "/v1/learners/a/update", rows("regression", count))[-1]["step"]


def documented(heading):
    section = (ROOT / "docs" / "operations.md").read_text().split(f"\n## {heading}\n")[1]
    return re.findall(r"```sh\n(.*?)```", section.split("\n## ")[0], re.DOTALL)


@pytest.mark.parametrize("commands", ["documented", "the image's"])
def test_a_backup_and_a_restore_work_twice(daemon, commands):
    backup, restore = documented("Backup") if commands == "documented" else (
        "coppice-backup > backup.db", "coppice-restore < backup.db")
    variables = {"PATH": f"{SCRIPTS}:{os.environ['PATH']}", "FOLDER": daemon.folder}
    for kept in 10, 20:
        assert step_after(daemon, 10) == kept
        run("sh", "-c", 'cd "$FOLDER"\n' + backup, **variables)
        step_after(daemon, 5)
        daemon.stop(signal.SIGKILL)  # which leaves a write-ahead log that must not be replayed
        run("sh", "-c", 'cd "$FOLDER"\n' + restore, **variables)
        assert stat.S_IMODE(daemon.db.stat().st_mode) == 0o600
        daemon.start()
    assert step_after(daemon, 1) == 21


def test_a_restore_refuses_a_running_daemon_and_a_bad_file(daemon):
    def script(name, given=b""):
        return subprocess.run([SCRIPTS / name], input=given, capture_output=True, timeout=60,
                              env={**CLEAN, "COPPICE_DB": daemon.db})

    step_after(daemon, 10)
    backup = script("coppice-backup").stdout
    step_after(daemon, 10)
    assert b"stop it first" in script("coppice-restore", backup).stderr
    daemon.stop()
    before = sorted(daemon.folder.iterdir())
    for given in b"", b"no such container", backup[:len(backup) // 2]:
        refusal = script("coppice-restore", given)
        assert refusal.returncode == 1 and b"not a whole backup" in refusal.stderr
    assert sorted(daemon.folder.iterdir()) == before
    daemon.start()
    assert step_after(daemon, 1) == 21
