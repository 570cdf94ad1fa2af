// The nodes of a cluster, and what each owns. A daemon that is alone shows none.
import { call } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { counted } from "./format.js";

function item({ url, alive, slots, learners }) {
  return h("li", null, h("span.name", { title: url }, url),
    h(alive ? "span.steps.live" : "span.steps.bad", null, alive ? "alive" : "dead"),
    h("small", null, `${counted(slots, "slot")} · ${counted(learners, "learner")}`));
}

export function createNodes() {
  let nodes = [];

  // A failure keeps the last list. Its cause will be reported by the other calls of the round.
  async function load(signal) {
    ({ nodes } = await call("GET", "v1/cluster", undefined, signal).catch(() => ({ nodes })));
  }

  function show() {
    const alive = nodes.filter((node) => node.alive).length;
    byId("cluster").hidden = nodes.length < 2;
    fill(byId("cluster-summary"), h(alive < nodes.length ? "span.bad" : "span", null,
      `${alive} of ${nodes.length} nodes alive`));
    fill(byId("nodes"), nodes.map(item));
  }
  return { load, show, several: () => nodes.length > 1 };
}
