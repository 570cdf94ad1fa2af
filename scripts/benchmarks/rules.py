"""How soon `rules` finds known rules, or how well it predicts CSV streams."""

from __future__ import annotations

import argparse
import csv
import itertools
import json
import math
import random
import statistics
from pathlib import Path
from typing import Any

from daemon import Daemon
from measure import cpu_seconds, lines, send_batch

# Weights and features, written as in Utgoff (1996): an octal digit for each of eight inputs, whose
# bits 4, 2 and 1 permit the levels a, b and c.
Target = list[tuple[float, str]]
TABLE_2: Target = [(-783.80916, "76575527"), (699.81335, "77777777"), (-347.47649, "47677356"),
                   (-30.23763, "77377777"), (-18.92694, "67657367")]
BITS = {"a": 4, "b": 2, "c": 1}
POINTS = [{f"x{i}": level for i, level in enumerate(levels)}
          for levels in itertools.product(BITS, repeat=8)]
CHECK_EVERY = 250
EXACT = 1e-10
BATCH = 2000
PATH = "/v1/learners/rules"


def tabulate(target: Target) -> list[float]:
    return [sum(weight for weight, digits in target
                if all(int(digit) & BITS[level] for digit, level in zip(digits, point.values())))
            for point in POINTS]


def draw_target(draw: random.Random, features: int) -> Target:
    """The constant, and features that permit four levels in five, about as Table 2's do."""
    def digit() -> str:
        return str(sum(bit for bit in BITS.values() if draw.random() < 0.8) or digit())

    drawn = ["".join(digit() for _ in range(8)) for _ in range(features)]
    return [(draw.uniform(-1000, 1000), digits) for digits in ["7" * 8, *drawn]]


def start_learner(daemon: Daemon, task: str, seed: int) -> None:
    daemon.request("DELETE", PATH)
    daemon.call("PUT", PATH, {"task": task, "algorithm": "rules", "seed": seed})


def listed_rules(daemon: Daemon) -> list[dict[str, Any]]:
    return list(daemon.call("GET", f"{PATH}/features")["features"])


class Trial:
    """A new learner, taught random points of the domain."""

    def __init__(self, daemon: Daemon, seed: int) -> None:
        start_learner(daemon, "regression", seed)
        self.daemon, self.draw, self.taught = daemon, random.Random(seed), 0

    def teach(self, values: list[float], count: int, noise: float = 0) -> None:
        chosen = self.draw.choices(range(len(POINTS)), k=count)
        send_batch(self.daemon, "rules", lines(
            [{"x": POINTS[i], "y": values[i] + self.draw.gauss(0, noise)} for i in chosen]))
        self.taught += count

    def examples_to_match(self, values: list[float], most: int) -> float:
        for count in range(CHECK_EVERY, most + 1, CHECK_EVERY):
            self.teach(values, CHECK_EVERY)
            replies = self.daemon.batch(f"{PATH}/predict", ({"x": point} for point in POINTS))
            errors = [(reply["prediction"] - value) ** 2 for reply, value in zip(replies, values)]
            if statistics.mean(errors) < EXACT:
                return count
        return math.inf

    def rules_at(self, step: int, values: list[float], noise: float = 0) -> int:
        self.teach(values, step - self.taught, noise)
        return len(listed_rules(self.daemon))


def show(measure: str, figures: list[float]) -> None:
    print(f"| {measure} | {len(figures)} | {statistics.median(figures):g} "
          f"| {min(figures):g} to {max(figures):g} |", flush=True)


def known_targets(daemon: Daemon) -> None:
    table_2, nothing = tabulate(TABLE_2), [0.0] * len(POINTS)
    print("| Measure | Runs | Median | Range |\n|---|---|---|---|")
    matched: list[float] = []
    held: list[float] = []
    again: list[float] = []
    for seed in range(10):
        trial = Trial(daemon, seed)
        matched.append(trial.examples_to_match(table_2, 5000))
        held.append(trial.rules_at(10000, table_2))
        again.append(trial.examples_to_match(tabulate(draw_target(trial.draw, 4)), 10000))
    show("Examples to match Table 2's target", matched)
    show("Rules after 10,000 examples of it", held)
    show("Examples to match a new four-feature target after that", again)
    show("Examples to match a random eight-feature target",
         [Trial(daemon, seed).examples_to_match(
             tabulate(draw_target(random.Random(-1 - seed), 8)), 10000) for seed in range(20)])
    for name, values in (("Table 2 with noise of deviation 10", table_2), ("pure noise", nothing)):
        show(f"Rules after 10,000 examples of {name}",
             [Trial(daemon, seed).rules_at(10000, values, 10) for seed in range(10)])


def read_cell(text: str) -> Any:
    try:
        number = float(text)
    except ValueError:
        return text or None
    return number if math.isfinite(number) else text


def read_stream(file: Path) -> list[dict[str, Any]]:
    with file.open(newline="", encoding="utf-8-sig") as text:
        rows = csv.reader(text)
        names = next(rows)[:-1]
        return [{"x": dict(zip(names, map(read_cell, row))), "y": read_cell(row[-1])}
                for row in rows if row and row[-1]]


def score_stream(daemon: Daemon, file: Path, shown: int) -> list[str]:
    """Prints a row of the table, and returns the most useful rules."""
    examples = read_stream(file)
    regression = all(isinstance(example["y"], float) for example in examples)
    start_learner(daemon, "regression" if regression else "classification", 0)
    before = cpu_seconds(daemon.process.pid)
    predictions = [reply["prediction"] for start in range(0, len(examples), BATCH)
                   for reply in daemon.batch(f"{PATH}/update", examples[start:start + BATCH])]
    cost = (cpu_seconds(daemon.process.pid) - before) / len(examples) * 1e6
    pairs = [(prediction, example["y"]) for prediction, example in zip(predictions, examples)]
    if regression:
        score = f"{statistics.mean(abs((said or 0) - y) for said, y in pairs):.5g}"
    else:
        score = f"{statistics.mean(said == y for said, y in pairs):.1%}"
    rules = listed_rules(daemon)
    print(f"| {file.stem} | {score} | {len(rules)} | {cost:.0f} |", flush=True)
    return [f"{file.stem}: {rule['rule']}: {json.dumps(rule['weight'])}, "
            f"covering {rule['coverage']:.0%}" for rule in rules[:shown]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="CSV",
                        help="a stream with a header, whose last column is the target")
    parser.add_argument("--show", type=int, default=0, metavar="N",
                        help="also print each stream's N most useful rules")
    options = parser.parse_args()
    for file in options.files:
        if not file.is_file():
            parser.error(f"{file} is not a file")
    with Daemon() as daemon:
        if not options.files:
            known_targets(daemon)
            return
        print("| Stream | Accuracy or mean absolute error | Rules | CPU µs an example |")
        print("|---|---|---|---|")
        rules = [score_stream(daemon, file, options.show) for file in options.files]
        print("", *itertools.chain(*rules), sep="\n")


if __name__ == "__main__":
    main()
