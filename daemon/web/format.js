// Figures as people read them. One that is undefined shows as a dash.

const LOCALE = "en";

function formatter(options) {
  const { format } = new Intl.NumberFormat(LOCALE, options);
  return (value) => (Number.isFinite(value) ? format(value || 0).replace("-", "−") : "–");
}

const plain = formatter({ maximumSignificantDigits: 3 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 3 });
const abridged = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const fine = formatter({ maximumSignificantDigits: 6 });

export const whole = formatter({ maximumFractionDigits: 0 });
export const compact = (value) => (value < 1e4 ? whole(value) : abridged(value));
export const percent =
  formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });

export function number(value, format = plain) {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) {
    return scientific(value).toLowerCase();
  }
  return size >= 1000 && format === plain ? whole(value) : format(value);
}

// Six digits, or all the whole ones: rounding those would show zeros that are not there.
export const precise = (value) => number(value, Math.abs(value) >= 1e5 ? whole : fine);

export const amountTick = (value) =>
  (value >= 1e4 && value < 1e12 ? compact(value) : precise(value));

export const signed = (value) => (value > 0 ? "+" : "") + number(value);

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 3);
  return `${number(count / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });

// A target, weight or contribution is a number, an array or an object. Gives [name, number] pairs.
export const partsOf = (value) =>
  (value !== null && typeof value === "object" ? Object.entries(value) : [["", value]]);
