// Draws the layers on top of each other. `values` is always layers × bins.
import { layers } from "data";
import { percent } from "dom";

export const stackTotals = (values) => values[0].map((_, bin) => values.reduce((sum, layer) => sum + layer[bin], 0));

// `spans` holds each bin's two edges, and `hatched` its [bottom, top] that is unknown.
export function drawStack(chart, spans, values, top, hatched) {
  const heights = spans.map(() => 0);
  const paths = values.map((own, layer) => {
    const steps = spans.map(([left, right], bin) => {
      const [x0, x1, y] = [left, right, 1 - (heights[bin] += own[bin] / top)].map((share) => (1000 * share).toFixed(1));
      return `${left === spans[bin - 1]?.[1] ? "" : `V1000H${x0}`}V${y}H${x1}`;
    });
    return `<path style="fill: ${layers[layer].colour}" d="M0 1000${steps.join("")}V1000Z"/>`;
  });
  chart.querySelector("svg").innerHTML = paths.reverse().join("");
  const corners = hatched.flatMap(([low, high], bin) => {
    const [left, right] = spans[bin];
    return high > low ? [[left, 0], [left, low], [right, low], [right, high], [left, high], [left, 0]] : [];
  });
  const outline = [[0, 0], ...corners].map(([x, y]) => `${percent(x)} ${percent(1 - y)}`);
  chart.querySelector(".gap").style.clipPath = `polygon(${outline})`;
}

// A tooltip's lines, in the order of the stack: a text for each layer, and their total.
export function stackLines(texts, total) {
  const lines = layers.map((layer, index) => ({ ...layer, text: texts[index] })).reverse();
  return layers.length > 1 ? [...lines, { label: "Total", text: total }] : lines;
}
