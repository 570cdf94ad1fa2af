// A form that asks for a prediction and shows its explanation. It changes nothing in the learner.
import { bars, card, choice, empty, failure, fill, h, table } from "./dom.js";
import { ruleEffect, ruleText } from "./features.js";
import { counted, number, partsOf, percent, precise, signed } from "./format.js";

const MOST_FIELDS = 24, MOST_HINTS = 50, MOST_OUTPUTS = 4;

const levelsOf = ({ levels }) => Object.entries(levels).sort((a, b) => b[1] - a[1]);

// A value that the input might well have, so that the form works untouched.
function typical(input) {
  const { numbers, times, mean, deviation } = input;
  const [level, count] = levelsOf(input)[0] || ["", 0];
  if (times > Math.max(numbers, count)) {
    return new Date().toISOString().replace(/\.\d+/, "");
  }
  if (numbers <= count) {
    return level;
  }
  // Only zeros and ones have this variance, and their mean is not a value they take.
  const binary = Math.abs(deviation ** 2 - mean * (1 - mean)) < 1e-6 * deviation ** 2;
  const decimals = binary ? 0 : 1 - Math.floor(Math.log10(deviation || Math.abs(mean) / 1e5 || 1));
  return String(Number(mean.toFixed(Math.min(Math.max(decimals, 0), 100))));
}

// Numbers go as they were typed, since the daemon reads a quoted one and no digit is lost so.
function valueOf(input, text) {
  return input.numbers > 0 && (text === "true" || text === "false") ? text === "true" : text;
}

function reasons({ base, inputs, rules }, task) {
  const outputs = partsOf(base);
  return [
    outputs.slice(0, MOST_OUTPUTS).map(([output, start], at) => [
      h("h3", null, "Why", output !== "" && h("span.name.label", null, output),
        h("small", null, `from a base of ${number(start)}`)),
      bars(Object.entries(inputs).map(([name, part]) => [name, partsOf(part)[at][1]]),
        signed, true)]),
    rules !== undefined && rules.length > 0 &&
      h("details", null, h("summary", null, `${counted(rules.length, "rule")} applied`),
        table(["When", "Effect"], rules.map((one) => [ruleText(one), ruleEffect(one, task)])))];
}

function answer({ prediction, probabilities, explanation, ignored }, task) {
  if (prediction === null) {
    return empty("It has nothing to go on yet.");
  }
  const headline = probabilities ? h("span.text", null, String(prediction))
    : partsOf(prediction).map(([name, value]) =>
      h("div", null, name !== "" && h("small.text", null, `${name} `), precise(value)));
  return [h("div.big", { id: "prediction" }, headline),
    probabilities && bars(Object.entries(probabilities), percent, false, 5),
    explanation && reasons(explanation, task),
    ignored && h("p.bad", null, `Never learned from, so ignored: ${ignored.join(", ")}`)];
}

export function createTrial(api, task) {
  const fields = new Map(), grid = h("div.fields"), note = h("p.quiet");
  const source = h("textarea",
    { hidden: true, rows: 8, spellcheck: "false", "aria-label": "Inputs as JSON" });
  const result = h("div.result", { role: "status" });
  let inputs = [], asked = 0, made = 0;

  const fromFields = () => Object.fromEntries(inputs.map((input) => [input.name,
    fields.has(input.name) ? valueOf(input, fields.get(input.name).value) : typical(input)]));

  function addField(input) {
    const list = `levels-${made++}`;
    const box = h("input", { value: typical(input), list, placeholder: "missing" });
    fields.set(input.name, box);
    grid.append(h("label", null, h("span.name", { title: input.name }, input.name), box,
      h("datalist", { id: list },
        levelsOf(input).slice(0, MOST_HINTS).map(([value]) => h("option", { value })))));
  }

  // A field stays as long as its input, so that a refresh takes nothing from the user's hands.
  function show(definition, described) {
    const names = new Set(definition.inputs.map(({ name }) => name));
    inputs = described.filter(({ name, type }) => names.has(name) && type !== "ignore");
    for (const [name, box] of fields) {
      if (!inputs.some((input) => input.name === name)) {
        fields.delete(name);
        box.parentNode.remove();
      }
    }
    inputs.filter(({ name }) => !fields.has(name)).slice(0, MOST_FIELDS - fields.size)
      .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).forEach(addField);
    fill(note, inputs.length > MOST_FIELDS && "The other inputs take typical values; see JSON.");
  }

  async function onsubmit(event) {
    event.preventDefault();
    const turn = ++asked, x = source.hidden ? JSON.stringify(fromFields()) : source.value;
    let shown;
    try {
      // Parsed so that the text can be nothing but x, and sent as typed to keep long integers.
      JSON.parse(x);
      shown = answer(await api.send("POST", "/predict", `{"explain":true,"x":${x}}`), task);
    } catch (error) {
      shown = failure(error instanceof SyntaxError ? Error(`Not JSON: ${error.message}`) : error);
    }
    if (turn === asked) {
      fill(result, shown);
    }
  }

  const mode = choice("Enter inputs as", [[false, "Form"], [true, "JSON"]], (json) => {
    if (json && source.hidden) {
      source.value = JSON.stringify(fromFields(), null, 2);
    }
    source.hidden = !json;
    grid.hidden = note.hidden = json;
  });
  const form = h("form", { onsubmit }, grid, note, source, h("button.primary", null, "Predict"));
  return { node: card("trial", "Try a prediction", mode, form, result), show };
}
