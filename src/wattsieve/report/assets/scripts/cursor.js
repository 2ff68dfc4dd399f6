// A line and a tooltip that read one cell of a chart, by pointer, touch or keys.
import { clamp, create, percent, placeAcross, plotOf, pointed } from "dom";

const GAP_PIXELS = 12;

function tooltipLine({ colour, label, text }) {
  const line = create("div"), name = create("span", { textContent: label });
  if (colour) name.prepend(create("span", { className: "swatch", style: `background: ${colour}` }));
  line.append(name, create("b", { textContent: text }));
  return line;
}

export const evenEdges = (count) => Array.from({ length: count + 1 }, (_, edge) => edge / count);

export class Cursor {
  column = 0;
  row = 0;
  #line = create("span", { className: "cursor", hidden: true });
  #tooltip = create("div", { className: "tooltip", hidden: true });

  // `grid` has the `edges` of its columns as shares, and `describe(column, row)`, which gives a `title` and `lines`.
  // It may have `rows`, and `reveal(column)`, which brings a column past its edge into view and gives its new number.
  constructor(chart, grid) {
    Object.assign(this, { chart, grid });
    plotOf(chart).append(this.#line, this.#tooltip);
    for (const kind of ["pointerdown", "pointermove"]) {
      chart.addEventListener(kind, (event) => event.isPrimary && this.pointAt(...pointed(chart, event)));
    }
    // A touch fires `pointerleave` straight after the tap, so its reading stays until a touch elsewhere.
    chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || this.hide());
    addEventListener("pointerdown", ({ target }) => chart.contains(target) || this.hide());
    for (const kind of ["pointercancel", "blur"]) chart.addEventListener(kind, () => this.hide());
    chart.addEventListener("focus", () => chart.matches(":focus-visible") && this.moveBy(0));
    chart.addEventListener("keydown", (event) => this.#press(event));
  }

  pointAt(x, y = 0) {
    this.#show(this.grid.edges.findLastIndex((edge) => edge <= x), Math.floor(y * (this.grid.rows ?? 1)));
  }

  // Also tells a screen reader, which pointing does not, since that would flood it.
  moveBy(columns, rows = 0) {
    const from = Math.min(this.column, this.grid.edges.length - 2), column = from + columns;
    const { title, lines } = this.#show(this.grid.reveal?.(column) ?? column, this.row + rows);
    const words = lines.map(({ label, text }) => `${label} ${text}`).reverse();
    this.chart.parentElement.querySelector(".spoken").textContent = [title, ...words].join(". ");
  }

  hide() {
    this.#line.hidden = this.#tooltip.hidden = true;
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") return this.hide();
    const last = this.grid.edges.length - 2, page = Math.ceil(last / 10), column = Math.min(this.column, last);
    const move = {
      ArrowLeft: [-1], ArrowRight: [1], PageUp: [-page], PageDown: [page], Home: [-column], End: [last - column],
      ...(this.grid.rows && { ArrowUp: [0, -1], ArrowDown: [0, 1] }),
    }[event.key];
    if (!move) return;
    event.preventDefault();
    this.moveBy(...move);
  }

  #show(column, row) {
    const { edges, rows = 1 } = this.grid;
    [this.column, this.row] = [clamp(column, 0, edges.length - 2), clamp(row, 0, rows - 1)];
    const reading = this.grid.describe(this.column, this.row), [left, right] = edges.slice(this.column);
    this.#line.hidden = this.#tooltip.hidden = false;
    placeAcross(this.#line, left, right);
    Object.assign(this.#line.style, { top: percent(this.row / rows), height: percent(1 / rows) });
    this.#tooltip.replaceChildren(create("p", { textContent: reading.title }), ...reading.lines.map(tooltipLine));
    // Beside the line, on the side with more room. On a phone it may cover the axis.
    const { clientWidth, offsetLeft } = plotOf(this.chart), width = this.#tooltip.offsetWidth;
    const isOnRight = offsetLeft + (clientWidth * (left + right)) / 2 < this.chart.clientWidth / 2;
    const x = isOnRight ? right * clientWidth + GAP_PIXELS : left * clientWidth - GAP_PIXELS - width;
    this.#tooltip.style.left = `${clamp(x, -offsetLeft, this.chart.clientWidth - offsetLeft - width)}px`;
    return reading;
  }
}
