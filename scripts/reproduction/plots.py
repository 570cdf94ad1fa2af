"""Line charts as SVG, and learning curves as CSV."""
import csv
import math
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from statistics import fmean, stdev

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#555555", "#e69f00", "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#56b4e9")
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 480, 62, 462, 34, 264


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


class Axis:
    """Maps a range, widened to round numbers, onto pixels."""

    def __init__(self, values: list[float], start: int, end: int) -> None:
        low, high = min(values), max(values)
        span = high - low or abs(high) or 1
        power = 10.0 ** math.floor(math.log10(span / 6))
        step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 6.5)
        first = math.floor(low / step)
        self.ticks = [i * step for i in range(first, max(math.ceil(high / step), first + 1) + 1)]
        self.start, self.end = start, end

    def place(self, value: float) -> str:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{self.start + share * (self.end - self.start):.1f}".removesuffix(".0")


def text(x: object, y: object, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def draw_frame(across: Axis, up: Axis, title: str, measure: str) -> list[str]:
    middle = (LEFT + RIGHT) // 2
    parts = [text(WIDTH // 2, 20, title, more=' font-weight="bold"'),
             text(middle, BOTTOM + 32, "steps, in thousands"),
             text(-(TOP + BOTTOM) // 2, 16, measure, more=' transform="rotate(-90)"')]
    parts += [text(across.place(tick), BOTTOM + 16, f"{tick / 1000:g}") for tick in across.ticks]
    for tick in up.ticks:
        parts += [f'<path d="M{LEFT} {up.place(tick)}H{RIGHT}" stroke="#e4e4e4"/>',
                  text(LEFT - 6, up.place(tick), f"{tick:g}", "end", ' dy="4"')]
    return parts


def draw_line(line: Line, colour: str, across: Axis, up: Axis) -> list[str]:
    def points(side: int) -> list[str]:
        errors = line.errors or [0] * len(line.ys)
        return [f"{across.place(x)},{up.place(y + side * error)}"
                for x, y, error in zip(line.xs, line.ys, errors)]

    parts = ['<g clip-path="url(#chart)">',
             f'<polyline points="{" ".join(points(0))}" fill="none" stroke="{colour}"/>']
    if line.errors:
        band = " ".join(points(1) + points(-1)[::-1])
        parts.append(f'<polygon points="{band}" fill="{colour}" opacity=".18"/>')
    parts.append("</g>")
    return parts + [f'<circle cx="{across.place(x)}" cy="{up.place(y)}" r="2.5" fill="{colour}"/>'
                    for x, y in line.dots]


def write_svg(path: Path, title: str, measure: str, lines: list[Line], skip: int) -> None:
    """Each line's first `skip` points may run off the chart, so that the rest can be told apart."""
    across = Axis([0.0] + [x for line in lines for x in line.xs], LEFT, RIGHT)
    up = Axis([y + side * (line.errors[i] if line.errors else 0) for line in lines
               for i, y in enumerate(line.ys) if i >= skip for side in (-1, 1)], BOTTOM, TOP)
    parts = draw_frame(across, up, title, measure)
    for line in lines:
        if not line.label:
            parts += draw_line(line, "#c4c4c4", across, up)
    named = [line for line in lines if line.label]
    for i, line in enumerate(named):
        colour, x, y = COLOURS[i % len(COLOURS)], 40 + i % 2 * 210, BOTTOM + 52 + i // 2 * 17
        parts += draw_line(line, colour, across, up)
        parts += [f'<path d="M{x} {y - 4}h18" stroke="{colour}" stroke-width="3"/>',
                  text(x + 24, y, line.label, "start")]
    height = BOTTOM + 46 + (len(named) + 1) // 2 * 17
    path.write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" role="img">',
        f"<title>{escape(title)}</title>", '<rect width="100%" height="100%" fill="#fff"/>',
        f'<clipPath id="chart"><path d="M0 {TOP}H{WIDTH}V{BOTTOM}H0Z"/></clipPath>',
        *parts, "</svg>\n"]), encoding="utf-8")


def write_figure(stem: Path, title: str, measure: str, lines: list[Line], skip: int = 0) -> None:
    write_csv(Path(f"{stem}.csv"), lines)
    write_svg(Path(f"{stem}.svg"), title, measure, lines, skip)


def figures(value: float, count: int) -> str:
    """Rounds to that many significant figures, without an exponent for everyday sizes."""
    return f"{float(f'{value:.{count}g}'):g}"


def table(header: list[str], rows: list[list[str]]) -> str:
    """A Markdown table."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
