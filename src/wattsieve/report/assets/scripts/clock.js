// Times are Unix seconds throughout, and are shown on the home's clock whatever the browser's zone.
// A wall time is what that clock shows, counted in seconds as if it were UTC.
import { data } from "data";

export const HOUR = 3600, DAY = 86400;
const { offsets } = data.timeline;

const offsetAt = (time) => (offsets.findLast(([from]) => from <= time) ?? offsets[0])[1];
export const wallOf = (time) => time + offsetAt(time);

// Two times where the clocks went back, and none where they went forward.
export function timesShowing(wall) {
  const near = new Set([wall - offsetAt(wall - DAY), wall - offsetAt(wall + DAY)]);
  return [...near].filter((time) => wallOf(time) === wall);
}

// When the clock first reached `wall`.
export const timeOf = (wall) => timesShowing(wall)[0] ?? wall - offsetAt(wall - DAY);

// The times between `from` and `to` at which the clock shows a multiple of `step` seconds.
export function roundTimes(from, to, step) {
  const walls = [];
  for (let wall = Math.ceil((wallOf(from) - HOUR) / step) * step; wall <= wallOf(to) + HOUR; wall += step) walls.push(wall);
  const times = walls.flatMap(step <= HOUR ? timesShowing : timeOf);
  return times.filter((time) => time >= from && time <= to).sort((a, b) => a - b);
}

// Spelt as the rest of the page is, which en-GB's "Sept" and commas are not.
function formatter(fields, toMilliseconds = (time) => 1000 * wallOf(time)) {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", ...fields });
  return (time) => {
    const parts = Object.fromEntries(format.formatToParts(toMilliseconds(time)).map(({ type, value }) => [type, value]));
    return Object.keys(fields).map((field) => parts[field]).join(" ");
  };
}
const FIELDS = {
  day: { day: "numeric", month: "short" },
  dated: { day: "numeric", month: "short", year: "numeric" },
  month: { month: "short", year: "numeric" },
  full: { weekday: "short", day: "numeric", month: "short", year: "numeric" },
};
export const dayText = formatter(FIELDS.day), monthText = formatter(FIELDS.month);
const dateText = formatter(FIELDS.full);
// The same for ISO dates, which are on the home's calendar already.
export const DATE = Object.fromEntries(Object.entries(FIELDS).map(([name, fields]) => [name, formatter(fields, Date.parse)]));

export function isoText(time) {
  const offset = offsetAt(time);
  const size = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
  return new Date(1000 * wallOf(time)).toISOString().slice(0, 19) + (offset < 0 ? "-" : "+") + size;
}

export const clockText = (time, hasSeconds = false) => isoText(time).slice(11, hasSeconds ? 19 : 16);

// Both ends of a span, no more finely than it needs.
export function spanText(from, to) {
  const [first, last] = [dateText(from), dateText(to - 1)], isMidnight = (time) => wallOf(time) % DAY === 0;
  if (isMidnight(from) && isMidnight(to)) return first === last ? first : `${first} to ${last}`;
  const hasSeconds = to - from < 300 && (from % 60 !== 0 || to % 60 !== 0);
  const [start, end] = [from, to].map((time) => clockText(time, hasSeconds));
  if (first !== last) return `${first}, ${start} to ${dateText(to)}, ${end}`;
  return `${first}, ${start} to ${isMidnight(to) ? "24:00" : end}${offsetAt(from) === offsetAt(to) ? "" : ", as the clocks changed"}`;
}
