// The list of learners, a page at a time, and how fast each is learning.
import { call } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { compact } from "./format.js";

const PAGE = 100;
const SEARCHED = 10000;
const MOVES = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -PAGE, End: PAGE };

export const linkTo = (name) => `#/${name}`;

// How far a link lies outside the part of the list that is in sight.
function overhang(link, start, end) {
  const box = link.getBoundingClientRect(), frame = byId("learners").getBoundingClientRect();
  return Math.min(box[start] - frame[start], 0) || Math.max(box[end] - frame[end], 0);
}

export function createRoster(refresh) {
  const filter = byId("filter"), list = byId("learners");
  // `starts` has the name before each page that was turned to.
  let learners = new Map(), starts = [], more = false, loadedAt = 0, selected = "", shown = [];
  let settled = true;
  const wanted = () => filter.value.trim().toLowerCase();
  const matching = (all) => all.filter(({ name }) => name.toLowerCase().includes(wanted()));

  // The list is one stop for Tab, and the arrow keys move within it.
  function item({ name, task, algorithm, step, rate }, stop) {
    return h("li", null,
      h("a", { href: linkTo(name), title: name, "data-key": name, tabindex: name === stop ? 0 : -1,
        "aria-current": name === selected && "page" },
      h("span.name", null, name),
      h(rate > 0 ? "span.steps.live" : "span.steps", null, compact(step)),
      h("small", null, `${task} · ${algorithm}`)));
  }

  function turnTo(latest) {
    starts = latest;
    settled = false;
    list.scrollTo(0, 0);
    refresh();
  }

  // Not `disabled`, which would take the focus away at the last page.
  const turner = (text, possible, turned) => h("button.link",
    { "aria-disabled": String(!possible), onclick: () => possible && settled && turnTo(turned()) },
    text);

  function show(name) {
    const moved = name !== selected, found = matching([...learners.values()]);
    selected = name;
    shown = found.slice(0, PAGE);
    const names = shown.map((one) => one.name), further = more || found.length > PAGE;
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.key;
    const stop = [focused, selected, names[0]].find((one) => names.includes(one));
    byId("roster").hidden = learners.size === 0 && starts.length === 0;
    fill(list, shown.map((one) => item(one, stop)), found.length === 0 &&
      h("li.empty", null, settled ? "No name contains that." : "Searching…"));
    byId("pages").hidden = !further && starts.length === 0;
    fill(byId("pages"), turner("Previous", starts.length > 0, () => starts.slice(0, -1)),
      h("span.quiet", null, `Page ${starts.length + 1}`),
      turner("Next", further, () => [...starts, shown.at(-1).name]));
    const link = moved && list.querySelector("[aria-current]");
    if (link) {
      // Not scrollIntoView, which would also move where the Tab key starts.
      list.scrollBy(overhang(link, "left", "right"), overhang(link, "top", "bottom"));
    }
  }

  // A search reads on until it has a page of matches.
  async function load(signal) {
    const asked = starts;
    let all = [], after = starts.at(-1);
    do {
      const query = `limit=${wanted() ? SEARCHED : PAGE}${after ? `&after=${after}` : ""}`;
      const page = await call("GET", `v1/learners?${query}`, undefined, signal);
      all = all.concat(page.learners);
      after = page.next;
    } while (after !== null && matching(all).length < PAGE);
    const seconds = (performance.now() - loadedAt) / 1000;
    loadedAt = performance.now();
    learners = new Map(all.map((now) => {
      const then = learners.get(now.name) || { step: NaN, rate: NaN };
      // A refresh straight after another says nothing of the pace, which is NaN until known.
      const rate = seconds < 1 ? then.rate : Math.max(now.step - then.step, 0) / seconds;
      return [now.name, { ...now, rate }];
    }));
    more = after !== null;
    settled = asked === starts;
  }

  filter.oninput = () => {
    if (more || starts.length > 0 || !settled) {
      turnTo([]);
    }
    show(selected);
  };
  list.onkeydown = (event) => {
    const links = [...list.querySelectorAll("a")], at = links.indexOf(event.target);
    if (Object.hasOwn(MOVES, event.key) && at >= 0 && !event.altKey) {
      event.preventDefault();
      links[Math.min(Math.max(at + MOVES[event.key], 0), links.length - 1)].focus();
      show(selected);
    }
  };
  return { load, show, find: (name) => learners.get(name), first: () => [...learners.keys()][0] };
}
