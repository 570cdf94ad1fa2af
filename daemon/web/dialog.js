// Modal dialogs. Each belongs to one learner, which it names, and closes when that one is left.
import { h } from "./dom.js";

// Any of its `buttons` closes it, and the promise gives that button's value.
export function dialog(api, title, body, buttons) {
  const signal = api.dialogSignal();
  if (signal.aborted) {
    return Promise.resolve("");
  }
  const node = h("dialog.card", { "aria-label": `${api.name}: ${title}` },
    h("p.subject", null, "Learner ", h("b.text", null, api.name)), h("h2", null, title), body,
    h("form.row", { method: "dialog" }, buttons));
  const dismiss = () => node.close("");
  signal.addEventListener("abort", dismiss);
  document.body.append(node);
  node.showModal();
  return new Promise((resolve) => node.addEventListener("close", () => {
    signal.removeEventListener("abort", dismiss);
    node.remove();
    resolve(node.returnValue);
  }));
}

export const confirmed = async (api, title, body, verb) => await dialog(api, title, body,
  [h("button", null, "Cancel"), h("button.primary", { value: "yes" }, verb)]) === "yes";
