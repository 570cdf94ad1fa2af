"""A short run of scripts/crash-test."""

import subprocess

import pytest

from harness import ROOT


@pytest.mark.parametrize("durability, kills", [("process", 16), ("power", 5)])
def test_no_acknowledged_call_is_lost_or_doubled(durability, kills):
    run = subprocess.run([ROOT / "scripts" / "crash-test", "--kills", str(kills), "--seed", "7",
                          "--durability", durability], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(f"{kills} kills")
