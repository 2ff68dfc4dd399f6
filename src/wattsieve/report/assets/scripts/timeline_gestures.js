// One pointer selects a span. Two fingers, or a trackpad's pinch, zoom and pan.
import { pointed } from "dom";

const LEAST_DRAG_PIXELS = { mouse: 5, pen: 8, touch: 12 };
// Fingers that are nearly above each other would zoom wildly.
const LEAST_PINCH_PIXELS = 20;

export function addGestures(timeline) {
  const { chart } = timeline, shareOf = (point) => pointed(chart, point)[0];
  // Every pointer that is down, even beside the chart, where one finger of a pinch often lands.
  const pointers = new Map();
  let press = null, pinch = null;

  function fingers() {
    const [one, other] = pointers.values();
    const apart = Math.max(Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY), LEAST_PINCH_PIXELS);
    return { apart, share: (shareOf(one) + shareOf(other)) / 2 };
  }

  addEventListener("pointerdown", (event) => {
    if (event.isPrimary) pointers.clear();
    if (event.button) return;
    pointers.set(event.pointerId, event);
    timeline.select(null);
    press = pointers.size === 1 && chart.contains(event.target) ? event : null;
    if (press) chart.setPointerCapture(event.pointerId);
    if (pointers.size === 2 && [...pointers.values()].some(({ target }) => chart.contains(target))) {
      const { apart, share } = fingers();
      pinch = { time: timeline.timeAt(share), scale: timeline.width * apart };
    }
  });
  addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    pointers.set(event.pointerId, event);
    if (pinch && pointers.size === 2) {
      const { apart, share } = fingers();
      timeline.show(pinch.time, pinch.scale / apart, share);
    } else if (press) {
      const isDrag = Math.abs(event.clientX - press.clientX) >= (LEAST_DRAG_PIXELS[event.pointerType] ?? LEAST_DRAG_PIXELS.mouse);
      timeline.select(isDrag ? [press, event].map((point) => timeline.timeAt(shareOf(point))).sort((a, b) => a - b) : null);
    }
  });
  for (const kind of ["pointerup", "pointercancel"]) {
    addEventListener(kind, ({ pointerId }) => {
      if (!pointers.delete(pointerId)) return;
      if (press && kind === "pointerup") timeline.finishSelection();
      timeline.select(null);
      press = pinch = null;
    });
  }
  // Browsers send a trackpad's pinch as the wheel with Ctrl held.
  chart.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const share = shareOf(event), notch = Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 40);
    timeline.show(timeline.timeAt(share), timeline.width * Math.exp(notch / 100), share);
  }, { passive: false });
}
