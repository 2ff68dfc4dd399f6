// Plotly reads its labels as markup, so appliances' names stay in the page's own legends and never reach it.
const layers = [...data.parts, data.rest];
const CONFIG = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false, showAxisDragHandles: false };
const HATCH = { shape: "/", fgcolor: "#8b949c", bgcolor: "white", size: 6, solidity: 0.12 };
const PRINT_WIDTH = 680;

const powerText = (watts) => (watts >= 999.5 ? `${(watts / 1000).toFixed(1)} kW` : `${Math.round(watts)} W`);

function layout({ xaxis, yaxis, ...rest }) {
  return {
    margin: { l: 8, r: 8, t: 8, b: 28 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#55626e" },
    showlegend: false,
    dragmode: false,
    xaxis: { showgrid: false, zeroline: false, fixedrange: true, automargin: true, tickangle: 0, ...xaxis },
    yaxis: { gridcolor: "#e9ecef", zeroline: false, fixedrange: true, automargin: true, rangemode: "tozero", ...yaxis },
    // Gaps are drawn on this axis, as a share of the chart's height.
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    ...rest,
  };
}

function showInLegend(chart, texts) {
  chart.parentElement.querySelectorAll(".legend b").forEach((cell, layer) => (cell.textContent = texts?.[layer] ?? ""));
}

// Plotly would put ticks between days on a chart of only a few.
const dateAxis = (count, isDaily) => ({
  type: "date",
  tickformat: isDaily && count < 150 ? "%-d %b" : "%b %Y",
  hoverformat: isDaily ? "%a %-d %b %Y" : "%B %Y",
  ...(count <= 5 && { dtick: isDaily ? DAY * 1000 : "M1" }),
});

async function drawBars() {
  const { labels, kwh, missing, unit } = data.bars, chart = document.getElementById("bars-chart");
  const totals = labels.map((_, bar) => kwh.reduce((sum, layer) => sum + layer[bar], 0));
  const traces = layers.map(({ colour }, layer) => (
    { type: "bar", x: labels, y: kwh[layer], marker: { color: colour }, hoverinfo: "skip" }
  ));
  // A bar that lacks an hour or more wears a hatched cap, so that it does not pass for low use.
  const cap = 0.06 * Math.max(...totals);
  traces.push({
    type: "bar", x: labels, y: missing.map((hours) => (hours >= 1 ? cap : 0)), marker: { pattern: HATCH },
    hovertext: totals.map((total, bar) => `${total.toFixed(1)} kWh` + (missing[bar] ? `, ${missing[bar]} h missing` : "")),
    hoverinfo: "text", hoverlabel: { bgcolor: "white" },
  });
  const axes = { xaxis: dateAxis(labels.length, unit === "day"), yaxis: { ticksuffix: " kWh" } };
  await Plotly.newPlot(chart, traces, layout({ ...axes, barmode: "stack", hovermode: "x" }), CONFIG);
  chart.on("plotly_hover", ({ points }) => showInLegend(chart, kwh.map((layer) => `${layer[points[0].pointIndex].toFixed(1)} kWh`)));
  chart.on("plotly_unhover", () => showInLegend(chart));
}

async function drawCalendar() {
  if (!data.calendar) return;
  const { dates, watts, top } = data.calendar;
  const trace = {
    type: "heatmap", x: dates, y0: 0.5, dy: 1, z: watts, zmin: 0, zmax: top, hoverongaps: false,
    colorscale: [[0, "#e2ecf6"], [0.4, "#5f9bcb"], [1, "#082f55"]],
    text: watts.map((row, hour) => row.map(() => `${hour}:00`)), hovertemplate: "%{x}, %{text}<br>%{z} W<extra></extra>",
    colorbar: { thickness: 10, ticksuffix: " W", outlinewidth: 0, xpad: 2 },
  };
  const hours = [0, 6, 12, 18, 24];
  const yaxis = { range: [24, 0], showgrid: false, tickvals: hours, ticktext: hours.map((hour) => `${hour}:00`.padStart(5, "0")) };
  await Plotly.newPlot("calendar-chart", [trace], layout({ xaxis: dateAxis(dates.length, true), yaxis }), CONFIG);
}

// Paper is narrower than the window, and cannot open a folded list.
function fitToPaper(isPrinting) {
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(chart, isPrinting ? { width: PRINT_WIDTH } : { width: null, autosize: true });
  }
  document.querySelectorAll("details").forEach((details) => (details.open = isPrinting));
}
addEventListener("beforeprint", () => fitToPaper(true));
addEventListener("afterprint", () => fitToPaper(false));
