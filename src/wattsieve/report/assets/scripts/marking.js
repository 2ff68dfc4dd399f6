// The panel in which runs are marked, loaded and saved.
import { spanText } from "clock";
import { create, element } from "dom";
import { Marks, lengthProblem } from "marks";
import { FileProblem, marksText, readMarks } from "marks_file";
import { listMarks } from "marks_list";
import { counted } from "units";

// In the app, a `keeper` takes the file's place: it has the `marks` so far, can `keep` each change, and can `learn`.
export function addMarking(timeline, keeper) {
  const marks = new Marks(keeper?.marks), panel = element("marking"), drawList = listMarks(marks, timeline, report);
  const typedName = () => element("mark-name").value.trim();
  const canSave = () => marks.list.length > 0 || marks.isUnsaved || Boolean(keeper?.hasLearnt);
  const onClick = (id, act) => element(id).addEventListener("click", act);

  function report(news, problem = "") {
    if (keeper && marks.isUnsaved) {
      keeper.keep(marks.list);
      marks.noteKept();
    }
    const { isUnsaved, list, canUndo, canRedo } = marks;
    element("mark-problem").textContent = problem;
    element("mark-status").textContent = `${news} ${counted(list.length, "mark")}${isUnsaved ? ", with changes that are not saved" : ""}.`;
    // A button that is `disabled` would drop the keyboard's focus.
    const usable = { undo: canUndo, redo: canRedo, save: canSave() };
    for (const [name, isUsable] of Object.entries(usable)) element(`mark-${name}`).ariaDisabled = !isUsable;
  }

  function redraw(news = "") {
    drawList();
    report(news);
  }

  function add(...span) {
    const [from, to] = span.map(Math.round), mark = { name: typedName(), from, to }, problem = lengthProblem(mark);
    if (problem) return report("", `${problem} Zoom in, and mark each run by itself.`);
    if (to > from) redraw(marks.add([mark]) ? `Marked ${spanText(from, to)}.` : "That is marked already.");
  }

  function save() {
    if (!canSave()) return;
    // A mark that was drawn before any name was typed takes the name that is there now.
    marks.nameTheNameless(typedName());
    drawList();
    const problems = marks.list.map((mark) => (mark.name.trim() ? lengthProblem(mark) : "Give every mark an appliance's name."));
    const bad = problems.findLastIndex(Boolean);
    if (bad >= 0) {
      element("marks").querySelectorAll("input")[problems.length - 1 - bad].focus();
      return report("", `Not saved. ${problems[bad]}`);
    }
    if (keeper) return keeper.learn(marks.list);
    const file = new Blob([marksText(marks.list)], { type: "text/csv" });
    create("a", { href: URL.createObjectURL(file), download: "intervals.csv" }).click();
    marks.noteSaved();
    report("Saved.");
  }

  async function load({ target }) {
    const [file] = target.files;
    if (!file) return;
    try {
      const loaded = await readMarks(file), wasEmpty = !marks.list.length, count = marks.add(loaded);
      if (wasEmpty) marks.noteSaved();
      redraw(`Loaded ${counted(count, "new mark")} from ${file.name}.`);
    } catch (error) {
      if (!(error instanceof FileProblem)) throw error;
      report("", `Nothing was loaded from ${file.name}. ${error.message}`);
    } finally {
      // So that the same file can be chosen again.
      target.value = "";
    }
  }

  function travel(way) {
    marks[way]();
    redraw();
  }

  onClick("mark-mode", ({ target }) => {
    target.ariaPressed = panel.hidden;
    panel.hidden = !panel.hidden;
  });
  onClick("mark-view", () => add(timeline.from, timeline.to));
  onClick("mark-save", ({ detail }) => detail > 1 || save());
  onClick("mark-load", () => element("mark-file").click());
  for (const way of ["undo", "redo"]) onClick(`mark-${way}`, () => travel(way));
  element("mark-file").addEventListener("change", load);
  timeline.addEventListener("selected", (event) => {
    if (panel.hidden) return;
    event.preventDefault();
    add(...event.detail);
  });
  addEventListener("keydown", (event) => {
    const way = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
    // A field has its own undo.
    if (!way || !(event.ctrlKey || event.metaKey) || panel.hidden || event.target.matches("input")) return;
    event.preventDefault();
    travel(way);
  });
  addEventListener("beforeunload", (event) => marks.isUnsaved && event.preventDefault());
  redraw();
}
