// The heat map of every hour. `watts` is hours × dates.
import { columnTicks, drawAxes, tickCount } from "axes";
import { DATE } from "clock";
import { Cursor, evenEdges } from "cursor";
import { powerText } from "units";

const SHADES = 50;
const hourText = (hour) => `${hour}:00`.padStart(5, "0");

export function drawCalendar(chart, { dates, watts, top }) {
  // One path to a shade, in the theme's colours. Hours with no readings let the hatching show through.
  const cells = Array(SHADES + 1).fill("");
  watts.forEach((days, hour) => days.forEach((power, day) => {
    if (power !== null) cells[Math.round(SHADES * Math.min(Math.max(power, 0) / top, 1))] += `M${day} ${hour}h1v1h-1z`;
  }));
  const fill = (shade) => `color-mix(in srgb, var(--heat) ${(100 * shade) / SHADES}%, var(--cold))`;
  const svg = chart.querySelector("svg");
  svg.setAttribute("viewBox", `0 0 ${dates.length} 24`);
  svg.innerHTML = cells.map((path, shade) => path && `<path style="fill: ${fill(shade)}" d="${path}"/>`).join("");
  svg.classList.add("hatched");
  const hours = [0, 6, 12, 18, 24].map((hour) => [1 - hour / 24, hourText(hour)]);
  const label = () => drawAxes(chart, columnTicks(dates, tickCount(chart)), hours);
  label();
  addEventListener("resize", label);

  const describe = (day, hour) => ({
    title: `${DATE.full(dates[day])}, ${hourText(hour)} to ${hourText(hour + 1)}`,
    lines: [{ label: "Mean", text: watts[hour][day] === null ? "no hourly readings" : powerText(watts[hour][day]) }],
  });
  new Cursor(chart, { edges: evenEdges(dates.length), rows: 24, describe });
}
