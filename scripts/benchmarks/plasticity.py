"""Shows whether `adaptive` keeps its ability to learn, with feature replacement and without.

Rows of a classification CSV are drawn at random, and the input columns are permuted every 5,000
steps, so the learner must start over again and again."""

from __future__ import annotations

import argparse
import json
import random
from pathlib import Path
from statistics import fmean

from daemon import NDJSON, Daemon
from streams import Example, read_stream

PERIOD = 5000
ARMS: dict[str, tuple[dict[str, int], str]] = {
    "default": ({}, "#1a7f37"), "replacement_rate 0": ({"replacement_rate": 0}, "#bc4c00")}


def run(daemon: Daemon, examples: list[Example], params: dict[str, int], seed: int,
        periods: int) -> list[float]:
    """The accuracy of each period."""
    path = "/v1/learners/bench"
    daemon.call("PUT", path, {"task": "classification", "seed": seed, "params": params})
    draw = random.Random(seed)
    rows = [([json.dumps(value) for value in example["x"].values()], json.dumps(example["y"]))
            for example in examples]
    order = list(range(len(rows[0][0])))
    curve, right_before = [], 0.0
    for _ in range(periods):
        # Python would take longer than the daemon to write and read all this as JSON objects.
        lines = [f'{{"x":[{",".join([x[i] for i in order])}],"y":{y}}}'
                 for x, y in draw.choices(rows, k=PERIOD)]
        reply = daemon.request("POST", f"{path}/update", "\n".join(lines).encode(), NDJSON)
        if reply.status != 200:
            raise SystemExit(f"the daemon refused a batch: {reply.body[:500]!r}")
        scored = daemon.call("GET", f"{path}/metrics")["all"]
        right = scored["accuracy"] * scored["count"]
        curve.append((right - right_before) / PERIOD)
        right_before = right
        draw.shuffle(order)
    daemon.call("DELETE", path)
    return curve


def chart(curves: dict[str, list[float]]) -> str:
    """An SVG with a line for each curve."""
    values = [value for curve in curves.values() for value in curve]
    low, high = int(min(values) * 20), int(max(values) * 20) + 1
    periods = len(values) // len(curves)

    def x(period: float) -> str:
        return f"{60 + 620 * period / periods:.1f}"

    def y(accuracy: float) -> str:
        return f"{300 - 260 * (20 * accuracy - low) / (high - low):.1f}"

    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 350" '
             'font-family="sans-serif" font-size="13">',
             "<title>Accuracy on a stream whose inputs are permuted again and again</title>",
             '<rect width="720" height="350" fill="#fff"/>',
             '<text x="370" y="342" text-anchor="middle">step</text>']
    for tick in range(low, high + 1):
        parts += [f'<path d="M60 {y(tick / 20)}H680" stroke="#ddd"/>',
                  f'<text x="52" y="{y(tick / 20)}" dy="4" text-anchor="end">{5 * tick}%</text>']
    for fifth in range(6):
        parts.append(f'<text x="{x(periods * fifth / 5)}" y="320" text-anchor="middle">'
                     f"{periods * PERIOD * fifth // 5:,}</text>")
    for place, (name, curve) in enumerate(curves.items()):
        points = " ".join(f"{x(i + 0.5)},{y(value)}" for i, value in enumerate(curve))
        colour = ARMS[name][1]
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
                  f'<text x="{60 + 100 * place}" y="24" fill="{colour}">{name}</text>']
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench plasticity", description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--svg", type=Path, help="where to draw the curves")
    options = parser.parse_args()
    if not options.csv.is_file():
        parser.error(f"there is no {options.csv}")
    task, examples = read_stream(options.csv)
    periods = options.steps // PERIOD
    if task != "classification" or periods < 10 or options.seeds < 1:
        parser.error(f"this needs a file of classes, {10 * PERIOD:,} steps and a seed")

    tenth = periods // 10
    print(f"| Learner | First {tenth * PERIOD:,} | Last {tenth * PERIOD:,} |\n|---|--:|--:|")
    curves = {}
    with Daemon() as daemon:
        for name, (params, _) in ARMS.items():
            runs = [run(daemon, examples, params, seed, periods) for seed in range(options.seeds)]
            curve = curves[name] = [fmean(period) for period in zip(*runs)]
            print(f"| {name} | {fmean(curve[:tenth]):.1%} | {fmean(curve[-tenth:]):.1%} |",
                  flush=True)
    if options.svg:
        options.svg.write_text(chart(curves))


if __name__ == "__main__":
    main()
