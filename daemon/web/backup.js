// Downloads a copy of the whole database.
import { download } from "./api.js";
import { byId, failure, fill, submitting } from "./dom.js";
import { bytes } from "./format.js";
import { needs } from "./role.js";

export function createBackup() {
  const button = byId("backup"), outcome = byId("backup-outcome");
  button.onclick = submitting(async () => {
    const file = `coppice-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.db`;
    fill(outcome, "Copying the database.");
    fill(outcome, await download("v1/backup", file)
      .then((size) => `Downloaded ${file}, ${bytes(size)}.`, failure));
  });

  function show() {
    const { disabled = false, title = "Download a copy of the database" } = needs("full");
    Object.assign(button, { hidden: false, disabled, title });
    if (disabled) {
      fill(outcome, "A backup needs the full token.");
    } else if (outcome.hasAttribute("data-refused")) {
      fill(outcome);
    }
    outcome.toggleAttribute("data-refused", disabled);
  }
  return { show };
}
