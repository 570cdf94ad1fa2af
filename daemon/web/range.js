// The control of the steps that all the charts show. They ask it to zoom by a "zoom" event.
import { fill, h } from "./dom.js";
import { whole } from "./format.js";
import { moved, RECENT, WHOLE } from "./span.js";
import { readNumber, readTime } from "./values.js";

// `stepAt` gives the step of a time, in seconds.
export function createRange(stepAt, onChange) {
  const box = (name) =>
    h("input", { name, placeholder: name, "aria-label": `${name}: a step or a time`,
      autocomplete: "off", "aria-describedby": "range-note" });
  const first = box("From"), last = box("To");
  const note = h("small", { id: "range-note", role: "status" });
  const presets = [[WHOLE, "Whole life"], [RECENT, "Recent"]].map(([preset, text]) =>
    h("button", { type: "button", value: preset, onclick: () => choose(preset) }, text));
  let range = WHOLE, span = null;

  function mark(wrong, text) {
    [first, last].forEach((one) => one.setAttribute("aria-invalid", String(one === wrong)));
    note.className = wrong ? "bad" : "";
    fill(note, text);
  }

  function set(chosen) {
    range = chosen;
    presets.forEach((one) => one.setAttribute("aria-pressed", String(one.value === range)));
    [first.value, last.value] = range.to ? [range.from, range.to] : ["", ""];
    mark(null, "");
  }

  function choose(chosen) {
    set(chosen);
    onChange();
  }

  // A time without a zone is local, as those that the page shows are.
  function stepOf({ value }, otherwise) {
    const time = readTime(value);
    if (time) {
      return stepAt(Date.parse(time.includes("T") ? time : `${time}T00:00`) / 1000);
    }
    return value.trim() === "" ? otherwise : Number(readNumber(value) ?? NaN);
  }

  function onsubmit(event) {
    event.preventDefault();
    const from = stepOf(first, 0), to = stepOf(last, span.now);
    const unread = [[first, from], [last, to]]
      .find(([, step]) => !Number.isInteger(step) || step < 0);
    if (unread) {
      mark(unread[0], "Give a step, or a time such as 2024-05-17 08:30.");
    } else if (from >= span.now) {
      mark(first, `It has reached only step ${whole(span.now)}.`);
    } else if (to <= from) {
      mark(last, "The end must come after the start.");
    } else {
      choose({ from, to });
    }
  }

  function zoom(how) {
    choose(how.range || moved(range.to ? range : span, span.now, how));
  }

  function show(latest) {
    span = latest;
    if (range.from >= span.now) {
      set(WHOLE);
    }
    if (!note.className) {
      fill(note, range.to && `Showing steps ${whole(span.from)} to ${whole(span.to)}`);
    }
  }

  set(WHOLE);
  const node = h("form", { id: "range", "aria-label": "Steps shown", onsubmit },
    h("div.row", null, h("div.choice", null, presets), first, last, h("button", null, "Zoom")),
    note);
  return { node, show, zoom, get: () => range };
}
