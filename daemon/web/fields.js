// The fields of a form for one x. The most important inputs come first, and any can be found.
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { isRead, kindOf, readValue } from "./values.js";

const AT_ONCE = 24, MOST_HINTS = 50;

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

let made = 0;

// One input's box, and under it the mark that says how its text is read.
function createField(first, key, text, edited) {
  const kind = kindOf(first), id = `field-${made++}`, mark = h("small.mark", { id: `${id}-mark` });
  const box = kind === "text" ? h("textarea", { rows: 3, dir: "auto", placeholder: "any text" })
    : h("input", { list: id, placeholder: kind === "tags" ? "one, another" : "missing" });
  const hints = h("datalist", { id });
  const node = h("label", { "data-kind": kind },
    h("span.name", { title: first.name }, key), box, mark, kind === "value" && hints);
  const field = { node, box, kind, edited, show };
  let input = null, heard = "";

  // `latest` is null once the learner no longer reads the input. `told` is what a reply said of it.
  function show(latest, told = heard) {
    input = latest;
    heard = told;
    const { note, problem } = input ? readValue(input, box.value)
      : { problem: "The learner no longer reads this input" };
    const open = kind !== "value" && box.value !== "" &&
      `${kind === "text" ? "Words" : "Tags"} that it has never seen tell it nothing`;
    box.setAttribute("aria-invalid", String(Boolean(problem)));
    mark.classList.toggle("bad", Boolean(problem));
    fill(mark, problem || [note, heard || open].filter(Boolean).join(". "));
    if (input && kind === "value" && document.activeElement !== box) {
      fill(hints, levelsOf(input).slice(0, MOST_HINTS).map(([value]) => h("option", { value })));
    }
  }

  box.value = text;
  box.setAttribute("aria-describedby", mark.id);
  box.oninput = box.onchange = () => {
    field.edited = true;
    show(input, "");
  };
  return field;
}

// `prefix` starts the name of every input, and is no part of its key in x.
export function createFields(prefix = "", rank = 0) {
  const fields = new Map(), grid = h("div.fields"), rest = h("p.quiet");
  const finder = h("input.finder", {
    type: "search", placeholder: "Find an input", "aria-label": "Find an input",
    oninput: () => show(inputs), onkeydown: ({ key }) => key !== "Enter",
  });
  const more = h("button.link", { type: "button", onclick: showMore }, "Show more inputs");
  const keyOf = ({ name }) => name.slice(prefix.length);
  const textOf = (input) => fields.get(input.name)?.box.value ?? typical(input, rank);
  let inputs = [], room = AT_ONCE;

  // Its lines are joined by `gap`.
  function json(gap = "\n") {
    const members = inputs.map((input) => `${gap && `${gap}  `}${JSON.stringify(keyOf(input))}: ` +
      readValue(input, textOf(input)).json);
    return `{${members.join(gap ? "," : ", ")}${gap}}`;
  }

  function showMore() {
    const before = grid.lastChild;
    room += AT_ONCE;
    show(inputs);
    before?.nextSibling?.control.focus();
  }

  function add(input, text = typical(input, rank), edited = false) {
    fields.set(input.name, createField(input, keyOf(input), text, edited));
    return fields.get(input.name).node;
  }

  // What was typed stays in sight, whatever becomes of its input and whatever is searched for.
  function show(latest) {
    inputs = latest;
    const byName = new Map(inputs.map((input) => [input.name, input]));
    for (const [name, { node, box, kind, edited }] of [...fields]) {
      const input = byName.get(name);
      if (!input && !edited) {
        fields.delete(name);
        node.remove();
      } else if (input && kindOf(input) !== kind) {
        node.replaceWith(add(input, edited ? box.value : undefined, edited));
      }
    }
    const wanted = finder.value.trim().toLowerCase();
    const found = inputs.filter((input) => keyOf(input).toLowerCase().includes(wanted));
    const first = new Set(found.slice(0, room));
    [...first].filter(({ name }) => !fields.has(name))
      .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
      .forEach((input) => grid.append(add(input)));
    let hidden = inputs.length;
    for (const [name, field] of fields) {
      const input = byName.get(name) || null;
      const inUse = field.edited || document.activeElement === field.box;
      field.node.hidden = !first.has(input) && !inUse;
      hidden -= input && !field.node.hidden ? 1 : 0;
      field.show(input);
    }
    finder.hidden = inputs.length <= AT_ONCE && finder.value === "";
    more.hidden = found.length <= room;
    fill(rest, found.length === 0 && wanted !== "" && "No name contains that. ",
      hidden > 0 && `Typical values stand for ${counted(hidden, "other input")}.`);
  }

  // Marks each typed value that added nothing to a prediction. `idle` tells those by name.
  function markIdle(idle) {
    for (const input of inputs) {
      const field = fields.get(input.name);
      field?.show(input, field.edited && field.box.value.trim() !== "" && idle(input.name)
        ? "It added nothing to this prediction" : "");
    }
  }
  return { node: h("div", null, finder, grid, rest, more), show, json, markIdle };
}
