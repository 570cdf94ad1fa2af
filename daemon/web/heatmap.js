// Feature utility over time. A row is a slot of a network, which one feature after another holds.
import { card, choice, empty, fill, h, svg } from "./dom.js";
import { counted, number, whole } from "./format.js";
import { layerNamer } from "./layers.js";
import { axisLabel, BOTTOM, createPlot, LEFT, RIGHT, scaleOf, stepAxis, swatch } from "./plot.js";

const FEW_ROWS = 40, MOST_ROWS = 512;
const STRIP = 18, TOP = STRIP + 6, GAP = 6, SHADES = 64;

// Gives the rows, each with a cell or a hole for each sample, and the new features of each sample.
function tabulate(samples) {
  const rows = new Map(), births = samples.map(() => 0);
  const bandOf = layerNamer(samples.flatMap(({ features }) => features));
  samples.forEach(({ features }, column) => {
    // A network that has just woken replaces nothing, and would dwarf the counts of those that do.
    const older = new Set(samples[column - 1]?.features.map(({ network }) => network));
    for (const { id, network, layer, slot, utility } of features) {
      const band = bandOf({ network, layer }), key = `${band} ${slot}`;
      if (!rows.has(key)) {
        rows.set(key, { network, band, slot, total: 0, cells: [] });
      }
      const row = rows.get(key), before = row.cells[column - 1];
      const born = (older.has(network) || (column > 0 && older.size === 0)) &&
        (!before || before.id !== id);
      row.cells[column] = { id, utility, born };
      row.total += utility;
      births[column] += born;
    }
  });
  return { rows: [...rows.values()], births };
}

// Utilities compare only within a layer, so each has its own share of rows and its own scale.
// Rows stay in the order of their slots, or they would change places at every refresh.
function chooseBands(rows, limit) {
  const names = [...new Set(rows.map((row) => row.band))].sort();
  return names.map((name) => {
    const own = rows.filter((row) => row.band === name).sort((a, b) => b.total - a.total)
      .slice(0, Math.ceil(limit / names.length)).sort((a, b) => a.slot - b.slot);
    const utilities = Float64Array.from(own.flatMap((row) => row.cells.flatMap((c) => c.utility)));
    // A few outliers must not wash out the rest.
    const top = utilities.sort()[Math.floor(utilities.length * 0.99)];
    return { name, rows: own, top: top > 0 ? top : utilities[utilities.length - 1] };
  });
}

function shadesOf(style) {
  const stops = [0, 1, 2, 3].map((index) => style.getPropertyValue(`--heat-${index}`)
    .match(/[\da-f]{2}/g).map((pair) => parseInt(pair, 16)));
  return Array.from({ length: SHADES + 1 }, (_, shade) => {
    const place = shade / SHADES * 3, low = Math.min(Math.floor(place), 2);
    return `rgb(${stops[low].map((part, at) =>
      Math.round(part + (stops[low + 1][at] - part) * (place - low)))})`;
  });
}

function paint(canvas, rows, edges, rowHeight) {
  const style = getComputedStyle(canvas), shades = shadesOf(style), ratio = devicePixelRatio;
  const marker = style.getPropertyValue("--mark");
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = canvas.clientHeight * ratio;
  const context = canvas.getContext("2d");
  const box = (colour, ...sides) => {
    const [left, top, right, bottom] = sides.map((side) => Math.round(side * ratio));
    context.fillStyle = colour;
    context.fillRect(left, top, Math.max(right - left, 1), Math.max(bottom - top, 1));
  };
  for (const { cells, y, top } of rows) {
    const bottom = y + rowHeight - (rowHeight >= 5 ? 1 : 0);
    cells.forEach(({ utility, born }, column) => {
      const share = top > 0 ? Math.min(Math.max(utility / top, 0), 1) : 0;
      const left = edges[column], right = edges[column + 1];
      box(shades[Math.round(share ** 0.75 * SHADES)], left, y, right, bottom);
      if (born) {
        box(marker, left, y, left + Math.min((right - left) / 2, 2), bottom);
      }
    });
  }
}

