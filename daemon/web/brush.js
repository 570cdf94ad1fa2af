// Zooming from a chart, by a drag or by keys. The page's range hears of it by a "zoom" event.
import { h } from "./dom.js";
import { WHOLE } from "./span.js";

const LEAST_DRAG = 8;
const KEYS = { "+": { scale: 0.5 }, "=": { scale: 0.5 }, "-": { scale: 2 }, 0: { range: WHOLE },
  PageUp: { shift: -0.5 }, PageDown: { shift: 0.5 } };

export const ZOOM_HINT = "Plus and minus zoom, Page Up and Page Down move, and 0 shows all.";

// `stepAt` gives the step at a distance from the chart's left; `cursor`, the cursor's or undefined.
export function addBrush(node, stepAt, cursor) {
  const shade = h("div.brush", { hidden: true });
  const leftOf = (event) => event.clientX - node.getBoundingClientRect().left;
  const ask = (detail) => node.dispatchEvent(new CustomEvent("zoom", { bubbles: true, detail }));
  let start = null, dragged = false;
  node.append(shade);

  function end() {
    start = null;
    shade.hidden = true;
  }

  node.addEventListener("pointerdown", (event) => {
    dragged = false;
    if (event.button === 0) {
      start = leftOf(event);
      node.setPointerCapture(event.pointerId);
    }
  });
  node.addEventListener("pointermove", (event) => {
    if (start !== null) {
      const left = Math.min(Math.max(leftOf(event), 0), node.clientWidth);
      dragged = Math.abs(left - start) >= LEAST_DRAG;
      shade.hidden = !dragged;
      shade.style.left = `${Math.min(left, start)}px`;
      shade.style.width = `${Math.abs(left - start)}px`;
    }
  });
  node.addEventListener("pointerup", (event) => {
    if (start !== null && dragged) {
      const [from, to] = [start, leftOf(event)].map(stepAt).sort((a, b) => a - b);
      if (from < to) {
        ask({ range: { from, to } });
      }
    }
    end();
  });
  node.addEventListener("pointercancel", end);
  // The click that ends a drag must not open what lies under it.
  node.addEventListener("click", (event) => dragged && event.stopImmediatePropagation(), true);
  node.addEventListener("keydown", (event) => {
    // With Ctrl, the same keys zoom the browser.
    if (Object.hasOwn(KEYS, event.key) && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      ask({ ...KEYS[event.key], about: cursor() });
    }
  });
}
