// Starts the page's charts. Importing any other module only defines things.
import { drawBars } from "bars";
import { drawCalendar } from "calendar";
import { data } from "data";
import { element } from "dom";
import { addMarking } from "marking";
import { unpack } from "readings";
import { addReasons } from "reasons";
import { Timeline } from "timeline";
import { addControls } from "timeline_controls";
import { addGestures } from "timeline_gestures";
import { addKeys } from "timeline_keys";

drawBars(element("bars-chart"), data.bars);
if (data.calendar) drawCalendar(element("calendar-chart"), data.calendar);

export const timeline = new Timeline(element("timeline-chart"), await Promise.all(data.timeline.channels.map(unpack)));
for (const add of [addGestures, addKeys, addControls]) add(timeline);
if (element("mark-mode")) addMarking(timeline, globalThis.marksKeeper);
if (data.reasons) addReasons(timeline);
document.body.dataset.ready = "true";
