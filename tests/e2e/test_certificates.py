"""Replacing the TLS certificate of a running daemon."""

import http.client
import ssl

from test_access import make_certificate
from test_running import hang_up


def test_sighup_replaces_the_certificate_unless_the_new_one_is_bad(start_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path, "served")
    old, new = certificate.read_text(), make_certificate(tmp_path, "new")
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key)

    def served():
        return ssl.get_server_certificate(("127.0.0.1", daemon.port))

    daemon.connection = http.client.HTTPSConnection(
        "127.0.0.1", daemon.port, context=ssl.create_default_context(cadata=old))
    daemon.call("GET", "/healthz")
    for count, text in enumerate(["", new[0].read_text()[:200], new[0].read_text()], 1):
        certificate.write_text(text)
        hang_up(daemon)
        assert served() == old and daemon.log.count("kept the old certificates") == count
    key.write_text(new[1].read_text())
    hang_up(daemon)
    assert served() == new[0].read_text()
    daemon.call("GET", "/healthz")
