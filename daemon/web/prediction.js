// A prediction as the form shows it: with its interval, its explanation and its warnings.
import { bars, empty, folded, h, table } from "./dom.js";
import { ruleEffect, ruleText } from "./features.js";
import { counted, number, partsOf, percent, precise, signed } from "./format.js";
import { termText } from "./terms.js";

const MOST_OUTPUTS = 4;

export const INTERVALS = [{ share: 80, levels: [0.1, 0.9] }, { share: 50, levels: [0.25, 0.75] },
  { share: 95, levels: [0.025, 0.975] }, { share: 99, levels: [0.005, 0.995] }];

function strongest(terms) {
  const several = new Set(terms.map(({ input }) => input)).size > 1;
  const nameOf = (term) => termText(term) + (several ? ` (${term.input})` : "");
  return terms.length > 0 && h("div.terms", null, h("h3", null, "Strongest terms"),
    bars(terms.map((term) => [nameOf(term), term.effect]), signed, true));
}

function reasons({ base, inputs, terms = [], rules = [] }, task) {
  const outputs = partsOf(base).map(([output, start], at) => [
    h("h3", null, "Why", output !== "" && h("span.name.label", null, output),
      h("small", null, `from a base of ${number(start)}`)),
    bars(Object.entries(inputs).map(([name, part]) => [name, partsOf(part)[at][1]]), signed, true),
    strongest(terms.filter((term) => (term.output || "") === output))]);
  const others = outputs.splice(MOST_OUTPUTS);
  return [outputs, others.length > 0 && folded(`and ${counted(others.length, "output")}`, others),
    rules.length > 0 &&
      folded(`${counted(rules.length, "rule")} applied`,
        table(["When", "Effect"], rules.map((one) => [ruleText(one), ruleEffect(one, task)])))];
}

const outputName = (name) => name !== "" && h("small.text", null, `${name} `);

function intervals([lows, highs], { share }) {
  return h("div.quiet", { id: "interval" }, partsOf(lows).map(([name, low], at) => h("div", null,
    outputName(name), `${share}% interval: ${number(low)} to ${number(partsOf(highs)[at][1])}`)));
}

export const cautions = ({ ignored, warnings = [] }) => [
  warnings.map((text) => h("p.bad", null, `Warning: ${text}.`)),
  ignored && h("p.bad", null, `Never learned from, so ignored: ${ignored.join(", ")}`)];

export function answer(reply, task, interval) {
  const { prediction, probabilities, quantiles, explanation } = reply;
  if (prediction === null) {
    return empty("It has nothing to go on yet.");
  }
  const headline = probabilities ? h("span.text", null, String(prediction))
    : partsOf(prediction).map(([name, value]) => h("div", null, outputName(name), precise(value)));
  return [h("div.big", { id: "prediction" }, headline),
    quantiles && intervals(quantiles, interval),
    probabilities && bars(Object.entries(probabilities), percent, false, 5),
    cautions(reply), explanation && reasons(explanation, task)];
}
