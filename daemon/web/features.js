// The features that a learner has now, as rules where they can be read so, and one feature's life.
import { createCurve } from "./curve.js";
import { dialog } from "./dialog.js";
import { bar, bars, card, empty, failure, fill, growingList, h, table } from "./dom.js";
import { counted, number, partsOf, percent, signed, whole } from "./format.js";

const MOST_SAMPLES = 4000;

export const ruleText = ({ rule }) => h("span.text.rule", null, rule);

// A sparse feature is the weights of one part of an input, or of a pair of such parts.
const readsText = ({ reads }) => h("span.text", null,
  reads.map((part) => `${part.input} (${part.as.replace("_", " ")})`).join(" × ") || "Bias");

// Of several outputs, the one that the rule moves most. Only the differences between the weights
// of classes mean anything, so there it is the favoured class and its lead over the rest.
export function ruleEffect({ weight }, task) {
  const parts = partsOf(weight), rivals = task === "classification" ? parts.length - 1 : 0;
  const size = ([, value]) => (rivals ? value : Math.abs(value));
  const [name, own] = parts.reduce((best, part) => (size(part) > size(best) ? part : best));
  const rest = rivals && (parts.reduce((sum, [, value]) => sum + value, 0) - own) / rivals;
  return [name !== "" && h("span.name.label", { title: name }, name), signed(own - rest)];
}

export function createFeatures(task, openFeature) {
  const title = h("span"), note = h("span.quiet");
  const opener = ({ id }, content) =>
    h("button.link", { "data-key": id, onclick: () => openFeature(id) }, content);

  let deep = false;
  const list = growingList(8, (features) => {
    const worth = ({ utility }) =>
      h("span.worth", null, bar(utility / features[0].utility), h("span", null, number(utility)));
    if (features.length === 0) {
      return empty("None has been found yet.");
    }
    const layerOf = ({ layer }) => (deep ? `, layer ${layer}` : "");
    return "rule" in features[0]
      ? table(["When", "Effect", "Covers", "Utility"], features.map((one) =>
        [opener(one, ruleText(one)), ruleEffect(one, task), percent(one.coverage), worth(one)]))
      : table(["Feature", "Slot", "Age", "Utility"], features.map((one) =>
        [opener(one, one.reads ? readsText(one) : `Feature ${one.id}`),
          `${one.network} ${one.slot}${layerOf(one)}`, whole(one.age), worth(one)]));
  });

  function show(features) {
    deep = features.some(({ layer }) => layer > 1);
    fill(title, features.some((one) => "rule" in one) ? "Rules" : "Features");
    fill(note, features.length > 0 && "most useful first");
    list.show(features);
  }
  return { node: card("features", title, note, list.node), show };
}

function particulars(feature) {
  const weights = (title, values) => values !== undefined && values !== null && h("div", null,
    h("h3", null, title),
    bars(partsOf(values).map(([name, value]) => [name || "target", value]), signed, true));
  return [
    h("p.quiet", null, `Slot ${feature.slot} of the ${feature.network} network · ` +
      ("bias" in feature ? `layer ${feature.layer} · ` : "") +
      `${counted(feature.age, "step")} old · utility ${number(feature.utility)}`),
    "rule" in feature && h("p", null, ruleText(feature)),
    "reads" in feature && h("p", null, "It holds the weights of: ", readsText(feature)),
    h("div.pair", null, weights("Weights from inputs", feature.inputs),
      weights("Weights to outputs", feature.outputs || feature.weight))];
}

// A whole life. Of a long one it keeps samples at even strides, and the last.
async function lifeOf(api, id) {
  let kept = [], stride = 1, seen = 0, last = null;
  for (let next = 0; next !== null;) {
    const page = await api.get(`/traces?feature=${id}&from=${next}&limit=${MOST_SAMPLES}`);
    kept.push(...page.samples.filter(() => seen++ % stride === 0));
    if (kept.length > MOST_SAMPLES) {
      kept = kept.filter((_, at) => at % 2 === 0);
      stride *= 2;
    }
    last = page.samples.at(-1) || last;
    next = page.next;
  }
  return last && kept.at(-1) !== last ? [...kept, last] : kept;
}

export async function showFeature(api, id) {
  const now = h("div", null, empty("Loading…"));
  const curve = createCurve("Its utility over time", false);
  const life = h("div", { hidden: true }, h("h3", null, "Utility by step"), curve.node);
  dialog(api, `Feature ${id}`, [now, life], h("button", null, "Close"));
  try {
    const [samples, feature] = await Promise.all([lifeOf(api, id),
      api.get(`/features/${id}`).catch((error) => error.status !== 404 && Promise.reject(error))]);
    fill(now, feature ? particulars(feature) : h("p.quiet", null, "It has been replaced."));
    life.hidden = samples.length === 0;
    if (samples.length) {
      const values = samples.map((sample) => sample.features[0].utility);
      curve.draw({ from: samples[0].step, to: samples[samples.length - 1].step }, samples,
        [{ kind: "model", name: "Utility", values }],
        { format: number, tick: number, floor: true });
    }
  } catch (error) {
    fill(now, failure(error));
  }
}
