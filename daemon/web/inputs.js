// How much each input matters, how it is read, and its strongest words, tags or levels.
import { bar, card, dialog, empty, failure, fill, growingList, h, table } from "./dom.js";
import { counted, number, percent, signed, whole } from "./format.js";

const MOST_TERMS = 48;

function reading({ type, read_as: ways, numbers, mean, deviation, levels, hashed }) {
  const words = {
    number: numbers > 0 && `${number(mean)} ± ${number(deviation)}`,
    category: (hashed > 0 ? "over " : "") + counted(Object.keys(levels).length, "level"),
    code: "codes",
    time: "times",
  };
  return type === "ignore" ? "ignored" : ways.map((way) => words[way] || way).join(", ");
}

// Groups of characters may begin or end in a space, which only quotes show.
export const termText = ({ text, kind }) => (kind === "characters" ? `“${text}”` : text);

function termTable(terms, largest) {
  const labelled = "class" in terms[0];
  return table(["Term", "Kind", "Seen", "Effect"], terms.map((term) => [
    h("span.text", null, termText(term)), term.kind.replace("_", " "), whole(term.count),
    [labelled && h("span.name.label", { title: String(term.class) }, String(term.class)),
      h("span.worth", null, bar(term.effect / largest, true),
        h("span", null, signed(term.effect)))],
  ]));
}

function showInput(api, name, { classes, actions, outputs }) {
  const labels = classes || actions, about = h("p.quiet"), problem = h("div");
  let largest = 1, asked = 0;
  const list = growingList(12, (terms) => (terms.length ? termTable(terms, largest)
    : empty("No word, tag or level of it has an effect.")));

  async function load(output) {
    // A browser would drop a name such as ".." from the path.
    const query = new URLSearchParams({ name, limit: MOST_TERMS, ...output && { output } });
    const turn = ++asked;
    try {
      const input = await api.get(`/inputs/-?${query}`);
      if (turn === asked) {
        largest = Math.max(...input.terms.map(({ effect }) => Math.abs(effect)));
        fill(about, [reading(input), counted(input.count, "value"),
          `importance ${percent(input.importance)}`].filter(Boolean).join(" · "));
        fill(problem);
        list.show(input.terms);
      }
    } catch (error) {
      fill(problem, failure(error));
    }
  }

  const names = (labels || outputs).map(String);
  const chooser = names.length > 1 && h("label.row", null, "Effect on",
    h("select", { onchange: (event) => load(event.target.value) },
      labels && h("option", { value: "" }, "the class it favours"),
      names.map((value) => h("option", { value }, value))));
  dialog(name, [about, chooser, problem, list.node, h("p.quiet", null,
    `Effects are ${labels ? "on the log probability" : "in the target's units"}.`)],
  h("button", null, "Close"));
  load("");
}

export function createInputs(api) {
  let definition = null;
  const nameOf = ({ name, read_as: ways }) => (ways.every((way) => way === "number")
    ? h("span.name", { title: name }, name)
    : h("button.link.name",
      { title: name, "data-key": name, onclick: () => showInput(api, name, definition) }, name));
  const list = growingList(8, (inputs) => (inputs.length === 0
    ? empty("Inputs appear with the first example.")
    : h("ul.importance", null, inputs.map((input) => h("li", null,
      nameOf(input), h("small", null, reading(input)),
      h("span.figure", null, percent(input.importance)),
      bar(input.importance / inputs[0].importance))))));

  function show(latest, inputs) {
    definition = latest;
    list.show(inputs);
  }
  return { node: card("inputs", "Input importance", null, list.node), show };
}
