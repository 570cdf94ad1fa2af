// Each expert's share of the blend, now and over time.
import { createCurve } from "./curve.js";
import { card, fill, h } from "./dom.js";
import { number, percent } from "./format.js";
import { swatch } from "./plot.js";

const HUES = 8;
const SHARE = { format: percent, tick: (value) => `${number(100 * value)}%`, floor: true };

export function createExperts() {
  const curve = createCurve("Each expert's share of the blend over time"), legend = h("div.legend");
  const note = h("span.quiet");
  const node = card("experts", "Experts' shares of the blend", note, curve.node, legend);

  // `now` lists the sleeping experts too. So an expert's place in it, and with that its colour,
  // never changes.
  function show(span, samples, now) {
    const shareOf = ({ experts = [] }, id) =>
      experts.find((one) => one.id === id && one.awake !== false)?.share ?? null;
    const lines = now.map(({ id, name }, at) => ({
      kind: `hue${at % HUES}`, name, values: samples.map((sample) => shareOf(sample, id)),
    })).filter((line) => line.values.some(Number.isFinite));
    node.hidden = span.to === 0 || lines.length === 0;
    if (!node.hidden) {
      const asleep = now.filter(({ awake }) => !awake).map(({ name }) => name);
      fill(legend, lines.map(({ kind, name, values }) =>
        swatch(kind, `${name} ${percent(values[values.length - 1])}`)));
      fill(note, asleep.length > 0 && `no work for ${asleep.join(", ")}`);
      curve.draw(span, samples, lines, SHARE);
    }
  }
  return { node, show };
}
