// A chart of lines over steps.
import { fill, h, svg } from "./dom.js";
import { moment, whole } from "./format.js";
import {
  axisLabel, BOTTOM, createPlot, LEFT, RIGHT, scaleOf, stepAxis, swatch, ticks,
} from "./plot.js";

const TOP = 8, MOST_TOLD = 4, LEAST_BAND = 10;

export function createCurve(label, zooms = true) {
  const picture = svg("svg", { "aria-hidden": "true" });
  const plot = createPlot(label, picture);

  // `points` have a step and a time. Each of `lines` is { kind, name, values }, with a value or
  // null for each point; `measure` has `format` and `tick` for them, and `floor` if 0 must show.
  // Each of `marks` is { step, kind, text }, and is told of at the point nearest to it.
  // Each of `bands` is { kind, from, low, high }, and is shaded from that step to the last.
  function draw(span, points, lines, measure, marks = [], bands = []) {
    const { clientWidth: width, clientHeight: height } = plot.node;
    const values = lines.flatMap((line) => line.values).filter(Number.isFinite);
    const levels = ticks(Math.min(...values, measure.floor ? 0 : Infinity),
      Math.max(...values) || 1, 5);
    const x = scaleOf(span.from, span.to, LEFT, width - RIGHT);
    const y = scaleOf(levels[0], levels[levels.length - 1], height - BOTTOM, TOP);
    const places = points.map(({ step }) => x(Math.min(step, span.to)));
    const nearest = (left) => {
      const gaps = places.map((place) => Math.abs(place - left));
      return gaps.indexOf(Math.min(...gaps));
    };
    const flag = ({ step, kind }) => svg("path", { class: `flag ${kind}`,
      d: `M${x(step).toFixed(1)},${height - BOTTOM}V${TOP}l-4,-7h8l-4,7` });
    const told = (at) => marks.filter(({ step }) => nearest(x(step)) === at).slice(-MOST_TOLD);
    const dot = (line, at) => Number.isFinite(line.values[at]) && svg("circle",
      { class: `dot ${line.kind}`, cx: places[at], cy: y(line.values[at]), r: 3.5 });
    // With `measure.gaps`, a line breaks where it has no value.
    const path = (line) => svg("path", {
      class: `line ${line.kind}`,
      d: line.values.map((value, at) => (!Number.isFinite(value) ? ""
        : `${measure.gaps && !Number.isFinite(line.values[at - 1]) ? "M" : "L"}` +
          `${places[at].toFixed(1)},${y(value).toFixed(1)}`)).join("").replace(/^L/, "M"),
    });
    const shade = ({ kind, from, low, high }) => {
      const left = Math.min(x(Math.max(from, span.from)), x(span.to) - LEAST_BAND);
      const top = Math.max(y(high), TOP), bottom = Math.min(y(low), height - BOTTOM);
      return svg("rect", { class: `band ${kind}`, x: left, width: x(span.to) - left, y: top,
        height: Math.max(bottom - top, 0) });
    };

    fill(picture,
      svg("g", null, levels.map((level) => [
        svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(level), y2: y(level) }),
        axisLabel(y(level), measure.tick(level))]), stepAxis(span, x, height)),
      svg("g", null, bands.map(shade), marks.map(flag)),
      [...lines].reverse().map((line) => [path(line), dot(line, points.length - 1)]));

    plot.setGrid({
      span: zooms && span,
      columns: points.length,
      rows: 1,
      locate: (left) => [nearest(left), 0],
      inspect: (at) => ({
        x: places[at],
        mark: [svg("line",
          { class: "cursor", x1: places[at], x2: places[at], y1: TOP, y2: height - BOTTOM }),
        lines.map((line) => dot(line, at))],
        tip: [h("strong", null, `Step ${whole(points[at].step)}`),
          lines.map((line) => h("div", null, swatch(line.kind, line.name),
            h("b", null, measure.format(line.values[at])))),
          told(at).map(({ kind, text }) => h("div", null, swatch(kind, text))),
          points[at].time !== null && h("small", null, moment(points[at].time))],
      }),
    });
  }
  return { node: plot.node, draw };
}
