// The timeline: which time is in view, and its drawing. Gestures, keys and buttons all act through this class.
import { clockTicks, drawAxes, tickCount, valueTicks } from "axes";
import { HOUR, spanText } from "clock";
import { Cursor } from "cursor";
import { clamp, create, placeAcross, plotOf } from "dom";
import { ROW_SECONDS, binned, meanSpan, periodWith, periods } from "readings";
import { drawStack, stackLines, stackTotals } from "stack";
import { energyText, lengthText, powerText } from "units";

// It sends `drawn` after each change of view, and `selected` with [from, to], which zooms unless it is cancelled.
// A click that selects nothing sends `picked`, with the cursor on its bin.
export class Timeline extends EventTarget {
  #shade = create("span", { className: "shade", hidden: true });
  selection = null;

  constructor(chart, channels) {
    super();
    Object.assign(this, { chart, channels, period: periods.at(-1) });
    plotOf(chart).append(this.#shade);
    this.cursor = new Cursor(chart, this);
    this.show(0, Infinity);
    addEventListener("resize", () => this.#draw());
  }

  get width() { return this.to - this.from; }
  // The [from, to] of the bin under the cursor.
  get pointedSpan() { return this.bins.times.slice(Math.min(this.cursor.column, this.edges.length - 2)).slice(0, 2); }
  timeAt(share) { return this.from + share * this.width; }
  shareAt(time) { return clamp((time - this.from) / this.width, 0, 1); }

  // Shows `width` seconds with `time` at `share` of the way across, as far as the period allows.
  show(time, width, share = 0.5) {
    const { start, end } = this.period;
    width = Math.round(Math.min(Math.max(width, 10 * ROW_SECONDS, 300), end - start));
    this.from = Math.round(clamp(time - share * width, start, end - width));
    this.to = this.from + width;
    this.#draw();
  }

  // Shows a run, with as much again on each side.
  showRun(from, to) {
    this.period = periodWith(from, to) ?? this.period;
    this.show((from + to) / 2, Math.max(3 * (to - from), HOUR));
    this.chart.parentElement.scrollIntoView();
  }

  // Shades a [from, to] that is being chosen, or with null nothing.
  select(span) {
    this.selection = span;
    this.#shade.hidden = !span;
    if (span) placeAcross(this.#shade, ...span.map((time) => this.shareAt(time)));
  }

  finishSelection() {
    if (!this.selection) return void this.dispatchEvent(new Event("picked"));
    const [from, to] = this.selection;
    this.select(null);
    if (this.dispatchEvent(new CustomEvent("selected", { detail: [from, to], cancelable: true }))) this.show((from + to) / 2, to - from);
  }

  reveal(column) {
    if (column >= 0 && column < this.edges.length - 1) return column;
    const { times, step } = this.bins, past = column < 0 ? column : column - times.length + 1;
    const time = (column < 0 ? times[0] : times.at(-1)) + (past + 0.5) * step;
    this.show(time, this.width);
    return this.bins.times.findLastIndex((edge) => edge <= time);
  }

  describe(bin) {
    const { times, watts, used, missing, counts } = this.bins;
    if (missing[bin] === 1) return { title: `${spanText(times[bin], times[bin + 1])}: no readings`, lines: [] };
    const lacks = missing[bin] ? `, with ${lengthText(Math.round(missing[bin] * (times[bin + 1] - times[bin])))} missing` : "";
    return {
      title: spanText(...meanSpan(times[bin], times[bin + 1])) + lacks,
      lines: stackLines(watts.map((own, layer) => (counts[layer][bin] ? powerText(own[bin]) : "unknown")), powerText(used[bin])),
    };
  }

  // Only what is in view is drawn, a point to every pixel or two, so a year is as quick as a day.
  #draw() {
    const { chart, from, to } = this;
    const { times, watts, missing } = (this.bins = binned(this.channels, this.period, from, to, Math.max(chart.clientWidth / 1.5, 200)));
    const top = Math.max(1.05 * Math.max(...stackTotals(watts)), 10);
    this.edges = times.map((time) => this.shareAt(time));
    drawStack(chart, missing.map((_, bin) => this.edges.slice(bin, bin + 2)), watts, top, missing.map((share) => [0, share]));
    drawAxes(chart, clockTicks(from, to, tickCount(chart)), valueTicks(top, powerText));
    this.#writeTotals();
    this.select(this.selection);
    this.cursor.hide();
    this.dispatchEvent(new Event("drawn"));
  }

  #writeTotals() {
    const { step, kwh, usedKwh, counts, missing } = this.bins, section = this.chart.parentElement;
    const total = missing.every((share) => share === 1) ? "no readings" : `about ${energyText(usedKwh)}, drawn in steps of ${lengthText(step)}`;
    section.querySelector(".readout").textContent = `${spanText(this.from, this.to)}: ${total}`;
    // The table of appliances has the whole recording's figures, from readings that were not rounded for packing.
    const isWhole = periods.length === 1 && this.width === this.period.end - this.period.start;
    section.querySelectorAll(".legend b").forEach((cell, layer) => {
      cell.textContent = isWhole ? "" : counts[layer].some(Boolean) ? energyText(kwh[layer]) : "unknown";
    });
  }
}
