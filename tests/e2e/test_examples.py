"""Every example in client/examples runs, against a daemon that wants a token."""

import re
import subprocess
import sys

import pytest

from command_line import environment
from harness import BUILD, ROOT

EXAMPLES = ROOT / "client" / "examples"
PROGRAMS = {"c": [BUILD / "client" / "examples" / "stream"],
            "python": [sys.executable, EXAMPLES / "stream.py"],
            "node": ["node", EXAMPLES / "stream.mjs"]}
TOKEN = "open-sesame"


@pytest.fixture
def guarded(start_daemon, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    return start_daemon("--token-file", tmp_path / "token")


def run(words, daemon, token=TOKEN):
    return subprocess.run(words, env=environment(daemon.url, COPPICE_TOKEN=token), text=True,
                          capture_output=True, timeout=240)


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_program_learns_and_reports_a_refusal(guarded, language):
    result = run(PROGRAMS[language], guarded)
    assert result.stdout.startswith("27 degrees and clear: busy"), result.stderr
    refused = run(PROGRAMS[language], guarded, token="wrong")
    assert refused.returncode == 1 and "token" in refused.stderr


def test_the_news_site_hands_over_once_the_learner_is_ahead(guarded):
    result = run([sys.executable, EXAMPLES / "news.py", "300"], guarded)
    assert result.returncode == 0, result.stdout + result.stderr
    _, first, *_, last, verdict = result.stdout.splitlines()
    assert "cannot be told yet" in first and "country with candidate." in verdict
    before, after = (float(line.split()[2].rstrip("%")) for line in (first, last))
    assert after > 1.5 * before


def test_the_curl_scripts_call_every_route(guarded):
    calls = ""
    for script in set(EXAMPLES.glob("*.sh")) - {EXAMPLES / "common.sh"}:
        result = run([script], guarded)
        assert result.returncode == 0, result.stdout + result.stderr
        calls += result.stderr
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    paths = guarded.call("GET", "/openapi.json", None, bearer)["paths"]
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods
              if method != "parameters" and not path.startswith("/web/")]
    assert len(routes) > 20
    for route in routes:
        assert re.search("^" + re.sub(r"{\w+}", "[^/]+?", route) + r"(\?.*)?$", calls, re.M), route
