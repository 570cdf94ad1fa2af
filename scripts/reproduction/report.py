"""Runs the thesis's figures, plots them, and tabulates scores and claims."""
from pathlib import Path
from statistics import fmean, median

from .claims import CLAIMS, judge
from .plots import mean_line, standard_error, table, write_figure
from .runs import Runner
from .thesis import FIGURES, Effort, Result, measure

TASKS = {"regression": ("regression, 1 output", "squared error"),
         "regression-2": ("regression, 2 outputs", "squared error for each output"),
         "classification": ("classification", "cross-entropy"),
         "acrobot-thesis": ("Acrobot", "return")}
# Chapter 4 shows these runs before it has the weight-deviation tester.
EARLIER = {"6.4": "4.4", "6.5": "4.5"}


def plot(figure: str, results: dict[str, Result], out: Path) -> None:
    setting = FIGURES[figure]
    task, measured = TASKS[setting.task]
    title = (f"{task}, {setting.output_init.replace('_', '-')} start, "
             f"{'with' if setting.backprop else 'no'} backprop")
    lines = [mean_line(f"{tester}, {result.step_size}", result.window, result.curves)
             for tester, result in results.items()]
    skip = 0 if setting.control else len(lines[0].xs) // 12
    write_figure(out / f"figure-{figure}", f"{figure}: {title}", measured, lines, skip)
    if figure in EARLIER:
        write_figure(out / f"figure-{EARLIER[figure]}", f"{EARLIER[figure]}: {title}", measured,
                     lines[:-1], skip)


def score_row(figure: str, tester: str, result: Result) -> list[str]:
    scores = result.scores()
    return [figure, f"`{tester}`", str(result.step_size),
            f"{fmean(scores):.3g} ± {standard_error(scores):.2g}",
            f"{median(result.endings()):.3g}", f"{median(result.renewed):g}"]


def reproduce(figures: list[str], effort: Effort, runner: Runner, out: Path) -> str:
    claims, scores = [], []
    for figure in figures:
        results = measure(figure, effort, runner)
        plot(figure, results, out)
        claims += [judge(claim, results) for claim in CLAIMS if claim.figure == figure]
        scores += [score_row(figure, tester, result) for tester, result in results.items()]
    return ("## The thesis's claims\n\n" +
            table(["Figure", "Claim", "Gain", "Verdict", "Late gain", "Late verdict"], claims) +
            "\n## Scores\n\n" +
            table(["Figure", "Tester", "Step size", "Whole run", "Last tenth", "Slots"], scores))
