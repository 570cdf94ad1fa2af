// What the token may do, so that a control that would be refused is disabled and says why.
import { tokenRole } from "./api.js";
import { h } from "./dom.js";

const ROLES = ["read", "learn", "full"];
const TOKENS = { learn: "the learn or the full token", full: "the full token" };

const may = (needed) => ROLES.indexOf(tokenRole()) >= ROLES.indexOf(needed);

// The attributes of a control that takes this role.
export const needs = (needed) =>
  (may(needed) ? {} : { disabled: true, title: `This needs ${TOKENS[needed]}` });

export const refusal = (needed, what) =>
  !may(needed) && h("p.quiet.refusal", null, `${what} needs ${TOKENS[needed]}.`);
