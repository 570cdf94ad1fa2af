// Calls to the daemon. URLs are relative, so the page works under a proxy's prefix.

const TOKEN_KEY = "coppice.token";
const PATIENCE_MS = 30000;

// Runs `use`, which touches the browser's storage. A browser may forbid that.
export function stored(use) {
  try {
    return use();
  } catch (error) {
    return null;
  }
}

let token = stored(() => sessionStorage.getItem(TOKEN_KEY)) || "";

export const hasToken = () => token !== "";

export function setToken(text) {
  token = text;
  stored(() => sessionStorage.setItem(TOKEN_KEY, text));
}

// What a cluster answers while it mends itself.
const PASSING = ["cut_off", "not_owner", "owner_unreachable", "shutting_down", "starting"];

// `status` is 0 when no answer came.
export class Problem extends Error {
  constructor(status, detail, code) {
    super(detail);
    this.status = status;
    this.passing = PASSING.includes(code);
  }
}

// `body` is JSON text. Gives the parsed reply, or throws a Problem.
export async function call(method, path, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let response, text;
  try {
    response = await fetch(path,
      { method, headers, body, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch (error) {
    throw new Problem(0, "The daemon does not answer.");
  }
  let reply;
  try {
    reply = response.status === 204 ? {} : JSON.parse(text);
  } catch (error) {
    throw new Problem(response.status, `The answer (HTTP ${response.status}) is not the daemon's.`);
  }
  if (!response.ok) {
    throw new Problem(response.status, `The daemon says: ${reply.detail || response.status}.`,
      reply.code);
  }
  return reply;
}

export function learnerApi(name) {
  const base = `v1/learners/${encodeURIComponent(name)}`;
  return {
    get: (route) => call("GET", base + route),
    send: (method, route, body) => call(method, base + route, body),
  };
}
