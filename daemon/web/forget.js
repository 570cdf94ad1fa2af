// Takes a range of steps back or erases a value, after showing what that would do.
import { card, dialog, failure, fill, h } from "./dom.js";
import { whole } from "./format.js";

function describe({ forgotten, exact, step, pending, checkpoints, warnings = [] }, verb) {
  const others = [pending > 0 && `${whole(pending)} waiting ids`,
    checkpoints.length > 0 && `checkpoints ${checkpoints.join(", ")}`].filter(Boolean);
  const how = exact ? "exactly" : "though not exactly";
  return [h("p", null, `${verb} ${whole(forgotten)} examples, ${how}` +
    `${others.map((other) => `, and ${other}`).join("")}. That leaves step ${whole(step)}.`),
  warnings.map((warning) => h("p.quiet", null, `Note: ${warning}.`))];
}

function describeReach(checkpoints) {
  const steps = checkpoints.filter(({ kind }) => kind === "history").map(({ step }) => step);
  return steps.length > 0
    ? `The kept history reaches back to step ${whole(Math.min(...steps) + 1)}.`
    : "No history is kept, so a value can be erased, but not exactly. See keep_history.";
}

export function createForget(api, onChange) {
  const field = (name, more) => h("input", { name, placeholder: name, "aria-label": name,
    required: true, autocomplete: "off", ...more });
  const first = field("First step", { type: "number", min: 1 });
  const last = field("Last step", { type: "number", min: 1 });
  const input = field("Input"), value = field("Value");
  const reach = h("p.quiet"), outcome = h("div", { role: "status" });

  async function forget(request, warning) {
    const send = (more) => api.send("POST", "/forget", JSON.stringify({ ...request, ...more }));
    fill(outcome, h("p.quiet", null, "Counting."));
    const counted = await send({ dry_run: true });
    fill(outcome);
    if (await dialog("Forget them?", [describe(counted, "This takes away"), h("p", null, warning)],
      [h("button", null, "Cancel"), h("button.primary", { value: "yes" }, "Forget")]) === "yes") {
      fill(outcome, h("p.quiet", null, "Relearning. Calls go on meanwhile."));
      fill(outcome, describe(await send(), "Forgot"));
      first.value = last.value = value.value = "";
      onChange();
    }
  }

  function form(fields, verb, request, warning) {
    const button = h("button", null, verb);
    async function onsubmit(event) {
      event.preventDefault();
      button.disabled = true;
      await forget(request(), warning).catch((error) => fill(outcome, failure(error)));
      button.disabled = false;
    }
    return h("form.row", { onsubmit }, fields, button);
  }

  return {
    node: card("forget", "Forget", null, reach,
      form([first, last], "Take back", () => ({ steps: [Number(first.value), Number(last.value)] }),
        "Later steps move down. A checkpoint is taken first, so this can be undone."),
      form([input, value], "Erase", () => ({ where: { [input.value]: value.value } }),
        "This cannot be undone."),
      outcome),
    show: (checkpoints) => fill(reach, describeReach(checkpoints)),
  };
}
