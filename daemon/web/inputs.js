// How much each input matters, and how it is read.
import { bar, card, empty, growingList, h } from "./dom.js";
import { counted, number, percent } from "./format.js";
import { hasTerms } from "./terms.js";

// A kind of value that is rarer than this comes last, and is counted rather than described.
const STRAY = 0.05;

function reading(input) {
  const { count, numbers, times, texts, mean, deviation, levels, hashed } = input;
  const ways = input.read_as.map((way) => {
    const seen = { number: numbers, time: times, text: texts }[way], stray = seen < STRAY * count;
    const words = {
      number: `${number(mean)} ± ${number(deviation)}`,
      category: (hashed > 0 ? "over " : "") + counted(Object.keys(levels).length, "level"),
      code: "codes",
      time: "times",
    };
    return { stray, text: stray ? counted(seen, way) : words[way] || way };
  });
  return input.type === "ignore" ? "ignored"
    : ways.sort((a, b) => a.stray - b.stray).map(({ text }) => text).join(", ");
}

export function createInputs(showTerms) {
  const opener = ({ name }) =>
    h("button.link.name", { title: name, "data-key": name, onclick: () => showTerms(name) }, name);
  const list = growingList(8, (inputs) => (inputs.length === 0
    ? empty("Inputs appear with the first example.")
    : h("ul.importance", null, inputs.map((input) => h("li", null,
      hasTerms(input) ? opener(input) : h("span.name", { title: input.name }, input.name),
      h("small", null, reading(input)),
      h("span.figure", null, percent(input.importance)),
      bar(input.importance / inputs[0].importance))))));
  return { node: card("inputs", "Input importance", null, list.node), show: list.show };
}
