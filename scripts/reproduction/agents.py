"""The scores in docs/control.md: each algorithm, with its defaults, on every environment."""
from statistics import fmean
from typing import Optional

from .plots import figures, standard_error, table
from .runs import Run, Runner
from .thesis import Effort

STEPS, WINDOW = 40_000, 2000
ALGORITHMS = ("adaptive", "generate_and_test")
# ENVIRONMENT:SEATS:SCALE:SHIFT:NOISE, as the testbed reads it.
TASKS = ("acrobot", "acrobot:1:1000", "acrobot-thesis", "cartpole", "cartpole:1:1000",
         "cartpole:16", "cartpole:1:1:0:12", "mountain-car", "maze", "cliff", "frozen-lake",
         "taxi", "blackjack", "admission", "admission:1:1:100")
BANDITS = ("bandit:100", "bandit:100:0.001:5", "bandit:100:1:0:14", "bandit-linear:100",
           "bandit-clicks:100")


def cell(runs: list[Run], runner: Runner, start: int, end: int) -> str:
    """The mean over the windows from step `start` to `end`, with its error and the worst seed."""
    scores = []
    for run in runs:
        curve: list[Optional[float]] = runner.result(run)["curve"][start // WINDOW:end // WINDOW]
        scores.append(fmean(score for score in curve if score is not None))
    return f"{fmean(scores):.4g} ± {figures(standard_error(scores), 2)} ({min(scores):.4g})"


def measure(effort: Effort, runner: Runner) -> str:
    runs = {(task, algorithm): [Run(task, algorithm, seed, STEPS, WINDOW, "")
                                for seed in range(effort.seeds)]
            for task in TASKS + BANDITS for algorithm in ALGORITHMS}
    runner.complete("agents", [run for group in runs.values() for run in group])
    returns = [[f"`{task}`", *(cell(runs[task, algorithm], runner, 20_000, 40_000)
                               for algorithm in ALGORITHMS)] for task in TASKS]
    shares = [[f"`{task}`", *(cell(runs[task, algorithm], runner, end - WINDOW, end)
                              for algorithm in ALGORITHMS for end in (20_000, 40_000))]
              for task in BANDITS]
    return ("## Agents\n\nMean return over steps 20,000 to 40,000 (worst seed):\n\n" +
            table(["Task", *(f"`{algorithm}`" for algorithm in ALGORITHMS)], returns) +
            "\nShare of best actions in the 2,000 decisions before a reshuffle:\n\n" +
            table(["Task", *(f"`{algorithm}`, {when}" for algorithm in ALGORITHMS
                             for when in ("first", "second"))], shares))
