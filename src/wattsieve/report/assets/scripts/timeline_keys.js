// The keys that zoom and select. Those that move along a chart are the cursor's.
const ZOOMS = { "+": 0.4, "=": 0.4, ArrowUp: 0.4, "-": 2.5, ArrowDown: 2.5, 0: Infinity };

export function addKeys(timeline) {
  const { chart, cursor } = timeline;
  let anchor;

  function keepCursorAt(time) {
    cursor.pointAt(timeline.shareAt(time));
    cursor.moveBy(0);
  }

  // This runs before the cursor moves.
  chart.addEventListener("keydown", () => timeline.selection || (anchor = timeline.pointedSpan), { capture: true });
  chart.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const span = timeline.pointedSpan, time = (span[0] + span[1]) / 2, hasMoved = event.defaultPrevented;
    if (hasMoved || event.key === "Escape") {
      timeline.select(hasMoved && event.shiftKey ? [Math.min(anchor[0], span[0]), Math.max(anchor[1], span[1])] : null);
    } else if (event.key in ZOOMS || event.key === "Enter") {
      event.preventDefault();
      if (event.key === "Enter") timeline.finishSelection();
      else timeline.show(time, timeline.width * ZOOMS[event.key]);
      keepCursorAt(time);
    }
  });
  chart.addEventListener("blur", () => timeline.select(null));
}
