// Times are Unix seconds throughout, and are shown on the home's clock whatever the browser's zone.
const data = JSON.parse(document.getElementById("report-data").textContent);
const HOUR = 3600, DAY = 86400;

const offsetAt = (time) => (data.timeline.offsets.findLast(([from]) => from <= time) ?? data.timeline.offsets[0])[1];
const wallClock = (time) => new Date((time + offsetAt(time)) * 1000);

function formatter(options, toDate = wallClock) {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", hourCycle: "h23", ...options });
  return (time) => format.format(toDate(time));
}
const FIELDS = {
  day: { day: "numeric", month: "short" },
  dated: { day: "numeric", month: "short", year: "numeric" },
  month: { month: "short", year: "numeric" },
  full: { weekday: "short", day: "numeric", month: "short", year: "numeric" },
};
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const [clockText, dayText, monthText, fullText] = [CLOCK, FIELDS.day, FIELDS.month, { ...FIELDS.full, ...CLOCK }].map(
  (fields) => formatter(fields),
);
// The same for ISO dates, which are on the home's calendar already.
const DATE = Object.fromEntries(Object.entries(FIELDS).map(([name, fields]) => [name, formatter(fields, Date.parse)]));

function isoText(time) {
  const offset = offsetAt(time);
  const size = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
  return wallClock(time).toISOString().slice(0, 19) + (offset < 0 ? "-" : "+") + size;
}

// At most about `most` ticks as [share, text], on round times of the home's clock.
function clockTicks(from, to, most) {
  const least = (to - from) / most;
  const steps = [60, 300, 600, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY];
  const step = steps.find((seconds) => seconds >= least);
  const months = [1, 2, 3, 6].find((count) => count * 30 * DAY >= least) ?? 12 * Math.ceil(least / (365 * DAY));
  const stride = Math.min(step ?? DAY, step < DAY ? 900 : DAY, step === 600 ? 600 : DAY);
  const ticks = [];
  for (let nominal = Math.floor(from / stride) * stride - (stride === DAY ? DAY : 0); nominal <= to + stride; nominal += stride) {
    const time = stride === DAY ? nominal - offsetAt(nominal - offsetAt(nominal)) : nominal;
    const wall = wallClock(time), seconds = wall.getTime() / 1000;
    const isRound = step
      ? seconds % step === 0
      : wall.getUTCDate() === 1 && (wall.getUTCFullYear() * 12 + wall.getUTCMonth()) % months === 0;
    if (isRound && time >= from && time <= to) {
      ticks.push([(time - from) / (to - from), (!step ? monthText : seconds % DAY === 0 ? dayText : clockText)(time)]);
    }
  }
  return ticks;
}
