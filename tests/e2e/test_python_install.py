"""The Python package, installed as users install it, runs the first example of its manual."""

import re
import shutil
import subprocess
import sys

import pytest
from sklearn import datasets

from daemon import environment
from harness import ROOT
from python_package import PACKAGE

OFFLINE = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--quiet"]


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", *words, *OFFLINE], check=True)


def wheel_from(checkout):
    pip("wheel", "--wheel-dir", checkout / "dist", checkout / "client" / "python")
    [wheel] = (checkout / "dist").glob("coppice-*-py3-none-any.whl")
    return wheel


def git_url_of(checkout):
    for command in (["init"], ["add", "."], ["commit", "--message", "The package"]):
        subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid",
                        "-C", checkout, *command], check=True, capture_output=True)
    return f"git+file://{checkout}#subdirectory=client/python"


@pytest.mark.parametrize("source", [wheel_from, git_url_of])
def test_the_installed_package_learns_a_frame(daemon, tmp_path, source):
    checkout, site = tmp_path / "checkout", tmp_path / "site"
    shutil.copytree(PACKAGE, checkout / "client" / "python",
                    ignore=shutil.ignore_patterns("build", "*.egg-info", "__pycache__"))
    pip("install", "--target", site, source(checkout))
    shutil.rmtree(checkout)
    assert (site / "coppice" / "py.typed").exists()
    datasets.load_breast_cancer(as_frame=True).frame.to_csv(tmp_path / "rows.csv", index=False)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)[1]
    assert len(example.splitlines()) == 5
    alone = "import coppice, sys; assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)\n"
    printed = subprocess.check_output(
        [sys.executable, "-c", alone + example.replace("http://127.0.0.1:8470", daemon.url)],
        cwd=tmp_path, env=environment({"PYTHONPATH": str(site), "COPPICE_URL": daemon.url}))
    assert float(printed) > 0.9
