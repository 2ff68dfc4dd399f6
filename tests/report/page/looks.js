// The body of a function. It lists the shown text that is hard to read, and why.
const faults = [], pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

// Of colours painted over each other.
function luminance(colours) {
  for (const colour of colours) {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
  }
  const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
for (let node; (node = walker.nextNode());) {
  const parent = node.parentElement, family = [];
  if (!node.data.trim() || !parent.checkVisibility()) continue;
  for (let one = parent; one; one = one.parentElement) family.unshift([one, getComputedStyle(one)]);
  // Such text is for screen readers alone.
  if (family.some(([, style]) => style.clipPath !== "none")) continue;
  const complain = (fault) => faults.push(`${fault}: ${node.data.trim().slice(0, 40)} in #${parent.closest("[id]")?.id}`);

  for (const { index, 0: word } of node.data.matchAll(/\b\w{2,20}\b/g)) {
    range.setStart(node, index);
    range.setEnd(node, index + word.length);
    if (new Set([...range.getClientRects()].filter(({ width }) => width).map(({ top }) => top)).size > 1) complain(`${word} is broken`);
  }
  range.selectNode(node);
  const text = range.getBoundingClientRect(), frame = parent.closest("td, th, section, body").getBoundingClientRect();
  // A wide table of figures that the reader has unfolded may scroll, if the keys can reach it.
  const mayScroll = parent.closest("details .scroll[tabindex]");
  if (text.left < frame.left - 1 || text.right > Math.min(frame.right + 1, mayScroll ? Infinity : innerWidth)) complain("out of its box");
  const hides = ([one, style]) => style.overflowX !== "visible" && text.right > one.getBoundingClientRect().right + 1;
  if (!mayScroll && family.some(hides)) complain("clipped");

  const grounds = ["white", ...family.map(([, style]) => style.backgroundColor)], style = family.at(-1)[1];
  const ink = parent instanceof SVGElement ? style.fill : style.color;
  const [dark, light] = [luminance(grounds), luminance([...grounds, ink])].sort((a, b) => a - b);
  // WCAG's level AA.
  if ((light + 0.05) / (dark + 0.05) < 4.5 && !parent.ariaDisabled?.includes("true")) complain("faint");
}
if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
return faults;
