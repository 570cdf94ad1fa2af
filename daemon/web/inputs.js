// How much each input matters, and what its values have been.
import { bar, card, empty, growingList, h } from "./dom.js";
import { counted, number, percent } from "./format.js";

function valuesOf({ type, numbers, mean, deviation, times, levels, hashed }) {
  const named = Object.keys(levels).length;
  const kinds = [numbers > 0 && `${number(mean)} ± ${number(deviation)}`, times > 0 && "times",
    named > 0 && (hashed > 0 ? "over " : "") + counted(named, "level")];
  return type === "ignore" ? "ignored" : kinds.filter(Boolean).join(", ");
}

export function createInputs() {
  const list = growingList(8, (inputs) => (inputs.length === 0
    ? empty("Inputs appear with the first example.")
    : h("ul.importance", null, inputs.map((input) => h("li", null,
      h("span.name", { title: input.name }, input.name), h("small", null, valuesOf(input)),
      h("span.figure", null, percent(input.importance)),
      bar(input.importance / inputs[0].importance))))));
  return { node: card("inputs", "Input importance", null, list.node), show: list.show };
}
