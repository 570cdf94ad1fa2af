// One learner's page: loads what its panels show, and only when something may have changed.
import { learnerApi } from "./api.js";
import { createCandidates, createPairs } from "./candidates.js";
import { createChallengers } from "./challengers.js";
import { createCheckpoints } from "./checkpoints.js";
import { card, empty, failure, fill, h, table } from "./dom.js";
import { createEvents, eventLoader, lastUpheaval } from "./events.js";
import { createExperts } from "./experts.js";
import { createFeatures, showFeature } from "./features.js";
import { createForget } from "./forget.js";
import { bytes } from "./format.js";
import { createHeatmap } from "./heatmap.js";
import { createInputs } from "./inputs.js";
import { createLayers, layerLoader } from "./layers.js";
import { createLives, replacementLoader } from "./lives.js";
import { createManage } from "./manage.js";
import { createPending, loadPending } from "./pending.js";
import { createPolicies } from "./policies.js";
import { createRange } from "./range.js";
import { createClasses, createScores, tiles } from "./scores.js";
import { RECENT, spanOf } from "./span.js";
import { createTerms, isWordy } from "./terms.js";
import { createThresholds } from "./thresholds.js";
import { createTimeline } from "./timeline.js";
import { createTrial } from "./trial.js";

// Checkpoints, parameters and pending ids change without a step.
const IDLE_REFRESH_MS = 15000;

function createPanels(api, task, onChange) {
  const openFeature = (id) => showFeature(api, id);
  const figures = h("dl.tiles"), settings = h("div");
  const chooses = task === "choice", scores = chooses ? createPolicies() : createScores(task);
  const candidates = chooses && createCandidates(), pairs = chooses && createPairs();
  const experts = createExperts(), events = createEvents();
  const heatmap = createHeatmap(openFeature);
  const layers = createLayers(), lives = createLives(openFeature);
  const features = createFeatures(task, openFeature), trial = createTrial(api, task);
  const terms = createTerms(api), inputs = createInputs(terms.choose);
  const checkpoints = createCheckpoints(api, onChange), forget = createForget(api, onChange);
  const pending = createPending(api, task, onChange);
  const challengers = createChallengers(api, task, onChange);
  const manage = createManage(api, task, onChange);
  const classes = task === "classification" && createClasses();
  const thresholds = classes && createThresholds(api);
  const node = h("div", null, figures, h("div.columns", null,
    h("div.stack", null, challengers.node, scores.node, chooses && candidates.node, events.node,
      thresholds && thresholds.node, experts.node, heatmap.node, terms.node, features.node,
      layers.node, lives.node, pending.node, checkpoints.node, forget.node),
    h("div.stack", null, inputs.node, chooses && pairs.node, trial.node, classes && classes.node,
      manage.node,
      card("settings", "Parameters", null,
        h("details", null, h("summary", null, "Show them"), settings)))));

  function show({ definition, metrics, ...lists }) {
    events.show(lists.events);
    events.node.hidden = lists.events.length === 0;
    features.show(lists.features);
    layers.show(lists.layers);
    inputs.show(lists.inputs);
    terms.show(definition, lists.inputs);
    // Words say more of a learner that reads them than its networks do.
    const above = lists.inputs.some(isWordy) ? (candidates || scores).node : heatmap.node;
    if (above.nextSibling !== terms.node) {
      above.after(terms.node);
    }
    trial.show(definition, lists.inputs, metrics, lastUpheaval(lists.events));
    manage.show(definition);
    pending.show(definition, metrics, lists.pending);
    checkpoints.show(lists.checkpoints);
    forget.show(lists.checkpoints);
    challengers.show(definition, lists.challengers);
    if (chooses) {
      candidates.show(metrics.candidates);
      pairs.show(lists.pairs);
    }
    if (classes) {
      classes.show(metrics);
      thresholds.show(definition);
    }
    fill(settings, table(["Parameter", "Value"],
      Object.entries({ ...definition.params, seed: definition.seed })
        .map(([name, value]) => [name, h("span.text", null, JSON.stringify(value))])));
  }
  return { task, node, figures, scores, thresholds, terms, experts, heatmap, lives, show };
}

