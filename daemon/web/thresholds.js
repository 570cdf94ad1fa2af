// One class against the rest: precision against recall with a threshold to drag, and calibration.
import { card, empty, failure, fill, h, offer, svg } from "./dom.js";
import { counted, number, percent, precise, whole } from "./format.js";
import { axisLabel, BOTTOM, createPlot, LEFT, RIGHT, scaleOf } from "./plot.js";

const TOP = 8;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];
const share = (value) => `${number(100 * value)}%`;

// Both axes run over `levels`, placed by `warp`.
function frame(node, levels, warp = (value) => value) {
  const { clientWidth: width, clientHeight: height } = node;
  const [low, high] = [levels[0], levels[levels.length - 1]].map(warp);
  const across = scaleOf(low, high, LEFT, width - RIGHT);
  const up = scaleOf(low, high, height - BOTTOM, TOP);
  const [x, y] = [across, up].map((scale) => (value) => scale(Math.max(warp(value), low)));
  const axes = svg("g", null, levels.map((level, at) => [
    svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(level), y2: y(level) }),
    axisLabel(y(level), share(level)),
    svg("text", { x: x(level), y: height - 5,
      "text-anchor": at === levels.length - 1 ? "end" : "middle" }, share(level))]));
  return { x, y, axes };
}

const polyline = (kind, places) => svg("polyline", {
  class: `line ${kind}`, points: places.map((place) => place.map((n) => n.toFixed(1))).join(" "),
});

function nearest(items, distance) {
  const distances = items.map(distance);
  return distances.indexOf(Math.min(...distances));
}

function createTradeOff() {
  const picture = svg("svg", { "aria-hidden": "true" }), reading = h("p", { role: "status" });
  const plot = h("div.plot.draggable", null, picture);
  const slider = h("input", { type: "range", min: 0, "aria-label": "Threshold",
    oninput: () => choose(slider.valueAsNumber) });
  let table = null, threshold = null, places = [];

  // Until one is chosen, it is the threshold with the best F1.
  function draw(latest = table) {
    table = latest;
    const rows = table.thresholds, { x, y, axes } = frame(plot, QUARTERS);
    const at = nearest(rows, ({ threshold: own, precision, recall }) => (threshold === null
      ? -precision * recall / (precision + recall || 1) : Math.abs(own - threshold)));
    const row = rows[at];
    places = rows.map(({ recall, precision }) => [x(recall), y(precision)]);
    fill(picture, axes, polyline("model", places),
      svg("circle", { class: "dot hue3", cx: places[at][0], cy: places[at][1], r: 7 }));
    slider.max = rows.length - 1;
    slider.value = at;
    slider.setAttribute("aria-valuetext", precise(row.threshold));
    fill(reading, "From ", h("b", null, precise(row.threshold)),
      ` it flags ${whole(row.flagged)} of ${whole(table.count)}: precision `,
      h("b", null, percent(row.precision)), ", recall ", h("b", null, percent(row.recall)));
  }

  function choose(at) {
    threshold = table.thresholds[at].threshold;
    draw();
  }

  function drag({ clientX, clientY }) {
    const { left, top } = plot.getBoundingClientRect();
    choose(nearest(places, ([x, y]) => Math.hypot(clientX - left - x, clientY - top - y)));
  }

  plot.onpointerdown = (event) => {
    plot.setPointerCapture(event.pointerId);
    drag(event);
  };
  plot.onpointermove = (event) => plot.hasPointerCapture(event.pointerId) && drag(event);
  return {
    node: h("div", { id: "trade-off" }, h("h3", null, "Precision against recall"), plot, slider,
      reading),
    draw,
    forget: () => (threshold = null),
  };
}

function createCalibration() {
  const picture = svg("svg", { "aria-hidden": "true" });
  const plot = createPlot("Calibration", picture);

  function draw({ bins, count, positives }) {
    // The bins of a rare class would all sit in one corner of even axes.
    const decades = Math.min(Math.ceil(Math.log10(count / positives)) + 1, 5);
    const { x, y, axes } = decades <= 3 ? frame(plot.node, QUARTERS) : frame(plot.node,
      Array.from({ length: decades + 1 }, (_, at) => 10 ** (at - decades)), Math.log10);
    const places = bins.map(({ predicted, observed }) => [x(predicted), y(observed)]);
    const dot = ([cx, cy], r) => svg("circle", { class: "dot model", cx, cy, r });
    fill(picture, axes, polyline("prior", [[x(0), y(0)], [x(1), y(1)]]), polyline("model", places),
      places.map((place) => dot(place, 3.5)));
    plot.setGrid({
      columns: bins.length,
      rows: 1,
      locate: (left) => [nearest(places, ([own]) => Math.abs(own - left)), 0],
      inspect: (at) => ({
        x: places[at][0],
        mark: dot(places[at], 6),
        tip: [h("strong", null, counted(bins[at].count, "example")),
          h("div", null, "Predicted", h("b", null, share(bins[at].predicted))),
          h("div", null, "Observed", h("b", null, share(bins[at].observed)))],
      }),
    });
  }
  return {
    node: h("div", { id: "calibration" }, h("h3", null, "Observed against predicted"), plot.node,
      h("p.quiet", null, "On the dashed line, a probability means what it says.")),
    draw,
  };
}

export function createThresholds(api) {
  const tradeOff = createTradeOff(), calibration = createCalibration();
  const select = h("select", { "aria-label": "Class", onchange });
  const charts = h("div.pair", { hidden: true }, tradeOff.node, calibration.node);
  const summary = h("div");
  let classes = [], chosen = null, replies = null, asked = 0;

  function redraw() {
    if (replies && !charts.hidden) {
      tradeOff.draw(replies[0]);
      calibration.draw(replies[1]);
    }
  }

  async function load() {
    const turn = ++asked;
    const query = classes.includes(chosen) ? `?class=${encodeURIComponent(chosen)}` : "";
    const fresh = await Promise.all(["thresholds", "calibration"]
      .map((route) => api.get(`/metrics/${route}${query}`))).catch((error) => error);
    if (turn !== asked) {
      return;
    }
    replies = Array.isArray(fresh) ? fresh : null;
    charts.hidden = !replies || replies.some(({ positives }) => positives === 0);
    if (!replies) {
      fill(summary, failure(fresh));
      return;
    }
    const [table] = replies;
    offer(select, classes.map((name) => [name, name]), String(table.class));
    fill(summary, charts.hidden ? empty("No example of this class has been scored lately.")
      : h("div.legend", null, h("span", null, `AUC ${number(table.auc)}`),
        h("span", null, `Average precision ${number(table.average_precision)}`),
        h("span.aside", null,
          `${whole(table.positives)} of the last ${counted(table.count, "example")}`)));
    redraw();
  }

  function onchange() {
    chosen = select.value;
    tradeOff.forget();
    load();
  }

  function show(definition) {
    classes = definition.classes.map(String);
    select.hidden = classes.length === 0;
    load();
  }
  return {
    node: card("thresholds", "Thresholds and calibration", select, charts, summary), show, redraw,
  };
}
