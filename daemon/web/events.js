// A learner's alarms and changes: fetched once each, and listed newest first.
import { card, growingList, h, table } from "./dom.js";
import { moment, whole } from "./format.js";
import { swatch } from "./plot.js";

const MOST_KEPT = 1000;
const ALARMS = { drift: "Drift", input_drift: "Input drift", below_baseline: "Below baseline" };
const UPHEAVALS = ["restored", "promoted", "forgot"];

const isAlarm = ({ kind }) => Object.hasOwn(ALARMS, kind);

const eventTitle = (event) => (isAlarm(event) ? ALARMS[event.kind]
  : event.kind.charAt(0).toUpperCase() + event.kind.slice(1));

// The id of the last event after which the learner no longer answered as it had, or 0.
export const lastUpheaval = (events) =>
  events.findLast(({ kind }) => UPHEAVALS.includes(kind))?.id ?? 0;

// Those within `span`, as a curve's marks, and the keys to their colours.
export const eventMarks = (events, span) =>
  events.filter(({ step }) => step >= span.from && step <= span.to).map((event) =>
    ({ step: event.step, kind: isAlarm(event) ? "alarm" : "change",
      text: eventTitle(event) + ("input" in event ? `: ${event.input}` : "") }));

export const eventKeys = (marks) => [["alarm", "Alarm"], ["change", "Change"]]
  .filter(([kind]) => marks.some((mark) => mark.kind === kind)).map((key) => swatch(...key));

// Gives a function that brings them up to date. The last one held is asked for again: if it has
// gone, the name is now another learner's.
export function eventLoader(api) {
  let held = [];
  return async () => {
    const last = held[held.length - 1];
    const { events } = await api.get(`/events?after=${last ? last.id - 1 : 0}&limit=${MOST_KEPT}`);
    const continued = last && events.length > 0 && events[0].id === last.id;
    held = (continued ? [...held, ...events.slice(1)] : events).slice(-MOST_KEPT);
    return held;
  };
}

export function createEvents() {
  const list = growingList(5, (events) =>
    table(["Event", "Step", "When"], events.map((event) => [
      [h(isAlarm(event) ? "b.bad" : "b", null, eventTitle(event)), " ",
        h("span.text", null, event.detail)],
      whole(event.step), moment(event.time)])));
  return {
    node: card("events", "Events", null, list.node),
    show: (events) => list.show([...events].reverse()),
  };
}
