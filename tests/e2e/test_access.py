"""Tokens, TLS, pages from other sites, and who can read the files."""

import http.client
import os
import signal
import ssl
import subprocess

import pytest

from harness import refused
from watch import failed_start

TOKENS = {"read": "r3ad-5ecret", "learn": "l3arn-5ecret", "full": "fu11-5ecret"}
L = "/v1/learners/a"
EXAMPLE = {"x": {"n": 1}, "y": 2}

# In an order in which the full token succeeds with each.
CALLS = [("none", "GET", "/healthz", None), ("none", "GET", "/", None),
         *(("read", "GET", path, None) for path in (
             "/metrics", "/openapi.json", "/v1/algorithms", "/v1/learners", L, L + "/metrics",
             L + "/metrics/history", L + "/features", L + "/features/1", L + "/traces",
             L + "/inputs", L + "/checkpoints")),
         ("read", "POST", L + "/predict", {"x": {"n": 1}}),
         ("learn", "POST", L + "/predict", {"x": {"n": 1}, "id": "i"}),
         ("learn", "POST", L + "/predict", [{"x": {"n": 1}}, {"x": {"n": 1}, "id": "j"}]),
         ("learn", "POST", L + "/update", EXAMPLE),
         ("learn", "POST", "/v1/learners/agent/act", {"x": [1], "reset": True}),
         ("full", "GET", L + "/snapshot", None), ("full", "HEAD", L + "/snapshot", None),
         ("full", "PUT", "/v1/learners/b", {"from": {"learner": "a"}}),
         ("full", "PATCH", L, {"frozen": False}), ("full", "POST", L + "/checkpoints", None),
         ("full", "POST", L + "/checkpoints/1/restore", None),
         ("full", "DELETE", L + "/checkpoints/1", None), ("full", "DELETE", L, None)]


def bearer(role):
    return {"Authorization": "Bearer " + TOKENS[role]} if role in TOKENS else {}


@pytest.fixture
def guarded(start_daemon, tmp_path):
    flags = []
    for role, flag in [("read", "--read-token-file"), ("learn", "--learn-token-file"),
                       ("full", "--token-file")]:
        (tmp_path / role).write_bytes(b"\xef\xbb\xbf" + TOKENS[role].encode() + b"\r\n")
        flags += [flag, tmp_path / role]
    daemon = start_daemon(*flags)
    daemon.call("PUT", L, {"task": "regression", "algorithm": "generate_and_test"}, bearer("full"))
    daemon.call("POST", L + "/update", EXAMPLE, bearer("full"))
    daemon.call("PUT", "/v1/learners/agent", {"task": "control", "actions": [0, 1]}, bearer("full"))
    return daemon


@pytest.mark.parametrize("role", ["none", *TOKENS])
def test_each_token_opens_its_own_routes(guarded, role):
    rank = ["none", *TOKENS].index
    snapshot = guarded.request("GET", L + "/snapshot", None, bearer("full")).body
    importing = "full", "PUT", "/v1/learners/c/snapshot", snapshot
    for needed, method, path, body in [*CALLS, importing]:
        reply = guarded.request(method, path, body, bearer(role))
        if rank(role) >= rank(needed):
            assert reply.status < 300, (method, path, reply.body)
        else:
            assert reply.status == (401 if role == "none" else 403), (method, path)
    if role in ("none", "read"):
        assert guarded.request("GET", L + "/snapshot", None, bearer("full")).body == snapshot


def test_only_the_whole_token_counts_and_none_is_recorded(guarded):
    token = TOKENS["full"]
    for header in ["Bearer", "Bearer ", f"Bearer {token[:-1]}", f"Bearer {token}x", token,
                   f"Bearer {token.upper()}", f"Basic {token}", "Bearer " + token * 100]:
        reply = guarded.request("GET", L, None, {"Authorization": header})
        refused(reply, 401, "unauthorized")
        assert reply.headers["WWW-Authenticate"] == "Bearer" and b"5ecret" not in reply.body
    refused(guarded.request("GET", "/no/such/route"), 401, "unauthorized")
    assert guarded.request("GET", L, None, {"Authorization": f"bearer {token}"}).status == 200
    guarded.call("POST", L + "/update", EXAMPLE, {**bearer("learn"), "Idempotency-Key": "k"})
    assert b"5ecret" not in guarded.request("GET", "/metrics", None, bearer("read")).body
    guarded.stop()
    assert "5ecret" not in guarded.log and b"5ecret" not in guarded.db.read_bytes()


