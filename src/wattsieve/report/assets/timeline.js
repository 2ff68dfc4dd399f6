const GAP = 0xffff;

// The reverse of `_pack` in timeline.py.
async function unpack({ bytes, scale }) {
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

const channels = await Promise.all(data.timeline.channels.map(unpack));
const { period, spans: periods } = data.timeline;
const timeline = element("timeline-chart"), chooser = element("period");

// Periods that lie months apart are shown one at a time.
let start, firstRow, rows, end;
function choosePeriod(index) {
  [start, firstRow, rows] = periods[index];
  end = start + rows * period;
  if (chooser) chooser.selectedIndex = index;
}
choosePeriod(periods.length - 1);
const view = (timeline.view = { from: start, to: end, bins: null });
const timeAt = (share) => view.from + share * (view.to - view.from);
const shareAt = (time) => clamp((time - view.from) / (view.to - view.from), 0, 1);

// The sum and number of the readings, and the share that is missing, in each group of `size` rows.
function totals({ levels, scale }, first, count, size) {
  const sums = new Array(count), counts = new Array(count), missing = new Array(count);
  for (let bin = 0; bin < count; bin++) {
    const low = firstRow + first + bin * size, high = Math.min(low + size, firstRow + rows);
    let sum = 0, known = 0;
    for (let row = low; row < high; row++) {
      if (levels[row] !== GAP) { sum += levels[row]; known++; }
    }
    sums[bin] = scale * sum;
    counts[bin] = known;
    missing[bin] = 1 - known / (high - low);
  }
  return { sums, counts, missing };
}

// Only what is in view is drawn, a point to every pixel or two, so a year is as quick as a day.
function binsInView() {
  const least = (view.to - view.from) / Math.max(timeline.clientWidth / 1.5, 200);
  const round = [60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, DAY].find((step) => step >= least);
  const size = least <= period ? 1 : Math.ceil((round ?? Math.ceil(least / DAY) * DAY) / period);
  const first = Math.floor((view.from - start) / period / size) * size;
  const count = Math.ceil((Math.min(Math.ceil((view.to - start) / period), rows) - first) / size);
  const sums = channels.map((channel) => totals(channel, first, count, size));
  // Every part is spread over the home's readings, or one that is known only while it runs would outgrow the total.
  const [used, ...parts] = sums.map((own) => (
    { ...own, watts: own.sums.map((sum, bin) => sum / Math.max(own.counts[bin], sums[0].counts[bin], 1)) }
  ));
  const rest = used.watts.map((total, bin) => Math.max(parts.reduce((left, part) => left - part.watts[bin], total), 0));
  return {
    times: Array.from({ length: count + 1 }, (_, bin) => start + (first + bin * size) * period),
    watts: [...parts.map((part) => part.watts), rest],
    missing: used.missing,
    counts: parts.map((part) => part.counts),
    seconds: size * period,
  };
}

function viewText() {
  const { seconds } = view.bins;
  const step = seconds < 120 ? `${seconds} s` : seconds < 2 * HOUR ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / HOUR)} h`;
  return `${fullText(view.from)} to ${fullText(view.to)}, as means over ${step}`;
}

function pointText(share) {
  const { times, watts, missing, counts } = view.bins;
  const bin = clamp(times.findLastIndex((time) => time <= timeAt(share)), 0, missing.length - 1);
  if (missing[bin] === 1) return [`${fullText(times[bin])}: no readings`];
  return [fullText(times[bin]), watts.map((power, layer) => (counts[layer]?.[bin] === 0 ? "unknown" : powerText(power[bin])))];
}

const describeView = describeUnderPointer(timeline, pointText, viewText);

function drawTimeline() {
  const { times, watts, missing } = (view.bins = binsInView());
  const top = Math.max(1.05 * Math.max(...stackTotals(watts)), 10);
  const spans = missing.map((_, bin) => [shareAt(times[bin]), shareAt(times[bin + 1])]);
  drawStack(timeline, spans, watts, top, missing.map((share) => [0, share]));
  drawAxes(timeline, clockTicks(view.from, view.to, tickCount(timeline)), valueTicks(top, powerText));
  describeView();
  timeline.dispatchEvent(new Event("drawn"));
}

function show(middle, width) {
  width = Math.min(Math.max(width, 10 * period, 300), end - start);
  view.from = Math.round(clamp(middle - width / 2, start, end - width));
  view.to = Math.min(view.from + Math.round(width), end);
  drawTimeline();
}

const shade = (span, left, right) => Object.assign(span.style, { left: percent(left), width: percent(right - left) });

// A drag zooms, unless a listener takes its `dragged` event.
const LEAST_DRAG_PIXELS = 5;
const selection = create("span", { className: "shade", hidden: true });
let press = null;
const draggedShares = (event) => [press, event].map((point) => pointed(timeline, point)[0]).sort((a, b) => a - b);
plotOf(timeline).append(selection);
timeline.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  press = event;
  timeline.setPointerCapture(event.pointerId);
});
timeline.addEventListener("pointermove", (event) => {
  selection.hidden = !press || Math.abs(event.clientX - press.clientX) < LEAST_DRAG_PIXELS;
  if (press) shade(selection, ...draggedShares(event));
});
timeline.addEventListener("pointerup", (event) => {
  if (selection.hidden) return;
  const [from, to] = draggedShares(event).map(timeAt);
  const isFree = timeline.dispatchEvent(new CustomEvent("dragged", { detail: [from, to], cancelable: true }));
  if (isFree) show((from + to) / 2, to - from);
});
timeline.addEventListener("lostpointercapture", () => ([press, selection.hidden] = [null, true]));
addEventListener("resize", drawTimeline);
chooser?.addEventListener("change", () => {
  choosePeriod(chooser.selectedIndex);
  show(start, Infinity);
});
drawTimeline();

for (const button of document.querySelectorAll("[data-width], [data-move], [data-zoom], [data-run]")) {
  button.addEventListener("click", () => {
    const { width, move = 0, zoom = 1, run } = button.dataset, now = view.to - view.from;
    if (run) {
      const [from, to] = run.split(" ").map(Number);
      choosePeriod(periods.findLastIndex(([time]) => time <= from));
      show((from + to) / 2, Math.max(3 * (to - from), HOUR));
      timeline.parentElement.scrollIntoView();
    } else {
      show((view.from + view.to) / 2 + 0.8 * move * now, width ? Number(width) || Infinity : now * zoom);
    }
  });
}
