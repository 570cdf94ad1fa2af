"""The figures in docs/deep.md: search in one to three layers, on streams that keep changing."""
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from .plots import mean_line, standard_error, table, write_figure
from .runs import Run, RunFailed, Runner
from .thesis import Effort

# One layer has other defaults than several, so the comparison names every setting.
SETTINGS = ("features=64 activation=relu step_size=0.003 replacement_rate=0.0001 maturity=500 "
            "utility_decay=0.99")
ARMS = {"no search": "tester=none", "random": "tester=random",
        "own contribution": "tester=contribution lower_utility=contribution",
        "handed back": "tester=contribution lower_utility=handed_back"}
DEFAULT_ARMS = {"no search": "layers=3 tester=none", "defaults": "layers=3"}
STEPS, OTHER_STEPS, WINDOWS = 1_000_000, 300_000, 50
PERMUTED, DRIFTING, OTHERS = "letter", "elec2", ("segment", "nursery", "kin8nm")


@dataclass(frozen=True)
class Study:
    data: Path
    effort: Effort
    runner: Runner

    def file(self, stream: str) -> Path:
        path = self.data / f"{stream}.csv"
        if not path.is_file():
            raise RunFailed(f"there is no {path}")
        return path

    def curves(self, stream: str, steps: int | None, params: str) -> list[list[float]]:
        """One for each seed: of so many permuted steps, or with None of the file in its order."""
        path = self.file(stream)
        task = f"{'permuted' if steps else 'file'}:{path}"
        length = steps or len(path.read_text(encoding="utf-8").splitlines()) - 1
        window = max(length // self.effort.shortened // WINDOWS, 1)
        runs = [Run(task, "generate_and_test", seed, window * WINDOWS, window, params)
                for seed in range(self.effort.seeds)]
        self.runner.complete(f"{stream}, {params}", runs)
        results = [self.runner.result(run) for run in runs]
        scale = 100 if results[0]["task"] == "classification" else 1
        return [[scale * score for score in result["curve"]] for result in results]


def first(curves: list[list[float]]) -> list[float]:
    return [fmean(curve[:WINDOWS // 10]) for curve in curves]


def last(curves: list[list[float]]) -> list[float]:
    return [fmean(curve[-WINDOWS // 10:]) for curve in curves]


def less(these: list[float], those: list[float]) -> list[float]:
    """Seed by seed, since one seed gives every arm the same stream and start."""
    return [this - that for this, that in zip(these, those)]


def cell(scores: list[float], scale: list[float] | None = None) -> str:
    digits = 1 if max(scale or scores) > 5 else 3
    return f"{fmean(scores):.{digits}f} ± {standard_error(scores):.{digits}f}"


def compare(study: Study, out: Path) -> str:
    rows, lines = [], []
    for layers in (1, 2, 3):
        for arm, words in ARMS.items():
            if layers == 1 and arm == "handed back":
                continue
            params = f"layers={layers} {SETTINGS} {words}"
            letters = study.curves(PERMUTED, STEPS, params)
            drifting = [fmean(curve) for curve in study.curves(DRIFTING, None, params)]
            rows.append([str(layers), arm, cell(first(letters)), cell(last(letters)),
                         cell(drifting)])
            if layers == 3:
                lines.append(mean_line(arm, STEPS // study.effort.shortened // WINDOWS, letters))
    write_figure(out / "depth", "Three layers on permuted letters", "accuracy, %", lines)
    return "## Depth\n\n" + table(
        ["Layers", "Search", "Letters, first tenth", "Letters, last tenth", DRIFTING], rows)


def endure(study: Study, title: str, streams: tuple[str, ...], steps: int) -> str:
    rows = []
    for stream in streams:
        fixed, searched = (study.curves(stream, steps, words) for words in DEFAULT_ARMS.values())
        end = last(searched)
        rows.append([stream, cell(first(searched)), cell(end), cell(last(fixed)),
                     cell(less(end, first(searched)), end), cell(less(end, last(fixed)), end)])
    return f"## {title}\n\n" + table(
        ["Stream", "First tenth", "Last tenth", "Last tenth, no search", "Last less first",
         "Last less no search"], rows)


PARTS: dict[str, Callable[[Study, Path], str]] = {
    "depth": compare,
    "depth-defaults": lambda study, _: endure(study, "Three layers by default", (PERMUTED,), STEPS),
    "depth-others": lambda study, _: endure(study, "On other streams", OTHERS, OTHER_STEPS),
}
