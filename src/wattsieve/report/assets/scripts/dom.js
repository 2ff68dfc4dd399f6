// Everything is placed by its share of the plot's width and height, so a chart fits any screen or paper as it is.
export const element = (id) => document.getElementById(id);
export const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const percent = (share) => `${(100 * share).toFixed(3)}%`;
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const plotOf = (chart) => chart.querySelector(".plot");
export const placeAcross = ({ style }, left, right) => Object.assign(style, { left: percent(left), width: percent(right - left) });

// Where a pointer is, from the plot's top left corner, as shares that stay below 1.
export function pointed(chart, { clientX, clientY }) {
  const { left, top, width, height } = plotOf(chart).getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => clamp(share, 0, 1 - 1e-9));
}
