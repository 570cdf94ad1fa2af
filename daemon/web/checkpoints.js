// Lists, takes, restores and deletes checkpoints.
import { confirmed } from "./dialog.js";
import { card, empty, failure, fill, growingList, h, submitting, table } from "./dom.js";
import { bytes, moment, whole } from "./format.js";
import { needs, refusal } from "./role.js";

const KINDS = { auto: "Automatic", undo: "Before a restore or forgetting", user: "Unlabelled",
  history: "Kept history", scheduled: "Scheduled" };
const GO_BY_THEMSELVES = ["auto", "history"];

export function createCheckpoints(api, onChange) {
  const label = h("input",
    { placeholder: "Label (optional)", "aria-label": "Checkpoint label", ...needs("full") });
  const take = h("button", needs("full"), "Take one");
  const outcome = h("div", { role: "status" });

  async function change(done, ...request) {
    try {
      fill(outcome, h("p.good", null, done(await api.send(...request))));
      onChange();
    } catch (error) {
      fill(outcome, failure(error));
    }
  }

  // A new learner of the same name numbers its checkpoints from 1 again, so the time is compared.
  async function agreed(verb, { id, time }, warning) {
    if (!await confirmed(api, `${verb} checkpoint ${id}?`, h("p", null, warning), verb)) {
      return false;
    }
    try {
      const { checkpoints } = await api.send("GET", "/checkpoints");
      if (!checkpoints.some((one) => one.id === id && one.time === time)) {
        throw Error(`That checkpoint ${id} has gone meanwhile, so nothing was done.`);
      }
      return true;
    } catch (error) {
      fill(outcome, failure(error));
      onChange();
      return false;
    }
  }

  async function restore(one) {
    if (await agreed("Restore", one, `The learner goes back to step ${whole(one.step)}, and ` +
        "open episodes end. A checkpoint is taken first, so this can be undone.")) {
      change(({ step }) => `Restored to step ${whole(step)}.`,
        "POST", `/checkpoints/${one.id}/restore`);
    }
  }

  async function drop(one) {
    if (await agreed("Delete", one, "It cannot be brought back.")) {
      change(() => `Deleted checkpoint ${one.id}.`, "DELETE", `/checkpoints/${one.id}`);
    }
  }

  const action = (verb, one, run) => h("button.link", {
    "data-key": verb + one.id, "aria-label": `${verb} checkpoint ${one.id}`,
    onclick: () => run(one), ...needs("full"),
  }, verb);

  const list = growingList(5, (checkpoints) => (checkpoints.length === 0 ? empty("None yet.")
    : table(["Checkpoint", "Step", "Taken", "Size", "Actions"], checkpoints.map((one) => [
      [h("span.quiet", null, `${one.id} `), h("span.text", null, one.label || KINDS[one.kind])],
      whole(one.step), moment(one.time), bytes(one.bytes),
      [!GO_BY_THEMSELVES.includes(one.kind) && action("Delete", one, drop),
        action("Restore", one, restore)]]))));

  const onsubmit = submitting(() => {
    const typed = label.value;
    return change(({ id, step }) => {
      label.value = label.value === typed ? "" : label.value;
      return `Took checkpoint ${id} at step ${whole(step)}.`;
    }, "POST", "/checkpoints", JSON.stringify(typed ? { label: typed } : {}));
  });

  return {
    node: card("checkpoints", "Checkpoints", h("form.row", { onsubmit }, label, take),
      refusal("full", "Taking, restoring or deleting one"), outcome, list.node),
    show: (checkpoints) => list.show([...checkpoints].sort((a, b) => b.id - a.id)),
  };
}
