"""The comparisons of Elsayed (2022), and the step-size search behind each curve."""
from dataclasses import dataclass
from statistics import fmean

from .runs import Run, Runner

LOW_STEP_SIZES = (0.000125, 0.00025, 0.0005, 0.001, 0.002)
HIGH_STEP_SIZES = (0.00025, 0.0005, 0.001, 0.002, 0.004)
TESTERS = ("none", "random", "magnitude", "weight_deviation")


@dataclass(frozen=True)
class Effort:
    seeds: int
    search_seeds: int
    shortened: int  # every run is this many times shorter than the thesis's


@dataclass(frozen=True)
class Setting:
    """One plot: a task and a kind of learner, tried with each tester."""

    task: str
    output_init: str
    backprop: bool

    @property
    def control(self) -> bool:
        return self.task == "acrobot-thesis"

    @property
    def testers(self) -> tuple[str, ...]:
        return TESTERS[:3] if self.task.startswith("regression") else TESTERS

    @property
    def step_sizes(self) -> tuple[float, ...]:
        """The range that the thesis gives for this figure."""
        chapter_6 = self.task == "classification" and self.output_init != "zero"
        high = self.task.startswith("regression") or (self.backprop and not chapter_6)
        return HIGH_STEP_SIZES if high else LOW_STEP_SIZES

    def runs(self, tester: str, step_size: float, seeds: int, effort: Effort) -> list[Run]:
        steps, window = (1_000_000, 4000) if self.control else (500_000, 2000)
        params = (f"normalize=false output_init={self.output_init} "
                  f"backprop={str(self.backprop).lower()} tester={tester} step_size={step_size}")
        return [Run(self.task, "generate_and_test", seed, steps // effort.shortened, window, params)
                for seed in range(seeds)]


FIGURES = {
    "3.1a": Setting("regression", "zero", False),
    "3.1b": Setting("regression-2", "zero", False),
    "3.2a": Setting("regression", "zero", True),
    "3.2b": Setting("regression-2", "zero", True),
    "4.1": Setting("classification", "zero", False),
    "4.2": Setting("classification", "zero", True),
    "6.2": Setting("classification", "feature_wise", False),
    "6.3": Setting("classification", "feature_wise", True),
    # Figures 4.4 and 4.5 are these two without the weight-deviation tester.
    "6.4": Setting("classification", "normal", False),
    "6.5": Setting("classification", "normal", True),
    "7.2": Setting("acrobot-thesis", "normal", False),
    "7.3": Setting("acrobot-thesis", "normal", True),
}


@dataclass(frozen=True)
class Result:
    """One tester at its best step size. The lists have an entry for each seed."""

    step_size: float
    window: int
    curves: list[list[float]]
    renewed: list[int]  # slots replaced in the last tenth of the run

    def scores(self) -> list[float]:
        """The mean of each seed's curve."""
        return [fmean(curve) for curve in self.curves]

    def endings(self) -> list[float]:
        """The mean of the last tenth of each seed's curve."""
        return [fmean(curve[-max(1, len(curve) // 10):]) for curve in self.curves]


def measure(figure: str, effort: Effort, runner: Runner) -> dict[str, Result]:
    """Finds each tester's step size by the area under its curve, then runs every seed there."""
    setting = FIGURES[figure]
    trials = {(tester, size): setting.runs(tester, size, effort.search_seeds, effort)
              for tester in setting.testers for size in setting.step_sizes}
    runner.complete(f"figure {figure}, search", [run for runs in trials.values() for run in runs])
    searches = {tester: {size: fmean(fmean(runner.result(run)["curve"])
                                     for run in trials[tester, size])
                         for size in setting.step_sizes} for tester in setting.testers}
    pick = max if setting.control else min
    best = {tester: pick(search, key=search.__getitem__) for tester, search in searches.items()}
    finals = {tester: setting.runs(tester, size, effort.seeds, effort)
              for tester, size in best.items()}
    runner.complete(f"figure {figure}, seeds", [run for runs in finals.values() for run in runs])
    results = {}
    for tester, runs in finals.items():
        outputs = [runner.result(run) for run in runs]
        results[tester] = Result(best[tester], runs[0].window,
                                 [output["curve"] for output in outputs],
                                 [output["renewed"] for output in outputs])
    return results
