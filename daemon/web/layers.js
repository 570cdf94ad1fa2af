// Each hidden layer of a learner's networks, with the signs that it is losing its ability to learn.
import { card, fill, h, table } from "./dom.js";
import { number, percent, whole } from "./format.js";

// The daemon runs the networks to find these, and they change slowly.
const FRESH_MS = 5000;

// Gives a function that names the network of a feature, with its layer if any of `all` is deep.
export function layerNamer(all) {
  const deep = all.some(({ layer }) => layer > 1);
  return ({ network, layer }) => (deep && layer ? `${network} ${layer}` : network);
}

// Gives a function that fetches them, unless they are fresh or the learner stands as it did.
export function layerLoader(api) {
  let held = null, loadedAt = -Infinity, seen = null;
  return async ({ step }) => {
    const moving = seen !== null && step > seen;
    seen = step;
    if (!moving || performance.now() - loadedAt > FRESH_MS) {
      held = await api.get("/layers");
      loadedAt = performance.now();
    }
    return held;
  };
}

export function createLayers() {
  const body = h("div"), note = h("span.quiet");
  const node = card("layers", "Layers", note, body);

  function show({ step, layers }) {
    node.hidden = step === 0 || layers.length === 0;
    fill(note, `at step ${whole(step)}`);
    fill(body, table(["Layer", "Features", "Replaced", "Dead", "Mean weight", "Effective rank"],
      layers.map((one) => [`${one.network} ${one.layer}`, whole(one.features), whole(one.replaced),
        percent(one.dead), number(one.mean_weight), number(one.effective_rank)])));
  }
  return { node, show };
}
