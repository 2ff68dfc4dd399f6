// Shows how a sync with Home Assistant ends, and leaves the form below it as it is being filled in.
const timer = setInterval(async () => {
  const address = document.querySelector("#sync").dataset.address;
  const answer = await fetch(address).catch(() => null);
  if (!answer?.ok) return;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (page.querySelector("#sync[data-syncing]")) return;
  clearInterval(timer);
  document.querySelector("#sync").replaceWith(page.querySelector("#sync") ?? "");
}, 2000);
