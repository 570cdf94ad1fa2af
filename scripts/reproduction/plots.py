"""Line charts as SVG, and learning curves as CSV."""
import csv
import math
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from statistics import fmean, stdev

from matplotlib import rc_context  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#555555", "#e69f00", "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#56b4e9")
FAINT = "#c4c4c4"


@dataclass
class Line:
    label: str  # empty for a faint line, with no entry in the legend
    xs: list[float]
    ys: list[float]
    errors: list[float] = field(default_factory=list)  # drawn as a band
    dots: list[tuple[float, float]] = field(default_factory=list)


def standard_error(values: list[float]) -> float:
    return stdev(values) / math.sqrt(len(values))


def mean_line(label: str, window: int, curves: list[list[float]]) -> Line:
    """The mean over seeds, with its standard error."""
    columns = [list(column) for column in zip(*curves)]
    return Line(label, [window * (i + 1) for i in range(len(columns))],
                [fmean(column) for column in columns],
                [standard_error(column) for column in columns])


def write_csv(path: Path, lines: list[Line]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["series", "step", "value", "standard_error"])
        for number, line in enumerate(lines):
            for i, (x, y) in enumerate(zip(line.xs, line.ys)):
                writer.writerow([line.label or number, f"{x:.0f}", f"{y:.6g}",
                                 f"{line.errors[i]:.3g}" if line.errors else ""])


def write_svg(path: Path, title: str, measure: str, lines: list[Line], skip: int) -> None:
    """Each line's first `skip` points may run off the chart, so that the rest can be told apart."""
    figure = Figure(figsize=(5, 3.6))
    axes = figure.subplots()
    colours = cycle(COLOURS)
    shown: list[float] = []
    for line in lines:
        colour = next(colours) if line.label else FAINT
        xs, errors = [x / 1000 for x in line.xs], line.errors or [0] * len(line.ys)
        lows, highs = ([y + side * error for y, error in zip(line.ys, errors)] for side in (-1, 1))
        shown += lows[skip:] + highs[skip:]
        axes.plot(xs, line.ys, color=colour, linewidth=1, label=line.label,
                  zorder=2 if line.label else 1)
        if line.errors:
            axes.fill_between(xs, lows, highs, color=colour, alpha=0.18, linewidth=0,
                              gid=f"band {line.label}")
        axes.plot([x / 1000 for x, _ in line.dots], [y for _, y in line.dots], ".", color=colour)
    if skip:
        margin = (max(shown) - min(shown)) / 20
        axes.set_ylim(min(shown) - margin, max(shown) + margin)
    axes.set(title=title, xlabel="steps, in thousands", ylabel=measure, xlim=(0, None))
    axes.grid(axis="y", color="#e4e4e4")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
    # Text stays text, and the same curves give the same bytes.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "coppice"}):
        figure.savefig(path, bbox_inches="tight", metadata={"Title": title, "Date": None})


def write_figure(stem: Path, title: str, measure: str, lines: list[Line], skip: int = 0) -> None:
    write_csv(Path(f"{stem}.csv"), lines)
    write_svg(Path(f"{stem}.svg"), title, measure, lines, skip)


def figures(value: float, count: int) -> str:
    """Rounds to that many significant figures, without an exponent for everyday sizes."""
    return f"{float(f'{value:.{count}g}'):g}"


def table(header: list[str], rows: list[list[str]]) -> str:
    """A Markdown table."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
