// Reads what a person types for an input. Learners differ in which spellings they take, and pass
// over the rest, so a value is sent in the one spelling that all of them read, or else marked.

const DECIMAL = /^([-+]?)(\d*)(?:\.(\d*))?(e[-+]?\d+)?$/i;
const GROUPED = /^[-+]?[1-9]\d{0,2}([, ])\d{3}(\1\d{3})*(\.\d*)?$/;
const DATE = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:(?:T|\s+)(.+))?$/i;
const CLOCK = /^(\d\d?):(\d\d)(:[0-5]\d(?:\.\d+)?)?\s*([AP]M)?\s*(Z|UTC|[-+]\d\d:\d\d)?$/i;
const LONGEST_NUMBER = 63;

export const isRead = (input, way) => input.type === way || input.read_as.includes(way);

export function kindOf(input) {
  if (isRead(input, "tags")) {
    return "tags";
  }
  return isRead(input, "text") && !isRead(input, "category") ? "text" : "value";
}

// Gives a JSON number, or null. It stays text throughout, so that no digit is lost.
export function readNumber(typed) {
  // NFKC would make 102 of 10².
  const text = typed.trim().replace(/[−–]/g, "-").replace(/\s/g, " ")
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"));
  const [, sign, whole, fraction, power = ""] =
    DECIMAL.exec(GROUPED.test(text) ? text.replace(/[, ]/g, "") : text) || [];
  if (!whole && !fraction) {
    return null;
  }
  const json = (sign === "-" ? "-" : "") + (whole.replace(/^0+/, "") || "0") +
    (fraction ? `.${fraction}` : "") + power;
  return Number.isFinite(Number(json)) && json.length <= LONGEST_NUMBER ? json : null;
}

const padded = (part) => String(part).padStart(2, "0");

function readClock(text) {
  const [, hour, minute, second = "", half, zone = ""] = CLOCK.exec(text.toUpperCase()) || [];
  if (!hour || minute > 59 || hour > (half ? 12 : 23)) {
    return null;
  }
  const hours = half ? hour % 12 + (half === "PM" ? 12 : 0) : hour;
  return `${padded(hours)}:${minute}${second}${zone.replace("UTC", "Z")}`;
}

// Gives a date, with its time if it has one, in the form of RFC 3339; or null.
export function readTime(typed) {
  const [, year, month, day, rest] = DATE.exec(typed.trim()) || [];
  const date = new Date(Date.UTC(year, month - 1, day)), clock = rest && readClock(rest);
  if (date.getUTCMonth() !== month - 1 || clock === null) {
    return null;
  }
  return `${year}-${padded(month)}-${padded(day)}${clock ? `T${clock}` : ""}`;
}

const read = (json, shown, typed) =>
  (shown === typed ? { json } : { json, note: `Read as ${shown}` });

function unread(input, text) {
  const { type, count, numbers, times, levels, hashed } = input;
  if (type === "time" || times > count / 2) {
    return "May not be read as a time. Write it as 2024-05-17 08:30";
  }
  if (type === "number" || numbers > count / 2) {
    return "Not a number, so it is not used as one";
  }
  const near = Object.keys(levels)
    .find((level) => levels[level] > 0 && level.trim().toLowerCase() === text.toLowerCase());
  if (near !== undefined) {
    return `Never seen. Did you mean “${near}”?`;
  }
  if (isRead(input, "text")) {
    return "Not a known level, so only its known words count";
  }
  return hashed > 0 ? "Not among the named levels, so perhaps never seen"
    : "Never seen, so nothing is known of it";
}

// Gives { json }, with a `note` if it was respelled, or a `problem` if it may go unused.
export function readValue(input, typed) {
  const text = typed.trim(), kind = kindOf(input);
  if (text === "") {
    return typed === "" ? { json: '""' } : { json: '""', note: "Only spaces, so missing" };
  }
  if (kind !== "value") {
    const tags = text.split(",").map((tag) => tag.trim()).filter(Boolean);
    return { json: JSON.stringify(kind === "tags" ? tags : typed) };
  }
  const level = [typed, text].find((one) => Object.hasOwn(input.levels, one) && input.levels[one]);
  if (level !== undefined) {
    return read(JSON.stringify(level), level, typed);
  }
  const truth = /^(true|false)$/i.test(text) ? text.toLowerCase() : null;
  const number = isRead(input, "number") ? truth || readNumber(text)
    : input.type === "time" && readNumber(text);
  if (number) {
    return read(number, number, typed);
  }
  const time = isRead(input, "time") && readTime(text);
  if (time) {
    return read(JSON.stringify(time), time.replace("T", " "), typed.replace("T", " "));
  }
  return { json: JSON.stringify(typed), problem: unread(input, text) };
}

// JSON is sent as it is typed. Gives a sentence for each string in `x` that may go unused.
export function doubtsAbout(inputs, x, prefix = "") {
  const byName = new Map(inputs.map((input) => [input.name, input]));
  const walk = (value, name) => {
    if (value !== null && typeof value === "object") {
      return Object.entries(value)
        .flatMap(([key, inner]) => walk(inner, name ? `${name}.${key}` : key));
    }
    const input = byName.get(prefix + name);
    if (!input || value === null || kindOf(input) !== "value") {
      return [];
    }
    const { json, note, problem } = readValue(input, String(value));
    const doubt = problem || (note && typeof value === "string" && `May not be read. Send ${json}`);
    return doubt ? [`${input.name}: ${doubt}`] : [];
  };
  return walk(x, "");
}
