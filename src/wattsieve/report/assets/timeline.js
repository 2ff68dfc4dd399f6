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
const { start, period } = data.timeline, rows = channels[0].levels.length, end = start + rows * period;
const timeline = document.getElementById("timeline-chart");
// `overlay` is what marking adds to the chart's layout.
const view = { from: start, to: end, overlay: {}, bins: null };

// Mean watts and the share that is missing, in each group of `size` rows.
function means({ levels, scale }, first, count, size) {
  const watts = new Array(count), missing = new Array(count);
  for (let bin = 0; bin < count; bin++) {
    const low = first + bin * size, high = Math.min(low + size, rows);
    let sum = 0, known = 0;
    for (let row = low; row < high; row++) {
      if (levels[row] !== GAP) { sum += levels[row]; known++; }
    }
    watts[bin] = known ? (scale * sum) / known : 0;
    missing[bin] = 1 - known / (high - low);
  }
  return { watts, missing };
}

// Only what is in view is drawn, a point to every pixel or two, so a year is as quick as a day.
function binsInView() {
  const least = (view.to - view.from) / Math.max(timeline.clientWidth / 1.5, 200);
  const round = [60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, DAY].find((step) => step >= least);
  const size = least <= period ? 1 : Math.ceil((round ?? Math.ceil(least / DAY) * DAY) / period);
  const first = Math.floor((view.from - start) / period / size) * size;
  const count = Math.ceil((Math.min(Math.ceil((view.to - start) / period), rows) - first) / size);
  const [used, ...parts] = channels.map((channel) => means(channel, first, count, size));
  const rest = used.watts.map((total, bin) => Math.max(parts.reduce((left, part) => left - part.watts[bin], total), 0));
  return {
    times: Array.from({ length: count + 1 }, (_, bin) => start + (first + bin * size) * period),
    watts: [...parts.map((part) => part.watts), rest],
    missing: used.missing,
    seconds: size * period,
  };
}

function describeView() {
  const { seconds } = view.bins;
  const step = seconds < 120 ? `${seconds} s` : seconds < 2 * HOUR ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / HOUR)} h`;
  document.getElementById("view").textContent = `${fullText(view.from)} to ${fullText(view.to)}, as means over ${step}`;
  showInLegend(timeline);
}

async function drawTimeline() {
  const { times, watts, missing } = (view.bins = binsInView());
  const steps = { x: times, mode: "lines", line: { shape: "hv", width: 0 }, hoverinfo: "none" };
  const closed = (values) => [...values, values.at(-1)];
  const traces = layers.map(({ colour }, layer) => ({ ...steps, y: closed(watts[layer]), stackgroup: "home", fillcolor: colour }));
  traces.push({ ...steps, y: closed(missing), yaxis: "y2", fill: "tozeroy", fillpattern: HATCH });
  const ticks = clockTicks(view.from, view.to, Math.min(timeline.clientWidth, PRINT_WIDTH) / 75);
  const xaxis = { range: [view.from, view.to], fixedrange: false, ticks: "outside", tickcolor: "#b9c1c9", ...ticks };
  const options = { xaxis, yaxis: { tickformat: "~s", ticksuffix: "W" }, dragmode: "zoom", hovermode: "x" };
  describeView();
  await Plotly.react(timeline, traces, layout({ ...options, ...view.overlay }), CONFIG);
}

function show(middle, width) {
  width = Math.min(Math.max(width, 10 * period, 300), end - start);
  view.from = Math.round(Math.min(Math.max(middle - width / 2, start), end - width));
  view.to = Math.min(view.from + Math.round(width), end);
  return drawTimeline();
}

await drawTimeline();
timeline.on("plotly_relayout", (change) => {
  const from = change["xaxis.range[0]"], to = change["xaxis.range[1]"];
  if (from !== undefined && to !== undefined) show((from + to) / 2, to - from);
});
timeline.on("plotly_hover", ({ xvals }) => {
  const { times, watts, missing } = view.bins;
  const bin = Math.min(Math.max(times.findLastIndex((time) => time <= xvals[0]), 0), missing.length - 1);
  document.getElementById("view").textContent = fullText(times[bin]) + (missing[bin] === 1 ? ": no readings" : "");
  showInLegend(timeline, missing[bin] === 1 ? null : watts.map((layer) => powerText(layer[bin])));
});
timeline.on("plotly_unhover", describeView);

for (const button of document.querySelectorAll("[data-width], [data-move], [data-zoom], [data-run]")) {
  button.addEventListener("click", () => {
    const { width, move = 0, zoom = 1, run } = button.dataset, now = view.to - view.from;
    if (run) {
      const [from, to] = run.split(" ").map(Number);
      show((from + to) / 2, Math.max(3 * (to - from), HOUR));
      timeline.parentElement.scrollIntoView();
    } else {
      show((view.from + view.to) / 2 + 0.8 * move * now, width ? Number(width) || Infinity : now * zoom);
    }
  });
}
await drawBars();
await drawCalendar();
