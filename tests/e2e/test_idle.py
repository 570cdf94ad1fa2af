"""A daemon that has been quiet for longer than its timeout serves the next client."""

import http.client
import ssl
import time

import pytest

from test_access import make_certificate


@pytest.mark.parametrize("tls", [False, True])
def test_the_first_request_after_an_idle_spell_is_answered(start_daemon, tmp_path, tls):
    certificate, key = make_certificate(tmp_path, "one")
    flags = ["--tls-cert", certificate, "--tls-key", key] if tls else []
    daemon = start_daemon("--timeout", "2", "--threads", "1", *flags)
    context = ssl.create_default_context(cafile=certificate)
    link = (http.client.HTTPSConnection("127.0.0.1", daemon.port, context=context) if tls
            else http.client.HTTPConnection("127.0.0.1", daemon.port))
    time.sleep(2.5)
    link.connect()
    time.sleep(0.05)
    link.request("GET", "/healthz")
    assert link.getresponse().status == 200