// Whether the name has passed to another learner: its events have gone, or its steps have and no
// event says why.
const isSuccessor = (before, { definition, events }) =>
  (before.events.length > 0 && !events.some(({ id }) => id === before.events.at(-1).id)) ||
  (definition.step < before.definition.step &&
    lastUpheaval(events) === lastUpheaval(before.events));

// `wake` asks for a round of polling at once.
export function createLearner(name, wake) {
  const api = learnerApi(name), timeline = createTimeline(api), loadEvents = eventLoader(api);
  const loadLayers = layerLoader(api), loadReplacements = replacementLoader(api);
  const facts = h("div.facts"), problem = h("div.problem");
  const body = h("div", null, empty("Loading…"));
  let panels = null, rescue = null, data = null, loadedAt = -Infinity;

  function reload() {
    loadedAt = -Infinity;
    wake();
  }

  const range = createRange(timeline.stepAt, reload);
  const node = h("article", null,
    h("div.heading.title", null, h("div", null, h("h1", null, name), facts), range.node),
    problem, body);
  range.node.hidden = true;
  node.addEventListener("zoom", ({ detail }) => range.zoom(detail));

  function redraw() {
    if (data) {
      const { span, features, experts } = data;
      const present = { step: span.now, time: null, features, experts };
      const samples = [...timeline.traces(span), ...span.to === span.now ? [present] : []];
      panels.scores.show(span, timeline.scores(span), data, range.get() === RECENT);
      panels.experts.show(span, samples, experts);
      panels.heatmap.show(span, samples);
      panels.lives.show(span, data.replacements, features);
      if (panels.thresholds) {
        panels.thresholds.redraw();
      }
    }
  }

  async function load() {
    loadedAt = performance.now();
    const [{ challengers }, definition, metrics, { features }, { experts }, { inputs, pairs },
      { checkpoints }] = await Promise.all([api.get("/challengers"),
      ...["", "/metrics", "/features", "/experts", "/inputs", "/checkpoints"].map(api.get),
      timeline.loadScores()]);
    const [events, layers, replacements] =
      await Promise.all([loadEvents(), loadLayers(definition), loadReplacements()]);
    const span = spanOf(definition, range.get(), timeline.sampled());
    await timeline.loadTraces(span);
    const pending = await loadPending(api, definition, metrics);
    if (data && isSuccessor(data, { definition, events })) {
      api.closeDialogs();
    }
    data = { definition, metrics, features, experts, inputs, pairs, checkpoints, span, pending,
      challengers, events, layers, replacements };
    if (!panels || panels.task !== definition.task) {
      panels = createPanels(api, definition.task, reload);
      body.replaceChildren(panels.node);
    }
    fill(facts, [definition.task, definition.algorithm, `revision ${definition.revision}`,
      bytes(definition.memory)].map((text) => h("span", null, text)),
    definition.frozen && h("span.bad", null, "frozen"));
    fill(problem);
    range.show(span);
    panels.show(data);
    redraw();
  }

  // A damaged learner cannot be read, but its checkpoints can, and restoring one mends it.
  async function explain(error) {
    if (data) {
      api.closeDialogs();
    }
    data = panels = null;
    fill(facts);
    fill(problem, h("div.card", null, failure(error),
      error.status === 404 && h("a", { href: "#" }, "Back to the learners")));
    const { checkpoints } = await api.get("/checkpoints").catch(() => ({}));
    if (!checkpoints) {
      body.replaceChildren();
      return;
    }
    rescue = rescue || createCheckpoints(api, reload);
    rescue.show(checkpoints);
    if (!body.contains(rescue.node)) {
      body.replaceChildren(rescue.node);
    }
  }

  // `summary` is the learner's entry in the list, if it has one.
  async function refresh(summary) {
    const unchanged = data && summary &&
      ["step", "frozen", "task", "algorithm", "revision"]
        .every((key) => summary[key] === data.definition[key]);
    try {
      if (!unchanged || performance.now() - loadedAt > IDLE_REFRESH_MS) {
        await load();
      }
      panels.terms.refresh();
      fill(panels.figures, tiles(data.definition, data.metrics, summary && summary.rate));
    } catch (error) {
      if (!error.status || error.status === 401 || error.passing ||
          (data && error.status !== 404)) {
        loadedAt = -Infinity;
        throw error;
      }
      await explain(error);
    }
    range.node.hidden = !data;
  }
  return { name, node, refresh, redraw, leave: api.leave };
}
