// Shows the marks: as rows to rename or remove, and as shading on the timeline.
import { spanText } from "clock";
import { create, element, placeAcross, plotOf } from "dom";
import { lengthProblem } from "marks";

// `changed` is called after an edit in a row. The result draws every row anew.
export function listMarks(marks, timeline, changed) {
  const shades = create("div", { className: "marked" });
  plotOf(timeline.chart).querySelector(".cursor").before(shades);

  function drawShades() {
    const inView = marks.list.filter(({ from, to }) => to > timeline.from && from < timeline.to);
    shades.replaceChildren(...inView.map(({ from, to }) => {
      const shade = create("span", { className: "shade" });
      placeAcross(shade, timeline.shareAt(from), timeline.shareAt(to));
      return shade;
    }));
  }

  function rowFor(mark) {
    const row = create("li", { tabIndex: -1 }), when = spanText(mark.from, mark.to);
    const name = create("input", { value: mark.name, ariaLabel: `Appliance on ${when}`, placeholder: "name it", maxLength: 80 });
    const show = create("button", { className: "run", textContent: when, title: "Show it on the timeline" });
    const remove = create("button", { className: "remove", textContent: "Remove", ariaLabel: `Remove ${when}` });
    const problem = create("span", { className: "problem", textContent: lengthProblem(mark) });
    name.addEventListener("input", () => {
      marks.rename(mark.id, name.value);
      problem.textContent = lengthProblem({ ...mark, name: name.value });
      changed("");
    });
    show.addEventListener("click", () => timeline.showRun(mark.from, mark.to));
    // The row stays, struck out, so that the next one does not slide under the second half of a double click.
    remove.addEventListener("click", () => {
      marks.remove(mark.id);
      row.className = "removed";
      row.focus();
      name.disabled = remove.disabled = true;
      drawShades();
      changed("Removed.");
    });
    row.append(name, remove, show, problem);
    return row;
  }

  timeline.addEventListener("drawn", drawShades);
  return () => {
    element("marks").replaceChildren(...marks.list.map(rowFor).reverse());
    drawShades();
  };
}
