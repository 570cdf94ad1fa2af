// What the charts share: margins, so that their steps line up, ticks, and a cursor that the
// pointer and the arrow keys both move.
import { addBrush, ZOOM_HINT } from "./brush.js";
import { fill, h, svg } from "./dom.js";
import { compact, whole } from "./format.js";

export const LEFT = 52, RIGHT = 8, BOTTOM = 22;

// About `count` round numbers that enclose low to high.
export function ticks(low, high, count, least = 0) {
  const rough = Math.max((high - low || Math.abs(high) || 1) / count, least, Math.abs(high) / 1e9);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const gap = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999);
  const last = Math.ceil(high / gap - 1e-9);
  const first = Math.min(Math.floor(low / gap + 1e-9), last - 1);
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * gap);
}

export const scaleOf = (low, high, start, end) =>
  (value) => start + (value - low) / (high - low || 1) * (end - start);

export function stepAxis({ from, to }, x, height) {
  const room = x(to) - x(from), format = to < 5e4 || to / (to - from) > 10 ? whole : compact;
  return ticks(from, to, Math.max(room / 90, 2), 1)
    .filter((step) => step >= from && x(step) < x(to) - 16)
    .map((step) => svg("text", { x: x(step), y: height - 5, "text-anchor": "middle" },
      format(step)));
}

export const axisLabel = (y, text) =>
  svg("text", { x: LEFT - 8, y: y + 4, "text-anchor": "end" }, text);

export const swatch = (kind, text) => h("span.key", null, h(`i.${kind}`), text);

const MOVES = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  Home: [-Infinity, 0], End: [Infinity, 0],
};

// The cursor moves over a grid, which `setGrid` supplies after each drawing:
//   { columns, rows, locate(x, y) -> [column, row], inspect(column, row) -> { x, mark, tip },
//     open(column, row), which is optional, span, for a chart that zooms }
export function createPlot(label, ...layers) {
  const overlay = svg("svg", { class: "overlay", "aria-hidden": "true" });
  const tip = h("div.tip", { hidden: true, role: "status" });
  const node = h("div.plot", {
    tabindex: 0, role: "application", "aria-label": `${label}. The arrow keys read its values.`,
  }, layers, overlay, tip);
  let grid = null, cell = null, cursor;

  function moveTo(to) {
    const clamp = (value, count) => Math.max(Math.min(value, count - 1), 0);
    cell = to && grid && [clamp(to[0], grid.columns), clamp(to[1], grid.rows)];
    const seen = cell && grid.inspect(...cell);
    tip.hidden = !seen;
    cursor = seen?.x;
    fill(overlay, seen && seen.mark);
    if (seen) {
      fill(tip, seen.tip);
      const left = seen.x > node.clientWidth / 2 ? seen.x - tip.offsetWidth - 14 : seen.x + 14;
      tip.style.left = `${Math.max(Math.min(left, node.clientWidth - tip.offsetWidth), 0)}px`;
    }
  }

  function follow(event) {
    const box = node.getBoundingClientRect();
    moveTo(grid && grid.locate(event.clientX - box.left, event.clientY - box.top));
  }

  const open = () => cell && grid.open && grid.open(...cell);
  node.onpointermove = follow;
  node.onpointerleave = node.onblur = () => moveTo(null);
  node.onclick = (event) => {
    follow(event);
    open();
  };
  node.onkeydown = (event) => {
    const move = MOVES[event.key];
    if (move) {
      event.preventDefault();
      moveTo(cell ? [cell[0] + move[0], cell[1] + move[1]] : [Infinity, 0]);
    } else if (event.key === "Enter") {
      event.preventDefault();
      open();
    } else if (event.key === "Escape") {
      moveTo(null);
    }
  };

  function stepAt(left) {
    const { from, to } = grid.span, step = scaleOf(LEFT, node.clientWidth - RIGHT, from, to)(left);
    return Math.round(Math.min(Math.max(step, from), to));
  }

  function setGrid(fresh) {
    if (fresh?.span && !grid) {
      addBrush(node, stepAt, () => cursor && stepAt(cursor));
      node.setAttribute("aria-label", `${node.getAttribute("aria-label")} ${ZOOM_HINT}`);
    }
    grid = fresh;
    moveTo(cell);
  }
  return { node, setGrid };
}
