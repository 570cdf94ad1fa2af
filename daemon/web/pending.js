// The oldest of the ids that wait for their labels or rewards, each of which can be dropped.
import { confirmed } from "./dialog.js";
import { card, failure, fill, growingList, h, table } from "./dom.js";
import { counted, moment, whole } from "./format.js";
import { needs, refusal } from "./role.js";

const MOST_SHOWN = 80;

// It asks only when there is something to list.
export const loadPending = async (api, { task }, metrics) => (task === "control" || !metrics.pending
  ? [] : (await api.get(`/pending?limit=${MOST_SHOWN}`)).pending);

const given = (value) => (value === null ? h("span.quiet", null, "none yet")
  : h("span.text", null, typeof value === "string" ? value : JSON.stringify(value)));

export function createPending(api, task, onChange) {
  const chooses = task === "choice", awaited = chooses ? "reward" : "label";
  const summary = h("p.quiet"), advice = h("p.bad");
  const outcome = h("div", { role: "status" });

  async function drop({ id }) {
    const warning = h("p", null, h("span.text", null, id),
      ` will never be learned, with or without a ${awaited}.`);
    if (await confirmed(api, "Drop this id?", warning, "Drop")) {
      try {
        await api.send("DELETE", `/pending/${encodeURIComponent(id)}`);
        fill(outcome);
        onChange();
      } catch (error) {
        fill(outcome, failure(error));
      }
    }
  }

  const headings = chooses ? ["Chosen", "Choice", "Reward"] : ["Predicted", "Label"];
  const list = growingList(5, (ids) => table(["Id", ...headings, "Due", "Actions"],
    ids.map((one) => [h("span.text", null, one.id), moment(one.time),
      ...chooses ? [h("span.text", null, (one.choices || [one.choice]).join(", "))] : [],
      given(chooses ? one.reward : one.y), moment(one.due),
      h("button.link", {
        "data-key": `drop ${one.id}`, "aria-label": `Drop ${one.id}`, onclick: () => drop(one),
        ...needs("learn"),
      }, "Drop")])));
  const node = card("pending", "Waiting ids", null, summary, advice,
    refusal("learn", "Dropping one"), outcome, list.node);

  function show(definition, metrics, ids) {
    const { pending, held, rejected, labels_sorted: sorted, set_aside: setAside } = metrics;
    node.hidden = ids.length === 0 && !sorted;
    fill(advice, sorted && "Labels are coming sorted, in clumps of one kind, with "
      + `${whole(setAside)} set aside to be learned among the others. `
      + "Set label_delay to learn in order of prediction.");
    advice.hidden = !sorted;
    fill(summary, `${counted(pending, "id")}, oldest first`,
      held !== undefined && ` · ${counted(held, awaited)} held`,
      rejected > 0 && h("span.bad", null, ` · ${whole(rejected)} no longer fitted when due`),
      Number.isFinite(definition.time) && ` · the event clock says ${moment(definition.time)}`);
    list.show(ids);
  }
  return { node, show };
}
