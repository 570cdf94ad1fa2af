// Lists, takes, restores and deletes checkpoints.
import { card, dialog, empty, failure, fill, growingList, h, table } from "./dom.js";
import { bytes, moment, whole } from "./format.js";

const KINDS = { auto: "Automatic", undo: "Before a restore or forgetting", user: "Unlabelled",
  history: "Kept history", scheduled: "Scheduled" };
const GO_BY_THEMSELVES = ["auto", "history"];

export function createCheckpoints(api, onChange) {
  const label = h("input", { placeholder: "Label (optional)", "aria-label": "Checkpoint label" });
  const take = h("button", null, "Take one");
  const outcome = h("div", { role: "status" });

  async function change(done, ...request) {
    try {
      fill(outcome, h("p.good", null, done(await api.send(...request))));
      onChange();
    } catch (error) {
      fill(outcome, failure(error));
    }
  }

  const confirmed = async (verb, { id }, warning) => await dialog(`${verb} checkpoint ${id}?`,
    h("p", null, warning),
    [h("button", null, "Cancel"), h("button.primary", { value: "yes" }, verb)]) === "yes";

  async function restore(one) {
    if (await confirmed("Restore", one, `The learner goes back to step ${whole(one.step)}, and ` +
        "open episodes end. A checkpoint is taken first, so this can be undone.")) {
      change(({ step }) => `Restored to step ${whole(step)}.`,
        "POST", `/checkpoints/${one.id}/restore`);
    }
  }

  async function drop(one) {
    if (await confirmed("Delete", one, "It cannot be brought back.")) {
      change(() => `Deleted checkpoint ${one.id}.`, "DELETE", `/checkpoints/${one.id}`);
    }
  }

  const action = (verb, one, run) => h("button.link", {
    "data-key": verb + one.id, "aria-label": `${verb} checkpoint ${one.id}`,
    onclick: () => run(one),
  }, verb);

  const list = growingList(5, (checkpoints) => (checkpoints.length === 0 ? empty("None yet.")
    : table(["Checkpoint", "Step", "Taken", "Size", "Actions"], checkpoints.map((one) => [
      [h("span.quiet", null, `${one.id} `), h("span.text", null, one.label || KINDS[one.kind])],
      whole(one.step), moment(one.time), bytes(one.bytes),
      [!GO_BY_THEMSELVES.includes(one.kind) && action("Delete", one, drop),
        action("Restore", one, restore)]]))));

  async function onsubmit(event) {
    event.preventDefault();
    const body = JSON.stringify(label.value ? { label: label.value } : {});
    take.disabled = true;
    await change(({ id, step }) => {
      label.value = "";
      return `Took checkpoint ${id} at step ${whole(step)}.`;
    }, "POST", "/checkpoints", body);
    take.disabled = false;
  }

  return {
    node: card("checkpoints", "Checkpoints", h("form.row", { onsubmit }, label, take), outcome,
      list.node),
    show: (checkpoints) => list.show([...checkpoints].sort((a, b) => b.id - a.id)),
  };
}