@pytest.mark.parametrize("contents", ["", "two 5ecrets", "5ecret" * 100])
def test_an_unusable_token_file_is_refused_unquoted(tmp_path, contents):
    (tmp_path / "token").write_text(contents)
    said = failed_start("--db", tmp_path / "a.db", "--token-file", tmp_path / "token")
    assert "must hold one token" in said and "5ecret" not in said


def test_beyond_loopback_it_needs_a_token_or_no_auth(tmp_path):
    """The database cannot be opened, so even a start that is allowed never listens."""
    flags = "--listen", "0.0.0.0:0", "--db", tmp_path / "absent" / "a.db"
    (tmp_path / "token").write_text("t")
    assert "give --token-file, or --no-auth" in failed_start(*flags)
    assert "cannot use" in failed_start(*flags, "--no-auth")
    assert "cannot use" in failed_start(*flags, "--token-file", tmp_path / "token")


def test_without_a_token_another_sites_page_cannot_drive_it(daemon):
    daemon.call("PUT", L, {"task": "regression"})
    own = f"127.0.0.1:{daemon.port}"
    for origin in ["https://example.org", "null", "http://127.0.0.1:1", f"http://{own}.test"]:
        headers = {"Origin": origin, "Content-Type": "text/plain"}
        refused(daemon.request("POST", L + "/update", EXAMPLE, headers), 403, "foreign_origin")
    for host in ["example.org", "127.0.0.1.example.org", "localhost.example.org:8470"]:
        for headers in ({"Host": host}, {"Host": host, "Origin": "http://" + host}):
            refused(daemon.request("GET", L + "/snapshot", None, headers), 403, "foreign_host")
    assert daemon.call("GET", L)["step"] == 0
    for host in [own, "localhost:8470", "[::1]:8470"]:
        reply = daemon.request("POST", L + "/update", EXAMPLE,
                               {"Host": host, "Origin": "http://" + host})
        assert reply.status == 200 and "Access-Control-Allow-Origin" not in reply.headers


def test_with_a_token_any_host_name_is_served(guarded):
    guarded.call("GET", L, None, {**bearer("read"), "Host": "coppice.example.org"})


def test_the_files_are_private(start_daemon):
    previous = os.umask(0)
    try:
        daemon = start_daemon()
    finally:
        os.umask(previous)
    for _ in range(2):
        daemon.call("PUT", L, {"task": "regression"})
        files = list(daemon.folder.glob("coppice.db*"))
        assert len(files) == 4 and {path.stat().st_mode & 0o777 for path in files} == {0o600}
        daemon.stop(signal.SIGKILL)
        for path in files:
            path.chmod(0o600 if path.suffix == ".lock" else 0o644)  # as a restored backup is
        daemon.start()


def make_certificate(folder, name):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", folder / f"{name}.key", "-out",
                    folder / f"{name}.pem"], check=True, capture_output=True)
    return folder / f"{name}.pem", folder / f"{name}.key"


def test_tls(start_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path, "one")
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key)
    assert daemon.url.startswith("https://")
    with pytest.raises((OSError, http.client.HTTPException)):
        daemon.request("GET", "/healthz")
    for version in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
        context = ssl.create_default_context(cafile=certificate)
        context.minimum_version = context.maximum_version = version
        daemon.connection = http.client.HTTPSConnection("127.0.0.1", daemon.port, context=context)
        daemon.call("PUT", L, {"task": "regression", "params": {"features": 4}})
        assert len(daemon.call("POST", L + "/update", [EXAMPLE] * 3000)) == 3000
        daemon.connection.close()

    flags = "--db", tmp_path / "a.db", "--tls-cert", certificate
    assert "go together" in failed_start(*flags)
    assert "matching PEM" in failed_start(*flags, "--tls-key", make_certificate(tmp_path, "two")[1])
