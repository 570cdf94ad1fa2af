// A form that asks for a prediction and shows its explanation. It changes nothing in the learner.
import { card, choice, failure, fill, h } from "./dom.js";
import { askedFor, createFields } from "./fields.js";
import { createOffer, ranking } from "./offer.js";
import { answer, INTERVAL } from "./prediction.js";

// What the form asks for. Its `json` is what the JSON box starts with, and `members` turns the text
// of either into members of the request.
function createExample() {
  const fields = createFields();
  let quantiles = null;
  return {
    node: fields.node,
    json: () => fields.json(),
    members: (x) => `"quantiles":${JSON.stringify(quantiles)},"x":${x}`,
    show(inputs, metrics) {
      quantiles = Number.isFinite(metrics.all.coverage) ? INTERVAL : null;
      fields.show(inputs);
    },
  };
}

export function createTrial(api, task) {
  const chooses = task === "choice", question = chooses ? createOffer() : createExample();
  const source = h("textarea",
    { hidden: true, rows: 8, spellcheck: "false", "aria-label": "Inputs as JSON" });
  const result = h("div.result", { role: "status" });
  let time = null, asked = 0;

  function show(definition, described, metrics) {
    // An event clock requires a time, though a prediction without an id does not move it.
    time = definition.clock === "event" ? definition.time ?? 0 : null;
    question.show(askedFor(definition, described), metrics);
  }

  async function onsubmit(event) {
    event.preventDefault();
    const turn = ++asked, text = source.hidden ? question.json() : source.value;
    let shown;
    try {
      // Parsed so that the text can be only one value, and sent as typed to keep long integers.
      JSON.parse(text);
      const body = `{"explain":true,"time":${time},${question.members(text)}}`;
      const reply = await api.send("POST", "/predict", body);
      shown = chooses ? ranking(reply) : answer(reply, task);
    } catch (error) {
      shown = failure(error instanceof SyntaxError ? Error(`Not JSON: ${error.message}`) : error);
    }
    if (turn === asked) {
      fill(result, shown);
    }
  }

  const mode = choice("Enter inputs as", [[false, "Form"], [true, "JSON"]], (json) => {
    if (json && source.hidden) {
      source.value = question.json();
    }
    source.hidden = !json;
    question.node.hidden = json;
  });
  const form = h("form", { onsubmit }, question.node, source,
    h("button.primary", null, chooses ? "Rank" : "Predict"));
  const title = chooses ? "Try a choice" : "Try a prediction";
  return { node: card("trial", title, mode, form, result), show };
}
