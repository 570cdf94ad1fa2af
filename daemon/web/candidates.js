// Which candidates a choice learner has favoured lately, and which pairs of inputs it goes by.
import { bar, bars, card, empty, growingList, h, table } from "./dom.js";
import { number, percent } from "./format.js";
import { pairName } from "./offer.js";

export function createCandidates() {
  const list = growingList(8, (candidates) => (candidates.length === 0
    ? empty("They appear once a decision has ended.")
    : table(["Candidate", "Reward when chosen", "Share"], candidates.map((one) => [
      h("span.text", null, one.id), number(one.mean_reward),
      h("span.worth", null, bar(one.share / candidates[0].share),
        h("span", null, percent(one.share)))]))));
  const note = h("span.quiet", null, "of the slots filled lately");
  return { node: card("candidates", "Each candidate's share", note, list.node), show: list.show };
}

export function createPairs() {
  const list = growingList(6, (pairs) => (pairs.length === 0
    ? empty("No input of the context sways the choice yet.")
    : bars(pairs.map((pair) => [pairName(pair), pair.importance]), percent, false, pairs.length)));
  const note = h("span.quiet", null, "context × candidate");
  return { node: card("pairs", "Pairs that matter", note, list.node), show: list.show };
}
