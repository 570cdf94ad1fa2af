"""Adds up the test cases that ran in the given build folders, and fails if any did."""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree


def count_c_tests(build: Path) -> tuple[int, int]:
    passed = failed = 0
    for line in (build / "meson-logs" / "testlog.json").read_text().splitlines():
        program = json.loads(line)
        found = re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", program["stdout"])
        total, bad = (int(found[1]), int(found[2]) + int(found[3])) if found else (1, 0)
        bad = max(bad, program["result"] != "OK")
        passed, failed = passed + total - bad, failed + bad
    return passed, failed


def count_e2e_tests(build: Path) -> tuple[int, int, int]:
    suite = ElementTree.parse(build / "e2e.xml").getroot()[0].attrib
    failed, skipped = int(suite["failures"]) + int(suite["errors"]), int(suite["skipped"])
    return int(suite["tests"]) - failed - skipped, failed, skipped


def main(builds: list[Path]) -> int:
    counts = [(*count_c_tests(build), 0) for build in builds]
    counts += [count_e2e_tests(build) for build in builds]
    passed, failed, skipped = map(sum, zip(*counts))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