function layOut(bands, height) {
  const count = bands.reduce((sum, band) => sum + band.rows.length, 0);
  const rowHeight = (height - TOP - BOTTOM - GAP * (bands.length - 1)) / count;
  const rows = [], labels = [];
  bands.forEach((band, index) => {
    const start = TOP + rows.length * rowHeight + index * GAP;
    labels.push(axisLabel(start + band.rows.length * rowHeight / 2,
      bands.length > 1 ? band.name : "slots"));
    rows.push(...band.rows.map((row, at) =>
      ({ ...row, top: band.top, y: start + at * rowHeight })));
  });
  return { rows, labels, rowHeight };
}

function birthStrip(births, edges) {
  const most = Math.max(...births, 1);
  return [axisLabel(STRIP - 6, "new"),
    svg("line", { class: "grid", x1: LEFT, x2: edges[births.length], y1: STRIP, y2: STRIP }),
    births.map((count, at) => count > 0 && svg("rect", {
      class: "births", x: edges[at], width: Math.max(edges[at + 1] - edges[at] - 1, 1),
      y: STRIP * (1 - count / most), height: STRIP * count / most,
    }))];
}

function tipOf(row, cell, step, births) {
  const line = (name, value) => h("div", null, name, h("b", null, value));
  return [h("strong", null, cell ? `Feature ${cell.id}` : "Empty slot"),
    line("Step", whole(step)), line("Slot", `${row.network} ${row.slot}`),
    cell && line("Utility", number(cell.utility)), line("New in all slots", whole(births)),
    cell && cell.born && h("small", null, "It has just taken this slot.")];
}

export function createHeatmap(openFeature) {
  const canvas = h("canvas"), picture = svg("svg", { "aria-hidden": "true" });
  const plot = createPlot("Heat map of feature utility over time", canvas, picture);
  const summary = h("span.aside"), none = empty("Features appear once it has learned something.");
  const legend = h("div.legend", null, h("span.key", null, "Less", h("i.ramp"), "more useful"),
    swatch("born", "Replaced or new"), summary);
  let limit = FEW_ROWS, redraw = null;

  function draw(span, samples) {
    const { clientWidth: width, clientHeight: height } = plot.node;
    const { rows: all, births } = tabulate(samples);
    const { rows, labels, rowHeight } = layOut(chooseBands(all, limit), height);
    const x = scaleOf(span.from, span.to, LEFT, width - RIGHT);
    const edges = [LEFT, ...samples.map(({ step }) => x(Math.min(step, span.to)))];
    paint(canvas, rows, edges, rowHeight);
    fill(picture, svg("g", null, labels, stepAxis(span, x, height)), birthStrip(births, edges));
    fill(summary, `${whole(rows.length)} of ${counted(all.length, "slot")} · ` +
      `${counted(births.reduce((sum, count) => sum + count), "change")} seen`);
    chooser.hidden = all.length <= FEW_ROWS;
    plot.setGrid({
      span,
      columns: samples.length,
      rows: rows.length,
      locate: (left, top) => [edges.filter((edge) => edge <= left).length - 1,
        rows.filter((row) => row.y <= top).length - 1],
      inspect: (column, at) => ({
        x: edges[column],
        mark: svg("rect", {
          class: "cursor", x: edges[column], width: edges[column + 1] - edges[column],
          y: rows[at].y, height: rowHeight,
        }),
        tip: tipOf(rows[at], rows[at].cells[column], samples[column].step, births[column]),
      }),
      open: (column, at) => rows[at].cells[column] && openFeature(rows[at].cells[column].id),
    });
  }

  function show(span, samples) {
    redraw = () => show(span, samples);
    none.hidden = span.to > 0 && samples.some(({ features }) => features.length > 0);
    plot.node.hidden = legend.hidden = chooser.hidden = !none.hidden;
    if (none.hidden) {
      draw(span, samples);
    }
  }

  const chooser = choice("Slots", [[FEW_ROWS, "Most useful"], [MOST_ROWS, "All"]], (chosen) => {
    limit = chosen;
    redraw();
  });
  return { node: card("utility", "Feature utility", chooser, plot.node, legend, none), show };
}
