// intervals.csv, which intervals.py reads too.
import { isoText, timesShowing } from "clock";
import { csvRows, csvText } from "csv";
import { periodWith } from "readings";

const MOST_BYTES = 1e6;
const HEADERS = [["appliance", "device", "name", "label"], ["start", "from", "begin"], ["end", "to", "stop", "until"]];
const TIME = /^(\d{1,4})[-./](\d\d?)[-./](\d{1,4}),?[T ] *(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? *([AP]M)? *(?:(Z|UTC)|([-+])(\d\d):?(\d\d)?)?$/i;

export class FileProblem extends Error {}

export function marksText(marks) {
  const rows = marks.toSorted((a, b) => a.from - b.from).map(({ name, from, to }) => [name.trim(), isoText(from), isoText(to)]);
  return csvText([HEADERS.map(([name]) => name), ...rows]);
}

// The Unix times that a cell can mean. With no offset, it is on the home's clock.
function timesIn(text, isDayFirst) {
  if (/^\d{9,10}$/.test(text)) return [Number(text)];
  const [, a, b, c, hours, minute, second = 0, half, utc, sign, aheadHours, aheadMinutes = 0] = text.match(TIME) ?? [];
  const [year, month, day] = (a?.length === 4 ? [a, b, c] : isDayFirst ? [c, b, a] : [c, a, b]).map(Number);
  const hour = half ? (hours % 12) + 12 * /p/i.test(half) : Number(hours);
  const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day, hour, minute, second)), wall = date / 1000;
  if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day || date.getUTCMinutes() !== Number(minute)) return null;
  if (!sign) return utc ? [wall] : timesShowing(wall);
  const offset = 3600 * Number(aheadHours) + 60 * Number(aheadMinutes);
  return [sign === "+" ? wall - offset : wall + offset];
}

// A mark, or else what is wrong with its row.
function markIn([name, ...cells], isDayFirst) {
  const times = cells.map((text) => timesIn(text, isDayFirst));
  for (const [index, text] of cells.entries()) {
    if (!times[index]) return `"${text.slice(0, 40)}" is not a date and time, such as 2024-03-04 07:02.`;
    if (times[index].length !== 1) return `the clocks changed around ${text}, so add its offset, such as +01:00.`;
  }
  const [from, to] = times.flat();
  if (to < from) return "it ends before it starts.";
  return periodWith(from, to) ? { name, from, to } : "it lies outside these readings.";
}

// Unlike `file.text()`, this heeds the mark that UTF-16 starts with.
const textOf = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result);
  reader.onerror = () => reject(new FileProblem("The file could not be opened."));
  reader.readAsText(file);
});

// All of a file's marks, or a FileProblem.
export async function readMarks(file) {
  if (file.size > MOST_BYTES) throw new FileProblem("The file is over 1 MB, which is too large for a list of marks.");
  const text = await textOf(file), [header = [], ...rows] = csvRows(text);
  const firstWords = header.map((cell) => cell.toLowerCase().match(/[a-z]*/)[0]);
  const columns = HEADERS.map((names) => names.map((name) => firstWords.indexOf(name)).find((column) => column >= 0));
  if (columns.includes(undefined) || !rows.length) throw new FileProblem("It needs the columns appliance, start and end, and a row for each run.");
  if (text.includes("\ufffd")) throw new FileProblem("Some of its letters cannot be read. Save it as CSV UTF-8.");
  // Where 03/04 could be either way round, the order that puts more rows in the readings wins.
  const isProblem = (mark) => typeof mark === "string", problems = (marks) => marks.filter(isProblem).length;
  const [marks, other] = [true, false]
    .map((isDayFirst) => rows.map((row) => markIn(columns.map((column) => row[column] ?? ""), isDayFirst)))
    .sort((a, b) => problems(a) - problems(b));
  const bad = marks.findIndex(isProblem);
  if (bad >= 0) throw new FileProblem(`In data row ${bad + 1}, ${marks[bad]}`);
  if (!problems(other) && marksText(marks) !== marksText(other)) {
    throw new FileProblem("Its dates could have the day or the month first. Write them as 2024-03-04.");
  }
  return marks;
}
