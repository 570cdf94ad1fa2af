// A learner's scores and feature utilities over time, fetched sparingly. A learner may keep a
// million samples of thousands of features, so the steps are cut into the span's few intervals,
// one trace is fetched for each, and nothing is fetched twice.

const MOST_POINTS = 4000;
const PARALLEL = 4;
const MEANS = ["accuracy", "log_loss", "mae", "rmse", "mean_return", "mean_reward"];

function mergeScores(parts) {
  const scored = parts.filter((part) => part.count > 0);
  const merged = { count: scored.reduce((sum, part) => sum + part.count, 0) };
  for (const key of MEANS) {
    const power = key === "rmse" ? 2 : 1;
    const known = scored.length > 0 && scored.every((part) => Number.isFinite(part[key]));
    const mean = scored.reduce((sum, part) => sum + part[key] ** power * part.count, 0);
    merged[key] = known ? (mean / merged.count) ** (1 / power) : null;
  }
  return merged;
}

// A policy's value is a mean by weight, and not by count.
function mergeEstimates(parts) {
  const weight = parts.reduce((sum, part) => sum + part.weight, 0);
  const total = parts.reduce((sum, part) => sum + part.value * part.weight, 0);
  return { value: weight > 0 ? total / weight : null, weight };
}

// One point for the examples of several in a row.
function merge(points) {
  const last = points[points.length - 1];
  const each = (group, join) => Object.fromEntries(Object.keys(last[group] || {})
    .map((name) => [name, join(points.map((point) => point[group][name]))]));
  return { ...mergeScores(points), step: last.step, time: last.time,
    baselines: each("baselines", mergeScores), policies: each("policies", mergeEstimates) };
}

function groupBy(items, keyOf) {
  const groups = new Map();
  items.forEach((item) => {
    const key = keyOf(item);
    groups.set(key, groups.get(key) || []).get(key).push(item);
  });
  return groups;
}

function thin(points) {
  let kept = points;
  while (kept.length > MOST_POINTS) {
    const old = kept.length - MOST_POINTS / 4, stride = kept[old].step / (MOST_POINTS / 4);
    const groups = groupBy(kept.slice(0, old), (point) => Math.ceil(point.step / stride));
    kept = [...[...groups.values()].map(merge), ...kept.slice(old)];
  }
  return kept;
}

const intervals = (items, { from, to, now, width }) =>
  groupBy(items.filter(({ step }) => step > from && (step <= to || to === now)),
    ({ step }) => Math.ceil(step / width));

export function createTimeline(api) {
  let points = [], unsampled = [], traces = [], barren = new Set();
  // Old points that are held may have been merged, so a zoom into the past has its own.
  let zoomed = { bounds: "", points: [] };
  const pointsOf = ({ to, now }) => (to === now ? points : zoomed.points);

  async function fetchHistory(from, bound = "") {
    let fetched = [];
    for (let next = from; next !== null;) {
      const page = await api.get(`/metrics/history?from=${next}${bound}&limit=${MOST_POINTS}`);
      fetched = thin([...fetched, ...page.points]);
      next = page.next;
    }
    return fetched;
  }

  // The last point held is fetched again. If it has changed, the learner was restored, replaced
  // or thinned, and only the traces that its new history vouches for are kept.
  async function loadScores() {
    const last = points[points.length - 1];
    let fresh = await fetchHistory(last ? last.step : 0);
    if (last && fresh.length && fresh[0].step === last.step && fresh[0].time === last.time) {
      fresh = [...points, ...fresh.slice(1)];
    } else {
      fresh = last ? await fetchHistory(0) : fresh;
      const times = new Map(fresh.map((point) => [point.step, point.time]));
      traces = traces.filter((trace) => times.get(trace.step) === trace.time);
      barren = new Set();
      zoomed = { bounds: "", points: [] };
    }
    points = thin(fresh.filter((point) => point.time !== null));
    unsampled = fresh.filter((point) => point.time === null);
  }

  async function loadTraces(span) {
    const bounds = `${span.from} ${span.to}`;
    if (span.to < span.now && zoomed.bounds !== bounds) {
      zoomed = { bounds, points: await fetchHistory(span.from + 1, `&to=${span.to}`) };
    }
    const held = intervals(traces, span);
    const queue = [...intervals(pointsOf(span), span).keys()].filter((index) => !held.has(index));
    const found = [...held.values()].map((group) => group[0]);
    async function work() {
      while (queue.length) {
        const to = queue.pop() * span.width, from = Math.max(to - span.width, span.from) + 1;
        const route = `/traces?from=${from}&to=${to}&limit=1`;
        const samples = barren.has(route) ? [] : (await api.get(route)).samples;
        found.push(...samples);
        if (samples.length === 0) {
          barren.add(route);
        }
      }
    }
    await Promise.all(Array.from({ length: PARALLEL }, work));
    traces = found.sort((a, b) => a.step - b.step);
  }

  function scores(span) {
    const groups = [...intervals([...pointsOf(span), ...unsampled], span).values()];
    // An interval that has barely begun would make the curve's end jump about.
    const [before, last] = groups.slice(-2);
    if (last && merge(last).count < merge(before).count / 2) {
      before.push(...groups.pop());
    }
    return groups.map(merge).filter((point) => point.count > 0);
  }

  return {
    loadScores,
    loadTraces,
    scores,
    traces: ({ from, to, now }) =>
      traces.filter(({ step }) => step > from && step <= to && step < now),
    sampled: () => points.map(({ step }) => step),
    stepAt: (time) => points.findLast((point) => point.time <= time)?.step ?? 0,
  };
}
