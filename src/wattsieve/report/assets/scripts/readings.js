// The timeline's readings: unpacked, and averaged into bins.
import { DAY, HOUR, roundTimes } from "clock";
import { data } from "data";

const GAP = 0xffff;
const ROUND_STEPS = [10, 30, 60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY];

export const ROW_SECONDS = data.timeline.period;
// Stretches of readings that lie months apart.
export const periods = data.timeline.spans.map(([start, firstRow, rows]) => ({ start, end: start + rows * ROW_SECONDS, firstRow }));
export const periodWith = (from, to) => periods.find(({ start, end }) => from < end && to > start);

// The reverse of `_pack` in timeline.py.
export async function unpack({ bytes, scale }) {
  const text = atob(bytes), packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const levels = new Uint16Array(planes.length / 2);
  for (let row = 0, level = 0; row < levels.length; row++) {
    levels[row] = level = (level + planes[row] + (planes[levels.length + row] << 8)) & 0xffff;
  }
  return { levels, scale };
}

// The time that a bin's value is the mean of. A reading that fills many rows says nothing about a part of itself.
export function meanSpan(from, to) {
  const reading = data.timeline.slow.find(([start, end]) => start <= from && from < end);
  if (!reading) return [from, to];
  const [first, , length] = reading, start = from - ((from - first) % length);
  return to <= start + length ? [start, start + length] : [from, to];
}

// The sum and the number of the readings between each two `edges`, which are rows.
function totals({ levels, scale }, edges) {
  const sums = [], counts = [];
  for (let bin = 0; bin + 1 < edges.length; bin++) {
    let sum = 0, known = 0;
    for (let row = edges[bin], end = edges[bin + 1]; row < end; row++) {
      if (levels[row] !== GAP) { sum += levels[row]; known++; }
    }
    sums.push(scale * sum);
    counts.push(known);
  }
  return { sums, counts };
}

// At most about `most` bins, cut at round times of the clock. `watts` and `kwh` have a row for each layer.
export function binned(channels, { start, firstRow }, from, to, most) {
  const least = (to - from) / most, rowAt = (time) => (time - start) / ROW_SECONDS;
  const step = least <= ROW_SECONDS ? ROW_SECONDS : ROUND_STEPS.find((round) => round >= least) ?? Math.ceil(least / DAY) * DAY;
  const first = Math.floor(rowAt(from)), last = Math.ceil(rowAt(to));
  const cuts = step === ROW_SECONDS
    ? Array.from({ length: last - first }, (_, count) => first + count)
    : roundTimes(from, to, step).map((time) => Math.ceil(rowAt(time)));
  const edges = [...new Set([first, ...cuts, last])], times = edges.map((row) => start + row * ROW_SECONDS);
  const sums = channels.map((channel) => totals(channel, edges.map((row) => firstRow + row)));
  // Every part is spread over the home's readings, or one that is known only while it runs would outgrow the total.
  const [used, ...parts] = sums.map((own) => own.sums.map((sum, bin) => sum / Math.max(own.counts[bin], sums[0].counts[bin], 1)));
  const rest = used.map((total, bin) => Math.max(parts.reduce((left, part) => left - part[bin], total), 0));
  const missing = sums[0].counts.map((count, bin) => 1 - count / (edges[bin + 1] - edges[bin]));
  const knownHours = missing.map((share, bin) => ((1 - share) * (Math.min(times[bin + 1], to) - Math.max(times[bin], from))) / HOUR);
  const energy = (watts) => watts.reduce((sum, power, bin) => sum + (power * knownHours[bin]) / 1000, 0);
  return {
    step, times, used, missing,
    watts: [...parts, rest],
    counts: [...sums.slice(1), sums[0]].map((own) => own.counts),
    kwh: [...parts, rest].map(energy),
    usedKwh: energy(used),
  };
}
