// Opens the timeline where a link from another page asks: at one run, or ready for marking.
import { timeline } from "main";

const asked = new URLSearchParams(location.search), run = asked.get("run")?.split("-").map(Number);
if (run?.length === 2 && run.every(Number.isFinite)) timeline.showRun(...run);
if (asked.has("mark")) document.getElementById("mark-mode")?.click();
if (run || asked.has("mark")) document.getElementById("timeline").scrollIntoView();
