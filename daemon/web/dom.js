// Builds and updates the page. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

const nodesOf = (children) => children.flat(Infinity)
  .filter((child) => child !== null && child !== undefined && child !== false)
  .map((child) => (child instanceof Node ? child : document.createTextNode(child)));

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes || {})) {
    if (name.startsWith("on")) {
      node[name] = value;
    } else if (name === "style") {
      // The content security policy refuses the attribute, and allows this.
      Object.assign(node.style, value);
    } else if (value !== false) {
      node.setAttribute(name, value === true ? "" : value);
    }
  }
  for (const child of nodesOf(children)) {
    node.append(child);
  }
  return node;
}

// h("p.quiet", { title: "Hint" }, "Text", child)
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = build(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) {
      old.data = fresh.data;
    }
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open") {
      // Whether details are open is the user's to say.
      continue;
    } else if (value === null) {
      old.removeAttribute(name);
    } else if (name === "style") {
      old.style.cssText = fresh.style.cssText;
    } else if (value !== old.getAttribute(name)) {
      old.setAttribute(name, value);
    }
  }
  old.onclick = fresh.onclick;
  reconcile(old, [...fresh.childNodes]);
}

function reconcile(parent, nodes) {
  nodes.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (old.nodeName === fresh.nodeName) {
      patch(old, fresh);
    } else {
      old.replaceWith(fresh);
    }
  });
  while (parent.childNodes.length > nodes.length) {
    parent.lastChild.remove();
  }
}

// Makes `parent` show `children` by changing only what differs, so that a refresh disturbs no
// click, scroll or selection. Focus follows a control's data-key when rows change places,
// and stays in the card when its row goes.
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const key = parent.contains(focused) && focused.dataset.key;
  const home = key && focused.closest("[tabindex='-1']:not(a)");
  reconcile(parent, nodesOf(children));
  if (key && (focused.dataset.key !== key || !focused.isConnected)) {
    const moved = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (moved) {
      moved.focus({ preventScroll: true });
    } else if (home) {
      home.focus({ preventScroll: true });
    } else {
      focused.blur();
    }
  }
}

export function card(name, title, tools, ...body) {
  return h("section.card", { id: name, tabindex: -1, "aria-labelledby": `${name}-title` },
    h("div.heading", null, h("h2", { id: `${name}-title` }, title), h("div.row", null, tools)),
    body);
}

export const tile = (name, figure, note) =>
  h("div.card.tile", null, h("dt", null, name), h("dd.big", null, figure), h("dd", null, note));

export const empty = (text) => h("p.empty", null, text);

export const failure = (error) => h("p.error", { role: "alert" }, error.message);

export function table(headings, rows) {
  return h("div.scroll", null, h("table", null,
    h("thead", null, h("tr", null, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", null, rows.map((row) => h("tr", null, row.map((cell) => h("td", null, cell)))))));
}

// `share` runs from 0 to 1; with `signed`, from -1 to 1 about the middle.
export function bar(share, signed) {
  const width = 100 * Math.min(Math.abs(share) || 0, 1) / (signed ? 2 : 1);
  const left = signed ? 50 - (share < 0 ? width : 0) : 0;
  return h("span.bar", { "aria-hidden": "true" },
    h(share < 0 ? "i.against" : "i", { style: { left: `${left}%`, width: `${width}%` } }));
}

export const folded = (summary, ...body) =>
  h("details", null, h("summary", null, summary), body);

// Some [name, number] pairs, by size. Those after the first `limit` are folded away.
export function bars(pairs, format, signed, limit = 8) {
  const sorted = [...pairs].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const scale = signed && sorted.length ? Math.abs(sorted[0][1]) : 1;
  const list = (some) => h("ul.bars", null, some.map(([name, value]) =>
    h("li", null, h("span.name", { title: name }, name), bar(value / scale, signed),
      h("span.figure", null, format(value)))));
  return [list(sorted.slice(0, limit)),
    sorted.length > limit && folded(`and ${sorted.length - limit} smaller`,
      list(sorted.slice(limit)))];
}

// A form's onsubmit, which runs one at a time. Disabling its button would take the focus away.
export function submitting(run) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (!busy) {
      busy = true;
      await run().finally(() => {
        busy = false;
      });
    }
  };
}

// A row of buttons of which one is pressed. `options` are [value, text] pairs.
export function choice(label, options, onChoose) {
  const buttons = options.map(([value, text], index) => h("button", {
    type: "button",
    "aria-pressed": String(index === 0),
    onclick() {
      buttons.forEach((button, at) => button.setAttribute("aria-pressed", String(at === index)));
      onChoose(value);
    },
  }, text));
  return h("div.choice", { role: "group", "aria-label": label }, buttons);
}

// Fills a select. `options` are [value, text] pairs. A value that has gone gives way to the first.
export function offer(select, options, value) {
  fill(select, options.map(([own, text]) => h("option", { value: own }, text)));
  select.selectedIndex = Math.max(options.findIndex(([own]) => own === value), 0);
}

// A list that starts short. `draw` turns the items that are shown into nodes.
export function growingList(first, draw) {
  const node = h("div");
  let limit = first;
  function show(items) {
    const onclick = () => {
      limit = items.length > limit ? limit * 4 : first;
      show(items);
    };
    const words = items.length > limit ? `Show more of the ${items.length}` : "Show fewer";
    fill(node, draw(items.slice(0, limit)),
      items.length > first && h("button.link.more", { onclick }, words));
  }
  return { node, show };
}
