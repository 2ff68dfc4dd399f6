// Keeps the timeline's marks in the app. The report's marking.js calls it.
{
  const kept = JSON.parse(document.getElementById("kept-marks").textContent);
  let sending = Promise.resolve(), waiting = 0, hasFailed = false;

  async function put(place, marks) {
    const body = JSON.stringify(marks.map(({ name, from, to }) => [name, from, to, kept.clock]));
    const response = await fetch(place, { method: "PUT", headers: { "Content-Type": "application/json" }, body, redirect: "error" }).catch(() => null);
    hasFailed = !response?.ok;
    if (hasFailed) document.getElementById("mark-problem").textContent = `Not saved. ${response ? await response.text() : "The app does not answer."}`;
    waiting -= 1;
    return !hasFailed;
  }

  // One at a time, so that the last change is the one that stays.
  function send(place, marks) {
    waiting += 1;
    return (sending = sending.then(() => put(place, marks)));
  }

  globalThis.marksKeeper = {
    marks: kept.marks.map(([name, from, to]) => ({ name, from, to })),
    hasLearnt: kept.hasLearnt,
    keep: (marks) => send("draft", marks),
    learn: async (marks) => (await send("marks", marks)) && location.assign("report"),
  };
  addEventListener("beforeunload", (event) => (waiting || hasFailed) && event.preventDefault());
}
