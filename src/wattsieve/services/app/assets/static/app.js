// What every page shares: sending files, time zones, and following the work in the background.
const all = (selector) => [...document.querySelectorAll(selector)];
const POLL_MS = 400;

for (const form of all("form.drop")) {
  form.addEventListener("change", ({ target }) => {
    const most = Number(document.body.dataset.mostBytes), size = [...target.files].reduce((sum, file) => sum + file.size, 0);
    form.querySelector(".problem").textContent = size > most ? `That is more than ${most / 1e6} MB, which is the most that can be sent at once.` : "";
    if (size > most || !target.files.length) return;
    form.querySelector("b").textContent = "Sending…";
    form.requestSubmit();
  });
}

// A file that is dropped beside the box would replace the page.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const input = (event.target.closest?.("form.drop") ?? document.querySelector("form.drop"))?.elements.files;
  if (!input) return;
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

document.getElementById("zones")?.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
for (const input of all("[data-guess]")) input.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;

// A page is not replaced under someone who is typing or marking, nor on its way to another.
let isBusy = Boolean(document.getElementById("problem"));
for (const kind of ["input", "submit"]) addEventListener(kind, () => { isBusy = true; });

async function follow(work) {
  const [label, aside] = work.querySelector("p").children, bar = work.querySelector("progress");
  const status = await fetch(work.dataset.status).then((response) => response.json()).catch(() => null);
  if (status && !status.working) {
    if (!isBusy && !document.querySelector("#mark-mode[aria-pressed=true]")) return location.reload();
    [label.textContent, aside.hidden, bar.hidden, work.querySelector("a").hidden] = ["Done.", true, true, false];
    return;
  }
  const words = status ? `${status.label}…` : "The app does not answer. It goes on from here once it runs again.";
  if (label.textContent !== words) label.textContent = words;
  if (status?.total) bar.value = status.done / status.total;
  else bar.removeAttribute("value");
  setTimeout(follow, POLL_MS, work);
}

for (const work of all("#work")) setTimeout(follow, POLL_MS, work);
