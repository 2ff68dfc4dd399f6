const marks = [];
let hasUnsavedMarks = false;
const element = (id) => document.getElementById(id);
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const isMarking = () => !element("marking").hidden;

function drawMarks() {
  const shapes = marks.map(({ from, to }) => ({
    type: "rect", x0: from, x1: to, yref: "paper", y0: 0, y1: 1, fillcolor: "rgba(10, 90, 138, 0.15)",
    line: { color: "#0a5a8a", width: 1 },
  }));
  view.overlay = { shapes, selections: [], ...(isMarking() && { dragmode: "select", selectdirection: "h" }) };
  element("mark-save").disabled = !marks.length;
  return drawTimeline();
}

function addMark(...times) {
  const [from, to] = times.map((time) => Math.round(Math.min(Math.max(time, start), end))).sort((a, b) => a - b);
  if (to <= from) return drawMarks();
  const name = create("input", { value: element("mark-name").value, ariaLabel: "Appliance", placeholder: "name it", maxLength: 80 });
  const remove = create("button", { textContent: "Remove" }), row = create("li"), mark = { from, to, name };
  row.append(name, `${fullText(from)} to ${(to - from < DAY ? clockText : fullText)(to)}`, remove);
  remove.addEventListener("click", () => {
    marks.splice(marks.indexOf(mark), 1);
    row.remove();
    drawMarks();
  });
  element("marks").append(row);
  marks.push(mark);
  hasUnsavedMarks = true;
  return drawMarks();
}

// Quoted, and with a leading apostrophe where a spreadsheet would see a formula.
function csvCell(text) {
  const inert = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function saveMarks() {
  // A mark that was drawn before any name was typed takes the name that is there now.
  for (const { name } of marks) name.value = name.value.trim() || element("mark-name").value.trim();
  const nameless = marks.find(({ name }) => !name.value);
  element("mark-problem").textContent = nameless ? "Give every marked time an appliance's name first." : "";
  if (nameless) return nameless.name.focus();
  const lines = marks.toSorted((a, b) => a.from - b.from).map(({ name, from, to }) => [csvCell(name.value), isoText(from), isoText(to)]);
  const file = new Blob([["appliance,start,end", ...lines, ""].join("\n")], { type: "text/csv" });
  create("a", { href: URL.createObjectURL(file), download: "intervals.csv" }).click();
  hasUnsavedMarks = false;
}

element("mark-mode")?.addEventListener("click", ({ target }) => {
  element("marking").hidden = isMarking();
  element("hint").hidden = target.ariaPressed = isMarking();
  drawMarks();
});
element("mark-view").addEventListener("click", () => addMark(view.from, view.to));
element("mark-save").addEventListener("click", saveMarks);
timeline.on("plotly_selected", (selection) => selection?.range && addMark(...selection.range.x));
addEventListener("beforeunload", (event) => hasUnsavedMarks && marks.length && event.preventDefault());
document.body.dataset.ready = "true";
