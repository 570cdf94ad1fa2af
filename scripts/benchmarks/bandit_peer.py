"""Vowpal Wabbit as a chooser. It runs in the peers' environment."""

from __future__ import annotations

import random
import re
import statistics
import time
from typing import Any, Iterator

from bandit_worlds import Inputs, Visit, name_of, news, visits_of

EXPLORERS = ["--epsilon 0.05", "--squarecb", "--bag 5"]
CROSSES = "-q ca"
CHEAPEST = f"{CROSSES} {EXPLORERS[0]}"
SETTINGS = [*EXPLORERS, *(f"{CROSSES} {flags}" for flags in [
    *EXPLORERS, "--squarecb -l 0.03", "--squarecb -l 2", "--squarecb --gamma_scale 100 -l 0.1",
    "--epsilon 0.02 -l 0.1"])]

Scales = dict[str, tuple[float, float]]


def scales_of(rows: list[Inputs]) -> Scales:
    """It gets its numbers standardised in hindsight, which Coppice does not."""
    columns: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            if isinstance(value, (int, float)):
                columns.setdefault(name, []).append(value)
    return {name: (statistics.fmean(values), statistics.pstdev(values) or 1)
            for name, values in columns.items()}


def features(x: Inputs, scales: Scales) -> Iterator[str]:
    for name, value in x.items():
        key = re.sub(r"[\s|:]", "_", name)
        if isinstance(value, (int, float)):
            yield f"{key}:{(value - scales[name][0]) / scales[name][1]:.4g}"
        elif isinstance(value, list):
            yield from (f"{key}={tag}" for tag in value)
        elif value and " " in value:
            yield from (f"{key}={word}" for word in re.findall(r"\w+", value.lower()))
        elif value:
            yield f"{key}=" + re.sub(r"[\s|:]", "_", value)


def lines_of(visits: list[Visit]) -> list[str]:
    distinct = {c["id"]: c.get("x", {}) for visit in visits for c in visit.candidates}
    context, own = scales_of([visit.x for visit in visits]), scales_of(list(distinct.values()))
    line = {key: "|a " + " ".join(features(x, own)) + f" id{number}"
            for number, (key, x) in enumerate(distinct.items())}
    return ["\n".join(["shared |c " + " ".join(features(visit.x, context)),
                       *(line[c["id"]] for c in visit.candidates)]) for visit in visits]


def play(visits: list[Visit], lines: list[str], setting: str) -> tuple[float, float]:
    """The mean reward, and the CPU microseconds of a decision inside the library's own calls. It
    parses a visit once, and goes round the Python wrapper, which would cost more than the rest."""
    import pylibvw  # type: ignore[import]
    from vowpalwabbit import Workspace  # type: ignore[import]

    core: Any = pylibvw.vw
    workspace = Workspace(f"--cb_explore_adf --quiet -b 20 {setting}")
    # Its rates suit rewards of about 1.
    unit = statistics.fmean(abs(r) for visit in visits[:5000] for r in visit.rewards if r)
    draw, earned, spent = random.Random(0), 0.0, 0.0
    for visit, text in zip(visits, lines):
        start = time.thread_time()
        examples = core._parse(workspace, text)
        core.predict_multi(workspace, examples)
        chances = examples[0].get_action_scores()
        spent += time.thread_time() - start
        chosen = draw.choices(range(len(chances)), chances)[0]
        earned += visit.means[chosen]
        label = f"0:{-visit.rewards[chosen] / unit}:{chances[chosen] / sum(chances)}"
        start = time.thread_time()
        examples[1 + chosen].set_label_string(workspace, label, core.lContextualBandit)
        core.learn_multi(workspace, examples)
        core._finish_example_multi_ex(workspace, examples)
        spent += time.thread_time() - start
    workspace.finish()
    return earned / len(visits), spent / len(visits) * 1e6


def report(world: str) -> None:
    """Prints a line for each setting: the world, the setting, the reward and the microseconds."""
    visits = visits_of(world)
    lines = lines_of(visits)
    for setting in SETTINGS:
        reward, cpu_us = play(visits, lines, setting)
        print(name_of(world), setting, f"{reward:.6g}", f"{cpu_us:.0f}", sep="\t", flush=True)


def time_core(candidates: int, visits: int) -> None:
    """Prints the microseconds of a decision, at its cheapest setting with crosses."""
    played = list(news(random.Random(0), visits, live=candidates))
    print(play(played, lines_of(played), CHEAPEST)[1])


def time_package(candidates: int, visits: int) -> None:
    """The same through the package's own `predict` and `learn`, as its users call it."""
    from vowpalwabbit import Workspace

    played = list(news(random.Random(0), visits, live=candidates))
    workspace = Workspace(f"--cb_explore_adf --quiet -b 20 {CHEAPEST}")
    draw, texts, start = random.Random(0), lines_of(played), time.thread_time()
    for visit, text in zip(played, texts):
        lines = text.split("\n")
        chances = workspace.predict(lines)
        chosen = draw.choices(range(candidates), chances)[0]
        lines[1 + chosen] = f"0:{-visit.rewards[chosen]}:{chances[chosen]} {lines[1 + chosen]}"
        workspace.learn(lines)
    print((time.thread_time() - start) / visits * 1e6)
