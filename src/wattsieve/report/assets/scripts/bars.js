// The energy of each day or month.
import { columnTicks, drawAxes, tickCount, valueTicks } from "axes";
import { DATE } from "clock";
import { Cursor, evenEdges } from "cursor";
import { drawStack, stackLines, stackTotals } from "stack";
import { energyText } from "units";

export function drawBars(chart, { labels, kwh, used, missing, unknown, unit }) {
  const totals = stackTotals(kwh), top = 1.08 * Math.max(...totals) || 1;
  const spans = labels.map((_, bar) => [(bar + 0.1) / labels.length, (bar + 0.9) / labels.length]);
  // A bar that lacks an hour or more gets a hatched top, so that it is not taken for low use.
  drawStack(chart, spans, kwh, top, totals.map((total, bar) => [total / top, total / top + (missing[bar] >= 1) * 0.06]));
  const tickText = (value) => (value >= 1000 ? `${value / 1000} MWh` : energyText(value));
  const label = () => drawAxes(chart, columnTicks(labels, tickCount(chart)), valueTicks(top, tickText));
  label();
  addEventListener("resize", label);

  function describe(bar) {
    const when = (unit === "day" ? DATE.full : DATE.month)(labels[bar]), text = (value) => `${value.toFixed(1)} kWh`;
    if (used[bar] === null) return { title: `${when}: no readings`, lines: [] };
    return {
      title: missing[bar] ? `${when}, with ${missing[bar]} h missing` : when,
      lines: stackLines(kwh.map((own, layer) => (unknown[layer]?.[bar] ? "unknown" : text(own[bar]))), text(used[bar])),
    };
  }
  new Cursor(chart, { edges: evenEdges(labels.length), describe });
}
