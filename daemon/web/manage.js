// What can be done to a learner as a whole: challenge it, freeze it, and export it.
import { call } from "./api.js";
import { confirmed } from "./dialog.js";
import { card, failure, fill, h, offer, submitting } from "./dom.js";
import { bytes } from "./format.js";
import { needs, refusal } from "./role.js";

// The API refuses other names too, but a browser would drop ".." from the path.
const NAME = "[A-Za-z0-9][\\w.\\-]*";

export function createManage(api, task, onChange) {
  const outcome = h("div", { role: "status" });
  const name = h("input", { placeholder: "Name", "aria-label": "Challenger's name", required: true,
    pattern: NAME, title: "Letters, digits, dots, dashes and underscores", ...needs("full") });
  const algorithm = h("select", { "aria-label": "Challenger's algorithm", ...needs("full") });
  let frozen = false;

  // `run` gives what to say when it has done something.
  const action = (run) => submitting(async () => {
    try {
      const done = await run();
      fill(outcome, done && h("p.good", null, done));
      onChange();
    } catch (error) {
      fill(outcome, failure(error));
    }
  });

  const challenge = action(async () => {
    const { name: made } = await api.send("PUT", `/challengers/${name.value}`,
      JSON.stringify({ algorithm: algorithm.value }));
    return `The challenger ${made} learns beside it from now on.`;
  });

  const freeze = action(async () => {
    const wanted = !frozen, warning = h("p", null,
      "Calls that would teach it are refused until it is unfrozen. Plain predictions go on.");
    if (wanted && !await confirmed(api, "Freeze it?", warning, "Freeze")) {
      return null;
    }
    await api.send("PATCH", "", JSON.stringify({ frozen: wanted }));
    return wanted ? "It is frozen." : "It learns again.";
  });

  const save = action(async () => {
    const file = `${api.name}.snapshot`;
    fill(outcome, h("p.quiet", null, "Exporting."));
    return `Downloaded ${file}, ${bytes(await api.download("/snapshot", file))}.`;
  });

  const freezer = h("button", { onclick: freeze, ...needs("full") });
  const challenger = h("form.row", { onsubmit: challenge, hidden: task === "control" },
    name, algorithm, h("button", needs("full"), "Add a challenger"));
  const node = card("manage", "Manage", null, refusal("full", "Each of these"),
    h("div.row", null, freezer,
      h("button", { onclick: save, ...needs("full") }, "Download a snapshot")),
    challenger, outcome);

  let listed = false;
  async function show(definition) {
    frozen = definition.frozen;
    fill(freezer, frozen ? "Unfreeze" : "Freeze");
    if (!listed) {
      // After a failure, which the round's other calls report, the next round asks again.
      const { algorithms } = await call("GET", "v1/algorithms").catch(() => ({ algorithms: [] }));
      listed = algorithms.length > 0;
      offer(algorithm, algorithms.filter(({ tasks }) => tasks.includes(task))
        .map((one) => [one.name, one.name]), algorithm.value);
    }
  }
  return { node, show };
}
