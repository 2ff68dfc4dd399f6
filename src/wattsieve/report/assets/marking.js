const marks = [];
let hasUnsavedMarks = false;
const isMarking = () => !element("marking").hidden;

function drawMarks() {
  for (const { from, to, span } of marks) {
    span.hidden = to <= view.from || from >= view.to;
    shade(span, shareAt(from), shareAt(to));
  }
  element("mark-save").disabled = !marks.length;
}

function addMark(...times) {
  const [from, to] = times.map((time) => Math.round(clamp(time, start, end)));
  if (to <= from) return;
  const name = create("input", { value: element("mark-name").value, ariaLabel: "Appliance", placeholder: "name it", maxLength: 80 });
  const remove = create("button", { textContent: "Remove" }), row = create("li");
  const mark = { from, to, name, span: create("span", { className: "shade" }) };
  row.append(name, `${fullText(from)} to ${(to - from < DAY ? clockText : fullText)(to)}`, remove);
  remove.addEventListener("click", () => {
    marks.splice(marks.indexOf(mark), 1);
    row.remove();
    mark.span.remove();
    drawMarks();
  });
  element("marks").append(row);
  plotOf(timeline).append(mark.span);
  marks.push(mark);
  hasUnsavedMarks = true;
  drawMarks();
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
});
element("mark-view").addEventListener("click", () => addMark(view.from, view.to));
element("mark-save").addEventListener("click", saveMarks);
timeline.addEventListener("drawn", drawMarks);
timeline.addEventListener("dragged", (event) => {
  if (!isMarking()) return;
  event.preventDefault();
  addMark(...event.detail);
});
addEventListener("beforeunload", (event) => hasUnsavedMarks && marks.length && event.preventDefault());
document.body.dataset.ready = "true";
