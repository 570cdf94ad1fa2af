// A context and its candidates as a form, and how a choice learner ranks them.
import { bars, folded, h, table } from "./dom.js";
import { createFields } from "./fields.js";
import { number, percent, signed } from "./format.js";
import { cautions } from "./prediction.js";
import { doubtsAbout } from "./values.js";

const PREFIX = "candidate.";
const AT_FIRST = 2, MOST_CANDIDATES = 12, MOST_RANKED = 20;

export const pairName = ({ context, candidate }) =>
  `${context} × ${candidate.startsWith(PREFIX) ? candidate.slice(PREFIX.length) : candidate}`;

export function createOffer() {
  const context = createFields(), list = h("div"), candidates = new Set();
  const more = h("button.link.more", { type: "button", onclick: add }, "Add a candidate");
  let all = [], own = [], known = [], made = 0;

  // A known id brings its own record, which made-up inputs would not fit.
  function add() {
    const value = (own.length === 0 && known[made]) || `new-${made + 1}`;
    const fields = createFields(PREFIX, made++), id = h("input", { value, "aria-label": "Id" });
    const one = { id, fields };
    const node = h("div.candidate", { role: "group", "aria-label": "Candidate" },
      h("div.row", null, id, h("button.link", { type: "button", onclick: remove }, "Remove")),
      fields.node);
    function remove() {
      candidates.delete(one);
      node.remove();
      more.hidden = false;
      more.focus();
    }
    fields.show(own);
    candidates.add(one);
    list.append(node);
    more.hidden = candidates.size === MOST_CANDIDATES;
  }

  function show(inputs, metrics) {
    all = inputs;
    own = inputs.filter(({ name }) => name.startsWith(PREFIX));
    known = metrics.candidates.map(({ id }) => id);
    context.show(inputs.filter((input) => !own.includes(input)));
    candidates.forEach(({ fields }) => fields.show(own));
    while (made < AT_FIRST) {
      add();
    }
  }

  function json() {
    const lines = [...candidates].map(({ id, fields }) =>
      `\n  {"id": ${JSON.stringify(id.value)}, "x": ${fields.json("")}}`);
    return `{"x": ${context.json("")},\n "candidates": [${lines.join(",")}]}`;
  }

  function members(text) {
    if (!Array.isArray(JSON.parse(text)?.candidates)) {
      throw Error('It must be an object with "candidates", an array, and may have an "x".');
    }
    return text.trim().slice(1, -1);
  }

  const doubts = (typed) => [...new Set([...doubtsAbout(all, typed.x),
    ...typed.candidates.flatMap((one) => doubtsAbout(own, one.x, PREFIX))])];
  const node = h("div", null, context.node, h("h3", null, "Candidates"), list, more);
  return { node, show, json, members, doubts, present: ranking };
}

function reasons({ lead, inputs, pairs }) {
  return [
    Object.keys(inputs).length > 0 && [
      h("h3", null, "Why", h("small", null, `its score leads their mean by ${number(lead)}`)),
      bars(Object.entries(inputs), signed, true)],
    pairs.length > 0 && [h("h3", null, "Strongest pairs"),
      bars(pairs.map((pair) => [pairName(pair), pair.effect]), signed, true, 5)]];
}

function ranking(reply) {
  const { choice, probabilities, expected_rewards: expected = {}, explanation } = reply;
  const ranked = (ids) => table(["Candidate", "Expected", "Chance"], ids.map((id) =>
    [h("span.text", null, String(id)), number(expected[id]), percent(probabilities[id])]));
  const others = reply.ranking.slice(MOST_RANKED);
  return [h("div.big", { id: "prediction" }, h("span.text", null, String(choice))),
    ranked(reply.ranking.slice(0, MOST_RANKED)),
    others.length > 0 && folded(`and ${others.length} more`, ranked(others)), cautions(reply),
    explanation && reasons(explanation)];
}
