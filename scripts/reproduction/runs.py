"""Runs the testbed program in parallel, and keeps each result so that a later call resumes."""
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class RunFailed(Exception):
    """The testbed refused or crashed."""


@dataclass(frozen=True)
class Run:
    """The testbed's arguments. They decide its result to the bit."""

    task: str
    algorithm: str
    seed: int
    steps: int
    window: int
    params: str

    def arguments(self) -> list[str]:
        return [self.task, self.algorithm, str(self.seed), str(self.steps), str(self.window),
                self.params]


class Runner:
    def __init__(self, testbed: Path, folder: Path, jobs: int) -> None:
        self.testbed, self.folder, self.jobs = testbed, folder, jobs
        folder.mkdir(parents=True, exist_ok=True)

    def path(self, run: Run) -> Path:
        name = re.sub(":/.*/", ":", ",".join(run.arguments()))  # a file's folder is left out
        return self.folder / (name.replace(" ", ",") + ".json")

    def execute(self, run: Run) -> None:
        done = subprocess.run([str(self.testbed), *run.arguments()], capture_output=True,
                              text=True, check=False)
        if done.returncode != 0:
            raise RunFailed(f"{' '.join(run.arguments())}: status {done.returncode}: {done.stderr}")
        # Renamed into place, so that an interruption never leaves half a result.
        partial = self.path(run).with_suffix(".partial")
        partial.write_text(done.stdout, encoding="utf-8")
        partial.replace(self.path(run))

    def complete(self, stage: str, runs: list[Run]) -> None:
        """Executes those of `runs` that have no result yet."""
        wanted = list(dict.fromkeys(runs))
        missing = [run for run in wanted if not self.path(run).exists()]
        print(f"{stage}: {len(wanted)} runs, {len(wanted) - len(missing)} already done",
              file=sys.stderr)
        start = shown = time.monotonic()
        pool = ThreadPoolExecutor(self.jobs)
        try:
            for count, _ in enumerate(pool.map(self.execute, missing), 1):
                now = time.monotonic()
                if now - shown >= 10:
                    shown, left = now, (now - start) / count * (len(missing) - count)
                    print(f"{stage}: {count} of {len(missing)}, about {left:.0f} s left",
                          file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)

    def result(self, run: Run) -> dict[str, Any]:
        loaded: dict[str, Any] = json.loads(self.path(run).read_text(encoding="utf-8"))
        return loaded
