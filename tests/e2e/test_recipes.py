"""The programs of docs/recipes.md print what the page shows, and beat their baselines."""

import re
import subprocess
import sys

import pytest

from command_line import environment
from harness import ROOT, Learner


def run_python(program, daemon, folder):
    """A warning from the daemon fails the program."""
    done = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", program], cwd=folder, text=True,
        env=environment(daemon.url, PYTHONPATH=str(ROOT / "client" / "python")),
        capture_output=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def figures_of(daemon, tmp_path):
    def run(heading):
        section = (ROOT / "docs" / "recipes.md").read_text().split(f"\n## {heading}\n")[1]
        program, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", section,
                                   re.S).groups()
        assert run_python(program, daemon, tmp_path) == shown
        return [float(figure) for figure in re.findall(r"\d+\.?\d*", shown)]

    return run


def test_fraud(figures_of, daemon):
    precision, at_random = figures_of("Fraud with late labels")
    assert precision > 4 * at_random > 0
    assert Learner(daemon, "fraud").get("/metrics")["pending"] == 700


def test_tickets(figures_of):
    routed, right, commonest = figures_of("Routing tickets")
    assert routed > 60 and right > 90 and commonest < 40


def test_demand(figures_of):
    error, naive, level, coverage, noon, low, high = figures_of("A demand forecast with intervals")
    assert error < 0.7 * naive and abs(coverage - level) < 6 and low < noon < high


def test_articles(figures_of):
    clicked, at_random = figures_of("Choosing articles")
    assert clicked > 1.8 * at_random


def test_the_readme_learns_a_frame(daemon, tmp_path):
    (tmp_path / "houses.csv").write_text("rooms,town,price\n" + "".join(
        f"{1 + i % 5},{['Oslo', 'Bergen'][i % 2]},{100 * (1 + i % 5) + 50 * (i % 2)}\n"
        for i in range(300)))
    program = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    printed = run_python(program.replace("http://127.0.0.1:8470", daemon.url), daemon, tmp_path)
    assert float(printed) == pytest.approx(300, rel=0.1)
