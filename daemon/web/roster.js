// The list of learners, and how fast each is learning.
import { call } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { compact } from "./format.js";

const PAGE = 100;
const SEARCHED = 100000;

export const linkTo = (name) => `#/${name}`;

// How far a link lies outside the part of the list that is in sight.
function overhang(link, start, end) {
  const box = link.getBoundingClientRect(), frame = byId("learners").getBoundingClientRect();
  return Math.min(box[start] - frame[start], 0) || Math.max(box[end] - frame[end], 0);
}

export function createRoster(refresh) {
  const filter = byId("filter");
  let learners = new Map(), more = false, limit = PAGE, loadedAt = 0, selected = "";

  function item({ name, task, algorithm, step, rate }) {
    const current = name === selected && "page";
    return h("li", null,
      h("a", { href: linkTo(name), title: name, "data-key": name, "aria-current": current },
        h("span.name", null, name),
        h(rate > 0 ? "span.steps.live" : "span.steps", null, compact(step)),
        h("small", null, `${task} · ${algorithm}`)));
  }

  function showMore() {
    limit += PAGE;
    refresh();
  }

  function show(name) {
    const moved = name !== selected;
    selected = name;
    const wanted = filter.value.trim().toLowerCase();
    const found = [...learners.values()].filter((one) => one.name.toLowerCase().includes(wanted));
    byId("roster").hidden = learners.size === 0;
    fill(byId("learners"), found.slice(0, limit).map(item),
      found.length === 0 && h("li.empty", null, "No name contains that."),
      (more || found.length > limit) &&
        h("li", null, h("button.link.more", { onclick: showMore }, "Show more")));
    const link = moved && byId("learners").querySelector("[aria-current]");
    if (link) {
      // Not scrollIntoView, which would also move where the Tab key starts.
      byId("learners").scrollBy(overhang(link, "left", "right"), overhang(link, "top", "bottom"));
    }
  }

  async function load() {
    const page = await call("GET", `v1/learners?limit=${filter.value ? SEARCHED : limit}`);
    const seconds = (performance.now() - loadedAt) / 1000;
    loadedAt = performance.now();
    learners = new Map(page.learners.map((now) => {
      const then = learners.get(now.name) || { step: NaN, rate: NaN };
      // A refresh straight after another says nothing of the pace, which is NaN until known.
      const rate = seconds < 1 ? then.rate : Math.max(now.step - then.step, 0) / seconds;
      return [now.name, { ...now, rate }];
    }));
    more = page.next !== null;
  }

  filter.oninput = () => {
    show(selected);
    if (more) {
      refresh();
    }
  };
  return { load, show, find: (name) => learners.get(name), first: () => [...learners.keys()][0] };
}
