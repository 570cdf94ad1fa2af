// The steps that the charts show. A range is WHOLE, RECENT, or the { from, to } of a zoom.

export const WHOLE = "whole", RECENT = "recent";

const COLUMNS = 160;
const RECENT_SAMPLES = 100;

// A sample stands for all the steps since the one before, so a zoom widens to whole samples.
// `sampled` lists their steps in order. A restore may have taken the zoom's steps away.
function boundsOf(range, now, every, sampled) {
  if (range === RECENT) {
    return [Math.max(now - RECENT_SAMPLES * every, 0), now];
  }
  if (range === WHOLE || range.from >= now) {
    return [0, now];
  }
  return [sampled.findLast((step) => step <= range.from) ?? 0,
    Math.min(sampled.find((step) => step >= range.to) ?? now, now)];
}

// The steps on show, the learner's present one, and the width of an interval.
export function spanOf({ step: now, params: { trace_every: every } }, range, sampled) {
  const [from, to] = boundsOf(range, now, every, sampled);
  const doublings = Math.ceil(Math.log2((to - from) / every / COLUMNS));
  return { from, to, now, width: every * 2 ** Math.max(doublings, 0) };
}

// Makes a range `scale` times as long, about the step `about`, and moves it by `shift` lengths.
export function moved({ from, to }, now, { scale = 1, shift = 0, about = (from + to) / 2 }) {
  const length = Math.max(Math.round((to - from) * scale), 1);
  if (length >= now) {
    return WHOLE;
  }
  const share = Math.min(Math.max((about - from) / (to - from), 0), 1);
  const wanted = Math.round(from + share * (to - from - length) + shift * length);
  const start = Math.min(Math.max(wanted, 0), now - length);
  return { from: start, to: start + length };
}
