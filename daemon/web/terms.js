// The strongest words, tags or levels of one input: the most important, until another is chosen.
import { bar, card, empty, failure, fill, growingList, h, offer, table } from "./dom.js";
import { signed, whole } from "./format.js";

const MOST_TERMS = 128, MOST_INPUTS = 200;
// Ranking terms holds the learner up, so a refresh waits this many times as long as the last took.
const REST = 20;

export const hasTerms = ({ read_as: ways }) =>
  ways.some((way) => way !== "number" && way !== "time");

export const isWordy = ({ read_as: ways }) =>
  ways.includes("tags") || (ways.includes("text") && !ways.includes("category"));

// Groups of characters may begin or end in a space, which only quotes show.
export const termText = ({ text, kind }) => (kind === "characters" ? `“${text}”` : text);

function termTable(terms, largest) {
  const labelled = "class" in terms[0];
  return table(["Term", "Kind", "Seen", ...labelled ? ["On"] : [], "Effect"], terms.map((term) => [
    h("span.text", null, termText(term)), term.kind.replace("_", " "), whole(term.count),
    ...labelled ? [h("span.name.label", { title: String(term.class) }, String(term.class))] : [],
    h("span.worth", null, bar(term.effect / largest, true), h("span", null, signed(term.effect))),
  ]));
}

export function createTerms(api) {
  let definition = null, names = [], chosen = null, largest = 1;
  let asked = 0, due = 0, stale = false;
  const input = h("select", { "aria-label": "Input", onchange: () => choose(input.value) });
  const output = h("select", { "aria-label": "Effect on", onchange: load });
  const problem = h("div"), units = h("div.legend");
  const list = growingList(8, (terms) => (terms.length ? termTable(terms, largest)
    : empty("None has an effect yet.")));
  const node = card("terms", "Strongest words, tags and levels", [input, output],
    problem, list.node, units);

  async function load() {
    // A browser would drop a name such as ".." from the path.
    const query = new URLSearchParams({ name: input.value, limit: MOST_TERMS });
    if (output.selectedIndex > 0) {
      query.set("output", output.value);
    }
    const turn = ++asked, start = performance.now();
    due = Infinity;
    stale = false;
    const reply = await api.get(`/inputs/-?${query}`).catch((error) => error);
    if (turn === asked) {
      const { terms } = reply;
      due = terms ? start + REST * (performance.now() - start) : 0;
      fill(problem, !terms && failure(reply));
      list.node.hidden = !terms;
      if (terms) {
        largest = Math.max(...terms.map(({ effect }) => Math.abs(effect)));
        list.show(terms);
      }
    }
  }

  function offerChoices() {
    const labels = definition.classes || definition.actions;
    const outputs = (labels || definition.outputs || [])
      .map((name) => [String(name), `on ${name}`]);
    const listed = names.filter((name, at) => at < MOST_INPUTS || name === chosen);
    offer(input, listed.sort().map((name) => [name, name]),
      names.includes(chosen) ? chosen : names[0]);
    offer(output, labels ? [["", "on what each favours"], ...outputs] : outputs, output.value);
    output.hidden = outputs.length < 2;
    const amounts =
      definition.task === "choice" ? "on a candidate's score" : "in the target's units";
    fill(units, `Effects are ${labels ? "on the log probability" : amounts}`);
  }

  function choose(name) {
    chosen = name;
    offerChoices();
    load();
    input.focus();
  }

  function show(latest, inputs) {
    const before = input.value;
    definition = latest;
    names = inputs.filter(hasTerms).map(({ name }) => name);
    node.hidden = names.length === 0;
    stale = !node.hidden;
    if (stale) {
      offerChoices();
      due = input.value === before ? due : 0;
    }
  }

  function refresh() {
    if (stale && performance.now() >= due) {
      load();
    }
  }
  return { node, show, refresh, choose };
}
