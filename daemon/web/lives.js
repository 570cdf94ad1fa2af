// Births and deaths over time, from the log of replacements. A dot is a death, as high as the
// feature was old; the bars above count births.
import { card, fill, h, svg } from "./dom.js";
import { compact, counted, number, whole } from "./format.js";
import { layerNamer } from "./layers.js";
import { axisLabel, BOTTOM, createPlot, LEFT, RIGHT, scaleOf, stepAxis, swatch } from "./plot.js";

const MOST_KEPT = 5000;
// Dots are small, so the hues that differ most come first.
const HUES = [0, 4, 5, 6, 3, 1, 2, 7];
const hue = (at) => `hue${HUES[at % HUES.length]}`;
const STRIP = 18, TOP = STRIP + 12, BAR = 6;

// Gives a function that brings the log up to date. The last step held is asked for again: if its
// rows have changed, the learner was restored or replaced.
export function replacementLoader(api) {
  let held = [];
  const from = async (step) =>
    (await api.get(`/replacements?from=${step}&limit=${MOST_KEPT}`)).replacements;
  return async () => {
    const step = held.length ? held[held.length - 1].step : 0;
    const kept = held.filter((one) => one.step < step), fresh = await from(step);
    const continued = held.length === 0 ||
      JSON.stringify(held[kept.length]) === JSON.stringify(fresh[0]);
    held = (continued ? [...kept, ...fresh] : await from(0)).slice(-MOST_KEPT);
    return held;
  };
}

// A feature was born its age before its death, or before now. The first ones replaced nothing.
function birthsOf(span, log, living) {
  const since = Math.max(span.from, log.length === MOST_KEPT ? log[0].step : 0);
  return [...log.map(({ step, age }) => step - age), ...living.map(({ age }) => span.now - age)]
    .filter((step) => step > since && step <= span.to);
}

function birthBars(places) {
  const counts = new Map();
  for (const place of places) {
    const left = LEFT + Math.max(Math.ceil((place - LEFT) / BAR) - 1, 0) * BAR;
    counts.set(left, (counts.get(left) || 0) + 1);
  }
  const most = Math.max(...counts.values());
  return [...counts].map(([x, count]) => svg("rect", {
    class: "births", x, width: BAR - 1, y: STRIP * (1 - count / most), height: STRIP * count / most,
  }));
}

function tipOf(death, name) {
  const line = (label, value) => h("div", null, label, h("b", null, value));
  return [h("strong", null, `Feature ${death.removed}`), line("In", name),
    line("Died at step", whole(death.step)), line("Age", whole(death.age)),
    line("Utility", number(death.utility)),
    line("Successor", death.added === null ? "none" : `Feature ${death.added}`)];
}

export function createLives(openFeature) {
  const picture = svg("svg", { "aria-hidden": "true" });
  const plot = createPlot("Each replaced feature's age, by the step of its death", picture);
  const legend = h("div.legend"), note = h("span.quiet", null, "age at death");
  const node = card("lives", "Births and deaths", note, plot.node, legend);

  function draw(span, deaths, births) {
    const { clientWidth: width, clientHeight: height } = plot.node;
    const decades = Math.ceil(Math.log10(Math.max(...deaths.map(({ age }) => age), 10)));
    const x = scaleOf(span.from, span.to, LEFT, width - RIGHT);
    const rise = scaleOf(0, decades, height - BOTTOM, TOP);
    const y = (age) => rise(Math.log10(Math.max(age, 1)));
    const nameOf = layerNamer(deaths), names = [...new Set(deaths.map(nameOf))].sort();
    const ages = Array.from({ length: decades + 1 }, (_, power) => 10 ** power);
    const dots = (name) => deaths.filter((one) => nameOf(one) === name)
      .map(({ step, age }) => `M${x(step).toFixed(1)},${y(age).toFixed(1)}h0`).join("");
    fill(picture,
      svg("g", null, axisLabel(STRIP - 6, "born"), stepAxis(span, x, height), ages.map((age) => [
        svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(age), y2: y(age) }),
        axisLabel(y(age), compact(age))])),
      svg("g", null, birthBars(births.map(x))),
      names.map((name, at) => svg("path", { class: `deaths ${hue(at)}`, d: dots(name) })));
    fill(legend, names.map((name, at) => swatch(hue(at), name)), h("span.aside", null,
      `${counted(births.length, "birth")} · ${counted(deaths.length, "death")}`));
    plot.setGrid({
      span,
      columns: deaths.length,
      rows: 1,
      locate(left, top) {
        const gaps = deaths.map(({ step, age }) => Math.hypot(x(step) - left, y(age) - top));
        return [gaps.indexOf(Math.min(...gaps)), 0];
      },
      inspect(at) {
        if (deaths.length === 0) {
          return null;
        }
        const { step, age } = deaths[at], born = Math.max(step - age, span.from);
        return {
          x: x(step),
          mark: [svg("path", { class: "cursor", d: `M${x(born)},${y(age)}H${x(step)}` }),
            svg("circle", { class: "cursor", cx: x(step), cy: y(age), r: 4 })],
          tip: tipOf(deaths[at], nameOf(deaths[at])),
        };
      },
      open: (at) => deaths[at] && openFeature(deaths[at].removed),
    });
  }

  function show(span, log, living) {
    const deaths = log.filter(({ step }) => step > span.from && step <= span.to);
    node.hidden = log.length === 0;
    if (!node.hidden) {
      draw(span, deaths, birthsOf(span, log, living));
    }
  }
  return { node, show };
}
