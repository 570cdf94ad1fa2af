// Takes a range of steps back or erases a value, after showing what that would do.
import { confirmed } from "./dialog.js";
import { card, failure, fill, h, submitting } from "./dom.js";
import { whole } from "./format.js";
import { needs, refusal } from "./role.js";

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

// Quotes show a stray space, which would make it another value.
const subjectOf = ({ steps, where }) => h("p.text", null, steps
  ? `Steps ${whole(steps[0])} to ${whole(steps[1])}.`
  : Object.entries(where).map(([name, value]) => `Examples whose “${name}” is “${value}”.`));

export function createForget(api, onChange) {
  const field = (name, more) => h("input", { name, placeholder: name, "aria-label": name,
    required: true, autocomplete: "off", ...needs("full"), ...more });
  const first = field("First step", { type: "number", min: 1 });
  const last = field("Last step", { type: "number", min: 1 });
  const input = field("Input"), value = field("Value");
  const reach = h("p.quiet"), outcome = h("div", { role: "status" });

  async function forget(request, warning) {
    const send = (more) => api.send("POST", "/forget", JSON.stringify({ ...request, ...more }));
    fill(outcome, h("p.quiet", null, "Counting."));
    const counted = await send({ dry_run: true });
    fill(outcome);
    const unmatched = counted.forgotten === 0 && !counted.pending &&
      h("p.bad", null, "No kept example matches. Check the spelling.");
    const body =
      [subjectOf(request), describe(counted, "This takes away"), unmatched, h("p", null, warning)];
    if (await confirmed(api, "Forget them?", body, "Forget")) {
      fill(outcome, h("p.quiet", null, "Relearning. Calls go on meanwhile."));
      fill(outcome, describe(await send(), "Forgot"));
      for (const used of request.steps ? [first, last] : [value]) {
        used.value = "";
      }
      onChange();
    }
  }

  function form(fields, verb, request, warning) {
    const onsubmit = submitting(() =>
      forget(request(), warning).catch((error) => fill(outcome, failure(error))));
    return h("form.row", { onsubmit }, fields, h("button", needs("full"), verb));
  }

  return {
    node: card("forget", "Forget", null, reach, refusal("full", "Forgetting"),
      form([first, last], "Take back", () => ({ steps: [Number(first.value), Number(last.value)] }),
        "Later steps move down. A checkpoint is taken first, so this can be undone."),
      form([input, value], "Erase", () => ({ where: { [input.value]: value.value } }),
        "This cannot be undone."),
      outcome),
    show: (checkpoints) => fill(reach, describeReach(checkpoints)),
  };
}
