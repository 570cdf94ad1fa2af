// What a choice learner earned, beside what other policies would have: the headline figures, the
// curves, and the intervals.
import { createCurve } from "./curve.js";
import { card, empty, fill, h, table, tile } from "./dom.js";
import { eventKeys, eventMarks } from "./events.js";
import { amountTick, counted, number, whole } from "./format.js";
import { scaleOf, swatch } from "./plot.js";

const POLICIES = [
  { key: "greedy", kind: "hue1", name: "Greedy", picks: "the learner's best" },
  { key: "baseline", kind: "hue5", name: "Baseline", picks: "your present system's" },
  { key: "uniform", kind: "prior", name: "Uniform", picks: "any candidate" }];
const REWARD = { format: number, tick: amountTick, floor: true, gaps: true };

// Weights average 1 where the log tries a policy's picks. Below this the daemon gives no value.
const SUPPORT = 0.75;

export const intervalText = ({ low, high }) =>
  (low === null || high === null ? "–" : `${number(low)} to ${number(high)}`);

export function policyTiles({ all, recent }) {
  const estimateTile = ({ key, name }) => {
    const { value, low } = recent.policies[key];
    return tile(`${name} would earn`, number(value), value === null ? "cannot be told yet"
      : low === null ? "no interval yet" : intervalText(recent.policies[key]));
  };
  return [
    tile(recent.count ? `Reward, last ${whole(recent.count)}` : "Reward",
      number(recent.mean_reward), all.count ? `${number(all.mean_reward)} overall` : "nothing yet"),
    estimateTile(POLICIES[0]), estimateTile(POLICIES[recent.policies.baseline.count ? 1 : 2])];
}

// For each point, the weighted mean of `read` over it and those before it, as far as `window`
// decisions go. `read` gives [value, weight]; the mean is null with under `least` a decision.
function smooth(points, window, read, least = 0) {
  return points.map((_, last) => {
    let count = 0, weights = 0, sum = 0;
    for (let at = last; at === last || (at >= 0 && count + points[at].count <= window); at--) {
      const [value, weight] = read(points[at]);
      count += points[at].count;
      weights += weight;
      sum += weight ? value * weight : 0;
    }
    return weights > 0 && weights >= least * count ? sum / weights : null;
  });
}

function linesOf(points, window, { count, policies }) {
  const read = (key) => (point) => [point.policies[key].value, point.policies[key].weight];
  const share = (one) => (one.count + (one.left_out ?? 0)) / count;
  return [{ kind: "model", name: "Earned",
    values: smooth(points, window, (point) => [point.mean_reward, point.count]) },
  ...POLICIES.map(({ key, kind, name }) => ({ kind, name,
    values: smooth(points, window, read(key), SUPPORT * share(policies[key])) })),
  ].filter((line) => line.values.some(Number.isFinite));
}

// All the bars share a scale, on which a line marks what was earned.
function intervals({ mean_reward: earned, policies }) {
  const shown = POLICIES.map((one) => ({ ...one, ...policies[one.key] }))
    .filter((one) => one.count);
  const ends = shown.flatMap(({ low, high }) => [low, high]).filter(Number.isFinite);
  const place = scaleOf(Math.min(...ends, earned), Math.max(...ends, earned), 1, 99);
  const leftOut = Math.max(...shown.map((one) => one.left_out ?? 0));
  const at = (value) => ({ left: `${place(value)}%` });
  const range = ({ kind, value, low, high }) => low !== null && high !== null &&
    h(`span.range.${kind}`, { "aria-hidden": "true" },
      h("i", { style: { ...at(low), width: `${place(high) - place(low)}%` } }),
      h("u", { style: at(earned) }), value !== null && h("b", { style: at(value) }));
  return [table(["Policy", "Reward", "95% interval", `Against the ${number(earned)} earned`,
    "Effective"], shown.map((one) => [
    swatch(one.kind, [one.name, h("small", null, one.picks)]), number(one.value),
    intervalText(one), range(one), `${whole(one.effective)} of ${whole(one.count)}`])),
  leftOut > 0 && h("p.quiet", null,
    `The estimates leave out ${counted(leftOut, "decision")} for which nothing was drawn.`),
  shown.map(({ name, warning }) => warning && h("p.bad", null, `${name}: ${warning}.`))];
}

export function createPolicies() {
  const curve = createCurve("Reward over time"), legend = h("div.legend"), below = h("div");
  const none = empty("The curve begins with the first decision that ends."), note = h("span.quiet");

  function show(span, points, { events, metrics, definition }, lately) {
    const window = definition.params.metrics_window, marks = eventMarks(events, span);
    const lines = linesOf(points, window, metrics.all), { recent } = metrics;
    none.hidden = lines.length > 0;
    curve.node.hidden = legend.hidden = below.hidden = note.hidden = lines.length === 0;
    if (lines.length) {
      const bands = POLICIES.map(({ key, kind }) =>
        ({ kind, from: span.now - recent.count, ...recent.policies[key] }))
        .filter(({ value, low, high }) => [value, low, high].every(Number.isFinite) &&
          span.to === span.now);
      fill(note, `moving mean of ${counted(Math.max(window, span.width), "decision")}`);
      fill(legend, lines.map((line) => swatch(line.kind, line.name)), eventKeys(marks),
        bands.length > 0 &&
          h("span.aside", null, `Shaded: 95% intervals of the last ${whole(recent.count)}`));
      curve.draw(span, points, lines, REWARD, marks, bands);
      fill(below, h("h3", null, lately ? `Over the last ${counted(recent.count, "decision")}`
        : "Over its whole life"), intervals(lately ? recent : metrics.all));
    }
  }
  const title = "Reward, and what other policies would earn";
  return { node: card("scores", title, note, curve.node, legend, none, below), show };
}
