// The panel that says why each appliance was on where the timeline was clicked.
import { clockText, isoText, spanText } from "clock";
import { data } from "data";
import { create, element } from "dom";
import { powerText } from "units";

// Under this, a part with no listed run is at rest.
const ON_WATTS = 20;
const paragraph = (textContent, className = "") => create("p", { textContent, className });

function ruleParts([from, to, time, percentage, rule, values], rules) {
  const at = clockText(time, time % 60 !== 0), run = `Run of ${spanText(from, to)}.`;
  const rest = percentage < 100 ? ", and the trees overruled the rules in the rest" : "";
  const outcome = percentage
    ? `A rule fired in ${percentage}% of it${rest}. At ${at}, rule ${rule} fired:`
    : `No rule fired: the trees overruled the rules. At ${at}, rule ${rule} came nearest:`;
  const list = create("ul");
  values.forEach(([value, holds], place) => {
    const item = create("li", { textContent: `${rules[rule - 1][place]}: ` });
    item.append(create("b", { textContent: `it was ${value}${holds ? "" : ", so no"}` }));
    list.append(item);
  });
  return [paragraph(`${run} ${outcome}`), list];
}

export function addReasons(timeline) {
  const panel = element("reasons");

  timeline.addEventListener("picked", () => {
    if (!element("marking").hidden) return;
    const [from, to] = timeline.pointedSpan, bin = timeline.bins.times.indexOf(from);
    const overlap = ([start, end]) => Math.min(end, to) - Math.max(start, from);
    // A point of the chart can span many readings, and its first may come before the runs that are shown.
    let at = from;
    const parts = data.reasons.flatMap(({ method, rules, runs }, layer) => {
      const [run] = runs.filter((one) => overlap(one) > 0).sort((a, b) => overlap(b) - overlap(a));
      const watts = timeline.bins.watts[layer][bin];
      if (!run && !(watts >= ON_WATTS)) return [];
      if (run) at = Math.max(at, run[0]);
      const part = create("div");
      part.append(create("h3", { textContent: `${data.parts[layer].label}, ${powerText(watts)}` }));
      part.append(...(run ? ruleParts(run, rules) : [paragraph(rules.length ? "The page holds no rule's values for this time." : method)]));
      return [part];
    });
    const command = paragraph("For every appliance at one reading, run ", "aside command");
    command.append(create("code", { textContent: `wattsieve explain --at ${isoText(at)}` }), " with this report's files and model.");
    panel.replaceChildren(paragraph(`${spanText(from, to)}${parts.length ? "" : ": no appliance in the chart was running."}`, "aside"), ...parts, command);
    panel.hidden = false;
  });
}
