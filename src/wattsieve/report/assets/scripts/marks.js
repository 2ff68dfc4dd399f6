// The marks, each { name, from, to }, and their history. A change makes a new list, and leaves the old one for undo.
import { data } from "data";
import { lengthText } from "units";

const keyOf = ({ name, from, to }) => `${from} ${to} ${name.trim()}`;
const contentOf = (list) => JSON.stringify(list.map(keyOf).sort());

// Why `train` would refuse a mark as too long, if it would. See `longest_run_s` in intervals.py.
export function lengthProblem({ name, from, to }) {
  const spelling = name.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}\p{M}]/gu, "").replace(/\d+$/, "");
  const limits = data.longest_runs, most = limits[Object.hasOwn(limits, spelling) ? spelling : ""];
  return to - from > most ? `${lengthText(to - from)} is too long for one run, which can last up to ${lengthText(most)}.` : "";
}

export class Marks {
  list = [];
  #past = [];
  #future = [];
  #saved;
  #typedInto = null;
  #count = 0;

  constructor(marks = []) {
    this.list = marks.map((mark) => ({ ...mark, id: ++this.#count }));
    this.noteKept();
  }

  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }
  get isUnsaved() { return contentOf(this.list) !== this.#saved; }

  // Gives the number that were new.
  add(marks) {
    const keys = new Set(this.list.map(keyOf));
    const added = marks.filter((mark) => !keys.has(keyOf(mark)) && keys.add(keyOf(mark)));
    if (added.length) this.#change([...this.list, ...added.map((mark) => ({ ...mark, id: ++this.#count }))]);
    return added.length;
  }

  remove(id) {
    this.#change(this.list.filter((mark) => mark.id !== id));
  }

  // Typing into one name is one step to undo.
  rename(id, name) {
    const list = this.list.map((mark) => (mark.id === id ? { ...mark, name } : mark));
    if (this.#typedInto === id) this.list = list;
    else this.#change(list);
    this.#typedInto = id;
  }

  nameTheNameless(name) {
    if (name && this.list.some((mark) => !mark.name.trim())) this.#change(this.list.map((mark) => ({ ...mark, name: mark.name.trim() || name })));
  }

  undo() { this.#travel(this.#past, this.#future); }
  redo() { this.#travel(this.#future, this.#past); }

  // Notes that a file holds the marks as they are now.
  noteSaved() {
    this.noteKept();
    this.#typedInto = null;
  }

  // The same, without ending a step of typing.
  noteKept() {
    this.#saved = contentOf(this.list);
  }

  #change(list) {
    this.#past.push(this.list);
    [this.list, this.#future, this.#typedInto] = [list, [], null];
  }

  #travel(source, destination) {
    if (!source.length) return;
    destination.push(this.list);
    [this.list, this.#typedInto] = [source.pop(), null];
  }
}
