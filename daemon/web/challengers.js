// The challengers side by side with their champion, and the buttons that promote or delete one.
import { confirmed } from "./dialog.js";
import { card, failure, fill, h } from "./dom.js";
import { number, signed, whole } from "./format.js";
import { intervalText } from "./policies.js";
import { needs, refusal } from "./role.js";

const VERDICTS = { better: "span.good", worse: "span.bad", undecided: "span.quiet" };
const STROKES = { better: "i", worse: "i.against", undecided: "i.undecided" };

// A choice learner's losses are its rewards negated, and are shown as those.
function differenceOf({ champion, difference: { low, high } }) {
  return champion && low !== null ? { low: -high, high: -low } : { low, high };
}

// The interval about a line at zero. All share `scale`, so that they can be compared.
function interval(one, scale) {
  const { low, high } = differenceOf(one), { verdict } = one;
  const place = (value) => 50 + 50 * value / scale;
  const style = { left: `${place(low)}%`, width: `${Math.max(place(high) - place(low), 2)}%` };
  return h("span.bar.interval", { "aria-hidden": "true" },
    low !== null && h(STROKES[verdict], { style }));
}

function figures(one) {
  const { low, high } = differenceOf(one);
  return h("dl", null, [
    ...one.champion ? [["Reward", number(one.value)], ["95% interval", intervalText(one)],
      ["Champion's", number(one.champion.value)]]
      : [["Loss", number(one.loss)], ["Champion's", number(one.champion_loss)]],
    ["Compared", `${whole(one.window)} of ${whole(one.count)}`],
    ["Difference", low === null ? "–" : `${signed(low)} to ${signed(high)}`],
  ].map(([term, value]) => h("div", null, h("dt.quiet", null, term), h("dd.figure", null, value))));
}

// What sets it apart from the champion.
function traits(one, champion) {
  const types = new Map(champion.inputs.map(({ name, type }) => [name, type]));
  const akin = one.algorithm === champion.algorithm;
  return [`${one.algorithm}, revision ${one.revision}`,
    ...Object.entries(one.params)
      .filter(([name, value]) => (name === "auto_promote" ? value
        : akin && value !== champion.params[name]))
      .map(([name, value]) => `${name} ${JSON.stringify(value)}`),
    ...one.inputs.filter(({ name, type }) => types.get(name) !== type)
      .map(({ name, type }) => `${name} as ${type}`),
    ...(one.seed === champion.seed ? [] : [`seed ${one.seed}`]),
    ...(one.history ? [`first learned ${whole(one.history)} kept examples`] : [])].join(" · ");
}

export function createChallengers(api, task, onChange) {
  const outcome = h("div", { role: "status" }), list = h("ul");
  const loss = task === "regression" ? "mean squared error" : "log loss";
  const measure = task === "choice"
    ? "what their best candidates would have earned lately; higher is better"
    : `${loss} on the same recent examples; lower is better`;
  const node = card("challengers", "Challengers", h("span.quiet", null, measure),
    refusal("full", "Promoting or deleting one"), outcome, list);
  let hasPrevious = false;

  async function change(verb, one, warning, done, method, route) {
    if (!await confirmed(api, `${verb} challenger ${one.name}?`, h("p", null, warning), verb)) {
      return;
    }
    try {
      await api.send(method, `/challengers/${encodeURIComponent(one.name)}${route}`);
      fill(outcome, h("p.good", null, done));
    } catch (error) {
      fill(outcome, failure(error));
    }
    onChange();
  }

  const promote = (one) => change("Promote", one,
    `Its verdict is ${one.verdict}, after ${whole(one.count)} examples. It answers every call ` +
    "from now on, and the champion becomes the challenger “previous”" +
    (hasPrevious && one.name !== "previous" ? ", in place of the present one." : "."),
    `Promoted ${one.name}.`, "POST", "/promote");

  const drop = (one) =>
    change("Delete", one, "All that it has learned goes.", `Deleted ${one.name}.`, "DELETE", "");

  const action = (selector, verb, one, run) => h(selector, {
    "data-key": verb + one.name, "aria-label": `${verb} challenger ${one.name}`,
    onclick: () => run(one), ...needs("full"),
  }, verb);

  const tile = (one, champion, scale) => h("li", null,
    h("div.row", null, h("b.text", null, one.name), h(VERDICTS[one.verdict], null, one.verdict)),
    h("small.text", null, traits(one, champion)),
    one.warnings.map((text) => h("p.bad", null, text)),
    one.warning && h("p.quiet", null, one.warning), figures(one), interval(one, scale),
    h("div.row", null,
      action(one.verdict === "better" ? "button.primary" : "button", "Promote", one, promote),
      action("button.link", "Delete", one, drop)));

  function show(champion, challengers) {
    const scale = Math.max(...challengers.flatMap(({ difference: { low, high } }) =>
      [Math.abs(low), Math.abs(high)]), Number.MIN_VALUE);
    hasPrevious = challengers.some(({ name }) => name === "previous");
    node.hidden = challengers.length === 0 && outcome.textContent === "";
    fill(list, challengers.map((one) => tile(one, champion, scale)));
  }
  return { node, show };
}
