// The fields of a form for one x: one for each of a learner's most important inputs.
import { fill, h } from "./dom.js";

const MOST_FIELDS = 24, MOST_HINTS = 50;
const LITERAL = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$/;

const isRead = (input, way) => input.type === way || input.read_as.includes(way);

function kindOf(input) {
  if (isRead(input, "tags")) {
    return "tags";
  }
  return isRead(input, "text") && !isRead(input, "category") ? "text" : "value";
}

// Leaves out what the learner makes for itself. An array is asked for once: as tags, or by its
// positions if some of them hold numbers.
export function askedFor(definition, described) {
  const names = new Set(definition.inputs.map(({ name }) => name));
  const arrayOf = ({ name }) => name.match(/^(.+)\.\d+$/s)?.[1];
  const numeric = new Set(described.filter(({ numbers }) => numbers > 0).map(arrayOf));
  const sets = new Set(described.filter((input) => isRead(input, "tags") &&
    (input.type === "tags" || !numeric.has(input.name))).map(({ name }) => name));
  return described.filter((input) => names.has(input.name) && input.type !== "ignore" &&
    !isRead(input, "keys") && !sets.has(arrayOf(input)) &&
    (!isRead(input, "tags") || sets.has(input.name)));
}

const levelsOf = ({ levels }) => Object.entries(levels).sort((a, b) => b[1] - a[1]);

// A value that the input might well have, so that the form works untouched. Each `rank` after the
// first takes the next commonest level.
function typical(input, rank) {
  const { numbers, times, mean, deviation } = input;
  if (kindOf(input) !== "value") {
    return "";
  }
  const levels = levelsOf(input), [level, count] = levels[0] || ["", 0];
  if (times > Math.max(numbers, count)) {
    return new Date().toISOString().replace(/\.\d+/, "");
  }
  if (numbers <= count) {
    return levels.length ? levels[rank % levels.length][0] : level;
  }
  // Only zeros and ones have this variance, and their mean is not a value they take.
  const binary = Math.abs(deviation ** 2 - mean * (1 - mean)) < 1e-6 * deviation ** 2;
  const decimals = binary ? 0 : 1 - Math.floor(Math.log10(deviation || Math.abs(mean) / 1e5 || 1));
  return String(Number(mean.toFixed(Math.min(Math.max(decimals, 0), 100))));
}

// A number goes as it was typed, so that no digit is lost, and bare, since quotes bring a warning.
function jsonOf(input, text) {
  if (isRead(input, "tags")) {
    return JSON.stringify(text.split(",").map((tag) => tag.trim()).filter(Boolean));
  }
  return isRead(input, "number") && LITERAL.test(text) ? text : JSON.stringify(text);
}

let made = 0;

// `prefix` starts the name of every input, and is no part of its key in x.
export function createFields(prefix = "", rank = 0) {
  const fields = new Map(), grid = h("div.fields"), note = h("p.quiet");
  const keyOf = ({ name }) => name.slice(prefix.length);
  let inputs = [];

  // Its lines are joined by `gap`.
  function json(gap = "\n") {
    const members = inputs.map((input) => `${gap && `${gap}  `}${JSON.stringify(keyOf(input))}: ` +
      jsonOf(input, fields.has(input.name) ? fields.get(input.name).value : typical(input, rank)));
    return `{${members.join(gap ? "," : ", ")}${gap}}`;
  }

  function addField(input) {
    const kind = kindOf(input), list = `levels-${made++}`;
    const box = kind === "text" ? h("textarea", { rows: 3, dir: "auto", placeholder: "any text" })
      : h("input", {
        value: typical(input, rank), list,
        placeholder: kind === "tags" ? "one, another" : "missing",
      });
    fields.set(input.name, box);
    grid.append(h("label", { "data-kind": kind },
      h("span.name", { title: input.name }, keyOf(input)), box,
      kind === "value" && h("datalist", { id: list },
        levelsOf(input).slice(0, MOST_HINTS).map(([value]) => h("option", { value })))));
  }

  // A field stays as long as its input is of the same kind, so that a refresh takes nothing from
  // the user's hands.
  function show(latest) {
    inputs = latest;
    for (const [name, box] of fields) {
      const { kind } = box.parentNode.dataset;
      if (!inputs.some((input) => input.name === name && kindOf(input) === kind)) {
        fields.delete(name);
        box.parentNode.remove();
      }
    }
    inputs.filter(({ name }) => !fields.has(name)).slice(0, MOST_FIELDS - fields.size)
      .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).forEach(addField);
    fill(note, inputs.length > MOST_FIELDS && "The other inputs take typical values; see JSON.");
  }
  return { node: h("div", null, grid, note), show, json };
}
