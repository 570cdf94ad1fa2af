"""Figures 2 and 3 of Utgoff (1996): ELF on the target of his Table 2, with deletion off."""
import math
from pathlib import Path
from statistics import median
from typing import Any

from .plots import Line, mean_line, table, write_figure
from .runs import Run, Runner
from .thesis import Effort

STEPS, WINDOW, CONVERGED = 800_000, 5000, 1e-10
# The weighty features of Table 3.
TABLE_3 = {"76575557": 783.80916, "76575577": -783.80916, "77777777": 699.81335,
           "77677356": -347.47649, "37677356": 347.47649, "77377777": -30.23763,
           "67657367": -18.92694}

Feature = dict[str, Any]


def octal(feature: Feature) -> str:
    """The paper's notation: a digit for each input, whose bits 4, 2 and 1 permit its levels."""
    digits = [7] * 8
    for condition in feature["conditions"]:
        named = sum(4 >> "abc".index(level)
                    for level in condition.get("not_in", condition.get("in")))
        digits[int(condition["input"][1:])] = 7 - named if "not_in" in condition else named
    return "".join(map(str, digits))


def weighty(model: list[Feature]) -> list[Feature]:
    return [feature for feature in model if abs(feature["weight"]) > 0.01]


def matches_table_3(model: list[Feature]) -> bool:
    found = {octal(feature): feature["weight"] for feature in weighty(model)}
    return found.keys() == TABLE_3.keys() and all(
        abs(found[digits] - weight) < 0.01 for digits, weight in TABLE_3.items())


def larger_came_first(model: list[Feature]) -> bool:
    """Whether, of the pairs of features of unlike weight, most were born larger first."""
    born = sorted((feature for feature in weighty(model) if feature["born"]),
                  key=lambda feature: int(feature["born"]))
    sizes: list[int] = [round(abs(feature["weight"])) for feature in born]
    return sum((a > b) - (a < b) for i, a in enumerate(sizes) for b in sizes[i + 1:]) > 0


def weight_lines(models: list[list[Feature]]) -> list[Line]:
    named = {feature["id"]: octal(feature) for feature in weighty(models[-1])}
    lines: dict[int, Line] = {}
    for i, model in enumerate(models):
        for feature in model:
            born = feature["born"]
            line = lines.setdefault(feature["id"], Line(named.get(feature["id"], ""), [born], [0],
                                                        dots=[(born, 0)]))
            line.xs.append((i + 1) * WINDOW)
            line.ys.append(feature["weight"])
    return list(lines.values())


def spread(values: list[int]) -> str:
    return f"{min(values):,} to {max(values):,}, median {median(values):,.0f}" if values else "none"


def reproduce(effort: Effort, runner: Runner, out: Path) -> str:
    runs = [Run("table-2", "elf", seed, STEPS, WINDOW, "delete_below=0")
            for seed in range(effort.seeds)]
    runner.complete("ELF", runs)
    results = [runner.result(run) for run in runs]
    logs = [[math.log10(max(error, 1e-30)) for error in result["curve"]] for result in results]
    mean = mean_line("mean over the seeds, each in grey", WINDOW, logs)
    write_figure(out / "elf-2", "ELF, Figure 2: error", "log10 of the mean squared error",
                 [mean] + [Line("", mean.xs, curve) for curve in logs])
    write_figure(out / "elf-3", "ELF, Figure 3: weights, seed 0; a dot is a birth", "weight",
                 weight_lines(results[0]["models"]))
    converged = [result["models"] for result in results if min(result["curve"]) < CONVERGED]
    finals = [models[-1] for models in converged]
    return "## ELF\n\n" + table(["Measure", "Result"], [
        ["Seeds whose error fell below 1e-10", f"{len(converged)} of {len(runs)}"],
        ["Examples until then", spread([len(models) * WINDOW for models in converged])],
        ["Features then", spread([len(model) for model in finals])],
        ["Seeds with just Table 3's seven weighty features",
         f"{sum(map(matches_table_3, finals))} of {len(runs)}"],
        ["Seeds that mostly found larger weights first",
         f"{sum(map(larger_came_first, finals))} of {len(runs)}"]])
