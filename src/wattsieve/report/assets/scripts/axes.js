// A tick is [share of the axis, text].
import { DATE, DAY, HOUR, clockText, dayText, monthText, roundTimes, wallOf } from "clock";
import { create, percent, plotOf } from "dom";

// Paper is about this many pixels wide.
export const tickCount = (chart) => Math.max(Math.min(plotOf(chart).clientWidth, 680) / 75, 3);

export function drawAxes(chart, across, up) {
  const tick = (className, side) => ([share, textContent]) => (
    create("span", { className, textContent, style: `${side}: ${percent(share)}` })
  );
  chart.querySelector(".axes").replaceChildren(...across.map(tick("xtick", "left")), ...up.map(tick("ytick", "bottom")));
}

// Round values from 0 up to `top`.
export function valueTicks(top, text) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  const step = [1, 2, 5, 10].find((times) => times * power * 6 > top) * power;
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, count) => [(count * step) / top, text(count * step)]);
}

// A test for the dates that begin a round number of months, about `least` days or more apart.
function monthStarts(least) {
  const months = [1, 2, 3, 4, 6].find((count) => count * 30 >= least) ?? 12 * Math.ceil(least / 365);
  return (date) => date.getUTCDate() === 1 && (date.getUTCFullYear() * 12 + date.getUTCMonth()) % months === 0;
}

// At most about `most` ticks, on round times of the home's clock.
export function clockTicks(from, to, most) {
  const least = (to - from) / most;
  const steps = [60, 300, 600, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY];
  const step = steps.find((seconds) => seconds >= least), isMonthStart = monthStarts(least / DAY);
  const times = roundTimes(from, to, step ?? DAY).filter((time) => step || isMonthStart(new Date(1000 * wallOf(time))));
  return times.map((time) => [(time - from) / (to - from), (!step ? monthText : wallOf(time) % DAY ? clockText : dayText)(time)]);
}

// For columns with an ISO date or month each. Among days, a month's name stands where that month begins.
export function columnTicks(labels, most) {
  const every = Math.ceil(labels.length / most), isDaily = labels[0].length > 7;
  if (isDaily && every > 21) {
    const isMonthStart = monthStarts(every);
    const starts = labels.flatMap((label, column) => (isMonthStart(new Date(label)) ? [column] : []));
    // Periods that lie apart are drawn side by side, which can bring two starts close.
    const spaced = starts.filter((column, index) => !index || column - starts[index - 1] > 0.8 * every);
    if (spaced.length > 1) return spaced.map((column) => [column / labels.length, DATE.month(labels[column])]);
  }
  const needsYear = Date.parse(labels.at(-1)) - Date.parse(labels[0]) >= 365e3 * DAY;
  const text = !isDaily ? DATE.month : needsYear ? DATE.dated : DATE.day;
  return labels.flatMap((label, column) => (column % every ? [] : [[(column + 0.5) / labels.length, text(label)]]));
}
