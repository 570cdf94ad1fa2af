// Test-then-train scores: the headline figures, the curve beside its baselines, and the classes.
import { createCurve } from "./curve.js";
import { card, choice, empty, fill, growingList, h, table, tile } from "./dom.js";
import { eventKeys, eventMarks } from "./events.js";
import { amountTick, counted, number, percent, whole } from "./format.js";
import { swatch } from "./plot.js";
import { policyTiles } from "./policies.js";

const measureOf = (key, name, rest) =>
  ({ key, name, format: number, tick: amountTick, floor: true, ...rest });

const TASKS = {
  classification: {
    measures: [
      measureOf("accuracy", "Accuracy",
        { format: percent, tick: (value) => `${number(100 * value)}%`, floor: false, rises: true }),
      measureOf("log_loss", "Log loss", { phrase: "log loss" })],
    baselines: { prior: "Commonest class", last_label: "Previous label" },
  },
  regression: {
    measures: [measureOf("mae", "MAE"), measureOf("rmse", "RMSE", { phrase: "RMSE" })],
    baselines: { prior: "Running mean", last_label: "Previous value" },
  },
  control: {
    measures: [measureOf("mean_return", "Mean return", { floor: false, rises: true })],
    baselines: {},
  },
};

const AMOUNTS = [{ key: "total_ratio", name: "Predicted ÷ actual" },
  { key: "coverage", name: "In 80% interval" }];

function bestBaseline(baselines, { key, rises }, metrics) {
  const [[name, score] = []] = Object.entries(baselines)
    .map(([id, text]) => [text, metrics.baselines[id].recent[key]])
    .filter(([, own]) => Number.isFinite(own))
    .sort((a, b) => (rises ? b[1] - a[1] : a[1] - b[1]));
  return { name, score, beaten: (metrics.recent[key] - score) * (rises ? 1 : -1) > 0 };
}

// With rare classes or skewed amounts, a good learner may lead only on the loss that it minimises.
function baselineTile(task, metrics) {
  const { measures: [first, loss], baselines } = TASKS[task];
  const { name, score, beaten } = bestBaseline(baselines, first, metrics);
  const shortfall = bestBaseline(baselines, loss, metrics).beaten
    ? `beaten only on ${loss.phrase}` : h("span.bad", null, "not beaten");
  return tile("Best baseline", first.format(score), !name ? "nothing scored yet"
    : [`${name.toLowerCase()} · `, beaten ? h("span.good", null, "beaten") : shortfall]);
}

export function tiles({ task, step }, metrics, rate) {
  const { all, recent, pending, expired, evicted } = metrics;
  const scoreTile = ({ key, name, format }) =>
    tile(recent.count ? `${name}, last ${whole(recent.count)}` : name, format(recent[key]),
      all.count ? `${format(all[key])} overall` : "nothing scored yet");
  const awaited = task === "choice" ? "rewards" : "labels";
  const waiting = task !== "control" && pending > 0 ? ` · ${whole(pending)} await ${awaited}` : "";
  const pace = rate > 0 ? `${number(rate)} a second` : rate === 0 ? "idle" : "learned so far";
  const steps = tile("Steps", whole(step), pace + waiting);
  if (task === "choice") {
    return [policyTiles(metrics), steps];
  }
  const first = scoreTile(TASKS[task].measures[0]);
  if (task === "control") {
    return [first, tile("Episodes", whole(all.episodes), "finished"),
      tile("Open episodes", whole(pending), `${whole(expired + evicted)} expired or evicted`),
      steps];
  }
  const second = task === "regression" ? measureOf("r2", "R²") : TASKS[task].measures[1];
  const amounts = AMOUNTS.filter(({ key }) => Number.isFinite(all[key]))
    .map(({ key, name }) => tile(name, percent(recent[key]), `${percent(all[key])} overall`));
  return [first, baselineTile(task, metrics), scoreTile(second), amounts, steps];
}

export function createScores(task) {
  const { measures, baselines } = TASKS[task];
  const curve = createCurve("Score over time");
  const legend = h("div.legend");
  const none = empty(task === "control" ? "The curve begins when the first episode ends."
    : "The curve begins with the first scored example.");
  let measure = measures[0], redraw = null;

  function show(span, points, { events }) {
    redraw = () => show(span, points, { events });
    const marks = eventMarks(events, span);
    const lines = [
      { kind: "model", name: "This learner", values: points.map((point) => point[measure.key]) },
      ...Object.entries(baselines).map(([kind, name]) =>
        ({ kind, name, values: points.map((point) => point.baselines[kind][measure.key]) })),
    ].filter((line) => line.values.some(Number.isFinite));
    none.hidden = lines.length > 0;
    curve.node.hidden = legend.hidden = lines.length === 0;
    if (lines.length) {
      fill(legend, lines.map((line) => swatch(line.kind, line.name)), eventKeys(marks),
        h("span.aside", null, `${measure.rises ? "Higher" : "Lower"} is better · by step`));
      curve.draw(span, points, lines, measure, marks);
    }
  }

  const chooser = measures.length > 1 &&
    choice("Measure", measures.map((one) => [one, one.name]), (chosen) => {
      measure = chosen;
      redraw();
    });
  const title = task === "control" ? "Return of an episode" : "Score before each update";
  return { node: card("scores", title, chooser, curve.node, legend, none), show };
}

export function createClasses() {
  const list = growingList(8, (rows) => (rows.length === 0 ? empty("No label has been seen yet.")
    : table(["Class", "Seen", "Precision", "Recall", "AUC"], rows.map(([name, one]) =>
      [h("span.text", null, name), whole(one.count), percent(one.precision),
        percent(one.recall), number(one.auc)]))));
  const note = h("span.quiet");

  function show({ recent }) {
    fill(note, `last ${counted(recent.count, "example")} · Brier ${number(recent.brier)}`);
    list.show(Object.entries(recent.classes).sort((a, b) => b[1].count - a[1].count));
  }
  return { node: card("classes", "Classes", note, list.node), show };
}
