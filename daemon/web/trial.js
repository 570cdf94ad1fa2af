// A form that asks for a prediction and shows its explanation. It changes nothing in the learner.
import { card, choice, failure, fill, h } from "./dom.js";
import { askedFor, createFields } from "./fields.js";
import { partsOf, whole } from "./format.js";
import { createOffer } from "./offer.js";
import { answer, INTERVALS } from "./prediction.js";
import { doubtsAbout } from "./values.js";

// An input of tags is explained by its positions too, and one of several outputs by each.
const addsNothing = ({ inputs }, name) => Object.entries(inputs)
  .filter(([own]) => own === name || own.startsWith(`${name}.`))
  .every(([, part]) => partsOf(part).every(([, value]) => value === 0));

// What the form asks for. Its `json` is what the JSON box starts with, `members` turns the text of
// either into members of the request, and `doubts` tells of typed JSON that may go unused.
function createExample(task) {
  const fields = createFields();
  const width = h("select", { "aria-label": "Interval" },
    INTERVALS.map(({ share }) => h("option", null, `${share}% interval`)));
  let inputs = [], interval = null;
  return {
    node: fields.node,
    options: width,
    json: () => fields.json(),
    members(x) {
      interval = width.hidden ? null : INTERVALS[width.selectedIndex];
      return `"quantiles":${JSON.stringify(interval && interval.levels)},"x":${x}`;
    },
    doubts: (x) => doubtsAbout(inputs, x),
    present(reply, fromForm) {
      const { explanation } = reply;
      fields.markIdle((name) => fromForm && explanation && addsNothing(explanation, name));
      return answer(reply, task, interval);
    },
    show(latest, metrics) {
      inputs = latest;
      width.hidden = !Number.isFinite(metrics.all.coverage);
      fields.show(inputs);
    },
  };
}

export function createTrial(api, task) {
  const chooses = task === "choice", question = chooses ? createOffer() : createExample(task);
  const source = h("textarea", { hidden: true, rows: 8, spellcheck: "false",
    "aria-label": "Inputs as JSON", oninput: () => keep(true) });
  const kept = h("p.quiet", { id: "kept" }), result = h("div.result", { role: "status" });
  let time = null, asked = 0, edited = false, seen = null;

  // Typed JSON is never written over unless that is asked for, so it may differ from the form.
  function keep(typed) {
    edited = typed;
    if (!edited) {
      source.value = question.json();
    }
    const onclick = () => {
      keep(false);
      source.focus();
    };
    fill(kept, edited && (source.hidden ? "The JSON that you typed is kept, but not used here."
      : ["This is sent in place of the form. ",
        h("button.link", { type: "button", onclick }, "Copy the form here")]));
  }

  // `upheaval` changes with each restore, promotion or forgetting, which outdates the answer.
  function show(definition, described, metrics, upheaval) {
    // An event clock requires a time, though a prediction without an id does not move it.
    time = definition.clock === "event" ? definition.time ?? 0 : null;
    question.show(askedFor(definition, described), metrics);
    if (seen && (upheaval !== seen.upheaval || definition.step < seen.step)) {
      asked++;
      fill(result, result.hasChildNodes() &&
        h("p.quiet", null, "The learner has been changed since, so ask again."));
    }
    seen = { upheaval, step: definition.step };
  }

  async function onsubmit(event) {
    event.preventDefault();
    const turn = ++asked, fromForm = source.hidden;
    const text = fromForm ? question.json() : source.value;
    let shown;
    try {
      // Parsed so that the text can be only one value, and sent as typed to keep long integers.
      const parsed = JSON.parse(text);
      const body = `{"explain":true,"time":${time},${question.members(text)}}`;
      const reply = await api.send("POST", "/predict", body);
      shown = turn === asked && [
        !fromForm && question.doubts(parsed).map((doubt) => h("p.bad", null, doubt)),
        question.present(reply, fromForm), h("p.quiet", null, `As of step ${whole(reply.step)}`)];
    } catch (error) {
      shown = failure(error instanceof SyntaxError ? Error(`Not JSON: ${error.message}`) : error);
    }
    if (turn === asked) {
      fill(result, shown);
    }
  }

  const mode = choice("Enter inputs as", [[false, "Form"], [true, "JSON"]], (json) => {
    source.hidden = !json;
    question.node.hidden = json;
    keep(edited);
  });
  const form = h("form", { onsubmit }, question.node, source, kept,
    h("div.row.ask", null, h("button.primary", null, chooses ? "Rank" : "Predict"),
      question.options));
  const title = chooses ? "Try a choice" : "Try a prediction";
  return { node: card("trial", title, mode, form, result), show };
}
