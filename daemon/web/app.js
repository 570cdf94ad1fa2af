// The shell: which learner is shown, when to ask the daemon again, and what to say when it fails.
import { call, hasToken, Problem, setToken, tokenRole } from "./api.js";
import { createBackup } from "./backup.js";
import { byId } from "./dom.js";
import { createLearner } from "./learner.js";
import { createNodes } from "./nodes.js";
import { createRoster, linkTo } from "./roster.js";
import { startTheme } from "./theme.js";

const POLL_MS = 2000;
const LONGEST_WAIT_MS = 30000;
// Waiting this many times as long as a round took keeps the page a small load on a busy daemon.
const REST_FACTOR = 4;

// A takeover is over within two of the default leases, and deserves no alarm before then.
const CALM_MS = 10000;

const roster = createRoster(refresh), nodes = createNodes(), backup = createBackup();
let view = null, timer = 0, failures = 0, lastCost = 0, waitingSince = null;
let busy = false, again = false, paused = false, locked = false;
let underWay = new AbortController(), role = null;

// Anything else in the address, such as "..", could name another route.
const selected = () => (/^#\/([A-Za-z0-9][\w.-]*)$/.exec(location.hash) || ["", ""])[1];

function report(status, notice = "") {
  for (const [id, text] of [["status", status], ["notice", notice]]) {
    // Both are read aloud whenever they are written.
    if (byId(id).textContent !== text) {
      byId(id).textContent = text;
    }
  }
  byId("status").dataset.state = status;
  byId("notice").hidden = !notice;
}

function open(name) {
  if ((view ? view.name : "") !== name) {
    view?.leave();
    view = name ? createLearner(name, refresh) : null;
    byId("learner").replaceChildren(...(view ? [view.node] : []));
    document.title = name ? `${name} · Coppice` : "Coppice";
  }
}

function askForToken() {
  byId("refused").textContent = hasToken() ? "The daemon refused that token." : "";
  setToken("");
  locked = true;
  open("");
  for (const id of ["roster", "cluster", "welcome", "sign-out", "backup"]) {
    byId(id).hidden = true;
  }
  byId("sign-in").hidden = false;
  byId("token").focus();
  report("Locked");
}

async function round(signal) {
  const [health] = await Promise.all([call("GET", "healthz", undefined, signal),
    roster.load(signal), nodes.load(signal)]);
  if (locked) {
    return;
  }
  nodes.show();
  backup.show();
  // Controls are made for a role, and the daemon may be given new tokens while it runs.
  if (role !== tokenRole()) {
    role = tokenRole();
    open("");
  }
  if (!selected() && roster.first()) {
    history.replaceState(null, "", linkTo(roster.first()));
  }
  byId("version").textContent = `v${health.version}`;
  byId("sign-in").hidden = true;
  byId("sign-out").hidden = !hasToken();
  byId("welcome").hidden = selected() !== "";
  roster.show(selected());
  open(selected());
  const reportHealth = () => report(paused ? "Paused" : "Live", health.status === "ok" ? "" :
    nodes.several() ? "This node cannot write to the database." :
      "The database refuses writes, so nothing new is learned. Is its disk full?");
  // A wait may be for this learner's owner, and then it is not over until the learner answers.
  if (waitingSince === null) {
    reportHealth();
  }
  if (view) {
    await view.refresh(roster.find(view.name));
  }
  reportHealth();
}

function reportWait(error) {
  waitingSince = waitingSince === null ? performance.now() : waitingSince;
  report("Waiting", performance.now() - waitingSince < CALM_MS ? "" :
    `${error.message} What is shown may be out of date.`);
}

function reportFailure(error) {
  failures = error.passing ? 1 : failures + 1;
  if (error.status === 401) {
    askForToken();
  } else if (error.passing) {
    reportWait(error);
  } else {
    report("Offline", `${error.message} What is shown may be out of date.`);
  }
  if (!(error instanceof Problem)) {
    console.error(error);
  }
}

// Runs a round now, or straight after the one under way, and plans the next.
async function refresh() {
  clearTimeout(timer);
  again = busy;
  if (busy || locked) {
    return;
  }
  busy = true;
  const began = performance.now();
  underWay = new AbortController();
  try {
    await round(underWay.signal);
    failures = 0;
    waitingSince = null;
  } catch (error) {
    if (!underWay.signal.aborted) {
      reportFailure(error);
    }
  }
  busy = false;
  // A call that was held for a takeover says nothing of how busy the daemon is.
  const cost = waitingSince === null ? performance.now() - began : 0;
  // A learner's first round is always slow, so it takes two in a row to count.
  const wait = Math.max(POLL_MS * 1.5 ** failures, REST_FACTOR * Math.min(cost, lastCost));
  lastCost = cost;
  timer = again ? setTimeout(refresh) : setTimeout(poll, Math.min(wait, LONGEST_WAIT_MS));
}

function poll() {
  if (!paused && !document.hidden) {
    refresh();
  }
}

// Nothing that was asked about the learner before is waited for.
function navigate() {
  if (!locked) {
    underWay.abort();
    open(selected());
    roster.show(selected());
    byId("welcome").hidden = true;
    byId("main").focus({ preventScroll: true });
    scrollTo(0, 0);
    refresh();
  }
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim());
  byId("token").value = "";
  locked = false;
  byId("main").focus();
  refresh();
};
byId("sign-out").onclick = () => {
  setToken("");
  location.reload();
};
byId("pause").onclick = () => {
  paused = !paused;
  byId("pause").textContent = paused ? "Resume" : "Pause";
  if (paused && !locked && !failures) {
    report("Paused", byId("notice").textContent);
  }
  poll();
};
byId("skip").onclick = () => byId("main").focus();
for (const node of document.querySelectorAll(".here")) {
  node.textContent = new URL(".", location.href).href.slice(0, -1);
}
startTheme(byId("theme"), () => view && view.redraw());
addEventListener("resize", () => view && view.redraw());
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", poll);
refresh();
