// The buttons, the date and the list of periods that move the timeline.
import { DAY, isoText, timeOf } from "clock";
import { element } from "dom";
import { periodWith, periods } from "readings";

const dateOf = (time) => isoText(time).slice(0, 10);

function addDate(timeline) {
  const input = element("jump");
  Object.assign(input, { min: dateOf(periods[0].start), max: dateOf(periods.at(-1).end - 1) });
  input.addEventListener("change", () => {
    // A year that is half typed is a date too.
    const isWhole = input.value >= "1000", midnight = input.valueAsNumber / 1000;
    const [from, to] = isWhole ? [timeOf(midnight), timeOf(midnight + DAY)] : [], period = periodWith(from, to);
    element("jump-problem").textContent = isWhole && !period ? "There are no readings on that date." : "";
    if (!period) return;
    timeline.period = period;
    timeline.show((from + to) / 2, to - from);
  });
  // Choosing the date that is there already would do nothing.
  timeline.addEventListener("drawn", () => {
    element("jump-problem").textContent = "";
    if (document.activeElement !== input) input.value = "";
  });
}

function addPeriods(timeline, list) {
  const follow = () => (list.selectedIndex = periods.indexOf(timeline.period));
  follow();
  timeline.addEventListener("drawn", follow);
  list.addEventListener("change", () => {
    timeline.period = periods[list.selectedIndex];
    timeline.show(0, Infinity);
  });
}

export function addControls(timeline) {
  addDate(timeline);
  if (periods.length > 1) addPeriods(timeline, element("period"));
  for (const button of document.querySelectorAll("[data-width], [data-move], [data-zoom]")) {
    const { width, move = 0, zoom = 1 } = button.dataset;
    button.addEventListener("click", () => (
      timeline.show(timeline.timeAt(0.5 + 0.8 * move), width ? Number(width) || Infinity : timeline.width * zoom)
    ));
  }
  for (const button of document.querySelectorAll("[data-run]")) {
    button.addEventListener("click", () => {
      timeline.showRun(...button.dataset.run.split(" ").map(Number));
      timeline.chart.focus({ preventScroll: true });
    });
  }
}
