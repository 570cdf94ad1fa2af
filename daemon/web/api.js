// Calls to the daemon. URLs are relative, so the page works under a proxy's prefix.

const TOKEN_KEY = "coppice.token";
// Forgetting relearns a history, and a download may be large.
const PATIENCE_MS = 30000, LONG_PATIENCE_MS = 3600000;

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

// The daemon names it in a header of its lists.
let role = "full";

export const tokenRole = () => role;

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

// Gives the response, and what `take` makes of its body.
async function exchange(path, options, signals, take) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  try {
    const response = await fetch(path,
      { ...options, headers, cache: "no-store", signal: AbortSignal.any(signals.filter(Boolean)) });
    role = response.headers.get("Coppice-Role") || role;
    return [response, await take(response)];
  } catch (error) {
    throw new Problem(0, "The daemon does not answer.");
  }
}

function replyOf(response, text) {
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

// `body` is JSON text. Gives the parsed reply, or throws a Problem.
export async function call(method, path, body, signal) {
  const patience = AbortSignal.timeout(method === "GET" ? PATIENCE_MS : LONG_PATIENCE_MS);
  return replyOf(...await exchange(path, { method, body }, [patience, signal],
    (response) => response.text()));
}

// Saves a route's reply as a file, and gives its size. A plain link could not carry the token.
export async function download(path, name) {
  const [response, blob] =
    await exchange(path, {}, [AbortSignal.timeout(LONG_PATIENCE_MS)], (whole) => whole.blob());
  if (!response.ok) {
    replyOf(response, await blob.text());
  }
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
  return blob.size;
}

// Leaving a learner gives up its reads and closes its dialogs. A change that was sent goes on.
export function learnerApi(name) {
  const base = `v1/learners/${encodeURIComponent(name)}`, visit = new AbortController();
  let dialogs = new AbortController();
  return {
    name,
    get: (route) => call("GET", base + route, undefined, visit.signal),
    send: (method, route, body) => call(method, base + route, body),
    download: (route, file) => download(base + route, file),
    leave: () => visit.abort(),
    dialogSignal: () => AbortSignal.any([visit.signal, dialogs.signal]),
    closeDialogs() {
      dialogs.abort();
      dialogs = new AbortController();
    },
  };
}
