// Everything is placed by its share of the plot's width and height, so a chart fits any screen or paper as it is.
const layers = [...data.parts, data.rest];
const element = (id) => document.getElementById(id);
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const percent = (share) => `${(100 * share).toFixed(3)}%`;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const powerText = (watts) => (watts >= 999.5 ? `${+(watts / 1000).toFixed(2)} kW` : `${Math.round(watts)} W`);
const energyText = (kwh) => (kwh >= 1000 ? `${kwh / 1000} MWh` : `${+kwh.toPrecision(3)} kWh`);
const plotOf = (chart) => chart.querySelector(".plot");
// Paper is about this many pixels wide.
const tickCount = (chart) => Math.max(Math.min(plotOf(chart).clientWidth, 680) / 75, 3);

// `across` and `up` hold [share, text] for each tick.
function drawAxes(chart, across, up) {
  const tick = (className, side) => ([share, textContent]) => (
    create("span", { className, textContent, style: `${side}: ${percent(share)}` })
  );
  chart.querySelector(".axes").replaceChildren(...across.map(tick("xtick", "left")), ...up.map(tick("ytick", "bottom")));
}

// Round values from 0 up to `top`.
function valueTicks(top, text) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  const step = [1, 2, 5, 10].find((times) => times * power * 6 > top) * power;
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, count) => [(count * step) / top, text(count * step)]);
}

// `values` is layers × bins, `spans` holds each bin's two edges, and `hatched` its [bottom, top] that is unknown.
function drawStack(chart, spans, values, top, hatched) {
  const heights = spans.map(() => 0);
  const paths = values.map((own, layer) => {
    const steps = spans.map(([left, right], bin) => {
      const [x0, x1, y] = [left, right, 1 - (heights[bin] += own[bin] / top)].map((share) => (1000 * share).toFixed(1));
      return `${left === spans[bin - 1]?.[1] ? "" : `V1000H${x0}`}V${y}H${x1}`;
    });
    return `<path fill="${layers[layer].colour}" d="M0 1000${steps.join("")}V1000Z"/>`;
  });
  chart.querySelector("svg").innerHTML = paths.reverse().join("");
  const corners = hatched.flatMap(([low, high], bin) => {
    const [left, right] = spans[bin];
    return high > low ? [[left, 0], [left, low], [right, low], [right, high], [left, high], [left, 0]] : [];
  });
  const outline = [[0, 0], ...corners].map(([x, y]) => `${percent(x)} ${percent(1 - y)}`);
  chart.querySelector(".gap").style.clipPath = `polygon(${outline})`;
}

const stackTotals = (values) => values[0].map((_, bin) => values.reduce((sum, layer) => sum + layer[bin], 0));

// Where a pointer is, from the plot's top left corner, as shares that stay below 1.
function pointed(chart, { clientX, clientY }) {
  const { left, top, width, height } = plotOf(chart).getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => clamp(share, 0, 1 - 1e-9));
}

// `describe` gives a line of text for a point, and may add a text for each layer of the legend.
function describeUnderPointer(chart, describe, atRest = () => "") {
  const say = (line, texts) => {
    chart.previousElementSibling.textContent = line;
    chart.parentElement.querySelectorAll(".legend b").forEach((cell, layer) => (cell.textContent = texts?.[layer] ?? ""));
  };
  for (const kind of ["pointerdown", "pointermove"]) {
    chart.addEventListener(kind, (event) => say(...describe(...pointed(chart, event))));
  }
  // A touch fires `pointerleave` straight after the tap.
  chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || say(atRest()));
  return () => say(atRest());
}

// `labels` are ISO dates or months, a column each.
function dateTicks(chart, labels, format) {
  const every = Math.ceil(labels.length / tickCount(chart));
  return labels.flatMap((label, column) => (column % every ? [] : [[(column + 0.5) / labels.length, format(label)]]));
}

// Days from periods that lie a year or more apart need their year.
const dayFormat = (dates) => (Date.parse(dates.at(-1)) - Date.parse(dates[0]) < 365e3 * DAY ? DATE.day : DATE.dated);

function drawBars() {
  const { labels, kwh, used, missing, unknown, unit } = data.bars, chart = element("bars-chart");
  const totals = stackTotals(kwh), top = 1.08 * Math.max(...totals) || 1;
  const spans = labels.map((_, bar) => [(bar + 0.1) / labels.length, (bar + 0.9) / labels.length]);
  // A bar that lacks an hour or more gets a hatched top, so that it is not taken for low use.
  drawStack(chart, spans, kwh, top, totals.map((total, bar) => [total / top, total / top + (missing[bar] >= 1) * 0.06]));
  const [tickText, labelText] = unit === "day" ? [dayFormat(labels), DATE.full] : [DATE.month, DATE.month];
  drawAxes(chart, dateTicks(chart, labels, tickText), valueTicks(top, energyText));
  describeUnderPointer(chart, (x) => {
    const bar = Math.floor(x * labels.length), lacks = missing[bar] ? `, with ${missing[bar]} h missing` : "";
    if (used[bar] === null) return [`${labelText(labels[bar])}: no readings`];
    return [
      `${labelText(labels[bar])}: ${used[bar].toFixed(1)} kWh${lacks}`,
      kwh.map((energy, layer) => (unknown[layer]?.[bar] ? "unknown" : `${energy[bar].toFixed(1)} kWh`)),
    ];
  });
}

function drawCalendar() {
  const { dates, watts, top } = data.calendar, chart = element("calendar-chart");
  const canvas = Object.assign(chart.querySelector("canvas"), { width: dates.length, height: watts.length });
  const image = new ImageData(canvas.width, canvas.height), palest = [226, 236, 246], darkest = [8, 70, 122];
  watts.flat().forEach((power, cell) => {
    const colour = palest.map((pale, part) => pale + (darkest[part] - pale) * Math.min(power / top, 1));
    if (power !== null) image.data.set([...colour, 255], 4 * cell);
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const hourText = (hour) => `${hour}:00`.padStart(5, "0");
  const across = dateTicks(chart, dates, dates.length < 300 ? dayFormat(dates) : DATE.month);
  drawAxes(chart, across, [0, 6, 12, 18, 24].map((hour) => [1 - hour / 24, hourText(hour)]));
  describeUnderPointer(chart, (x, y) => {
    const day = Math.floor(x * dates.length), hour = Math.floor(y * 24), power = watts[hour][day];
    return [`${DATE.full(dates[day])}, ${hourText(hour)}: ${power === null ? "no hourly readings" : powerText(power)}`];
  });
}

drawBars();
if (data.calendar) drawCalendar();

// Open every <details> for printing.
const unfold = (isOpen) => document.querySelectorAll("details").forEach((details) => (details.open = isOpen));
addEventListener("beforeprint", () => unfold(true));
addEventListener("afterprint", () => unfold(false));
