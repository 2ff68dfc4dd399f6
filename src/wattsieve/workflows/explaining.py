"""Why a split gave each appliance the watts that it did, at one time."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, Unpack

import numpy as np

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.arrays import Bools, Floats, true_runs
from wattsieve.core.clock import iso_time, minute_of_day, wall_times
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.explaining import Explainer, outcome_of
from wattsieve.engines.sharing import within_mains
from wattsieve.models.mixed_split import slower
from wattsieve.models.model import Model
from wattsieve.models.naming import Names
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.options import checked_date_order
from wattsieve.readings.series.grid import typed_time_ms
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load

# Verdicts need a split, and one reading is not worth a long one. At the engine's period: about six weeks at 6 s.
_MOST_JUDGED_ROWS = 600_000


@takes_options
def explain(
    source: Source,
    model: Model | FilePath | None = None,
    *,
    at: str | datetime,
    appliances: Listed = None,
    names: Names = None,
    location: Place = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Say why a split gives each appliance the watts that it does, at one time.

    - `at`: the time, as text or a datetime. With no offset, it is in the home's zone.

    The other arguments are as for `disaggregate`.

    Returns what `wattsieve explain --json` prints: the row's `start`, `end` and `mains`, and for each of `appliances`
    its `watts`, the `reason`, and any `rule` that fired, with its `conditions`.
    """
    loaded, reading = load(model), read_options(options, appliances)
    recording = read_recording(source, reading)
    time_s = typed_time_ms(at, "at", recording.zone, checked_date_order(reading.date_order)) // 1000
    if not recording.start_s <= time_s < recording.end_s:
        first, last = (iso_time(second, recording.zone) for second in (recording.start_s, recording.end_s))
        raise InputError("time_outside_readings", recording.source, at=at, first=first, last=last)
    return explain_split(loaded.split(recording, reading.appliances, names, location), time_s)


def explain_split(split: Split, time_s: int) -> dict[str, Any]:
    """`explain`, at a Unix time within the split's readings."""
    route, readings = _source_at(split, time_s)
    rows = route.split_rows(readings, first := int(readings.row_at(time_s)), first + 1)
    block = rows.context
    row, zone = int(block.row_at(time_s)), block.zone
    if np.isnan(rows.watts.channels["other"][0]) or np.isnan(block.consumption[row]):
        raise InputError("no_split_at_time", readings.source, at=iso_time(time_s, zone))
    watts, other = within_mains(rows.estimate.watts, block.consumption)
    explainers, appliances = route.engine.explainers(), {}
    verdicts, notes = _verdicts_near(split, route, time_s)
    for name, own, is_on in zip(rows.appliances, watts, rows.estimate.is_on, strict=True):
        if name in split.shown and name not in route.engine.absent:
            known = {"verdict": verdicts[name], "fidelity": route.checks[name].fidelity}
            appliances[name] = _appliance(name, explainers[name], own, is_on, block, row) | known
    start_s, end_s = block.time_of([row, row + 1]).tolist()
    return {
        "start": iso_time(start_s, zone),
        "end": iso_time(end_s, zone),
        "mains": round(float(block.consumption[row]), 1),
        "usual_mains": _usual_watts(readings, start_s) if block.is_coarse else None,
        "other": round(float(other[row]), 1),
        "appliances": appliances,
        "notes": [*split.readings.notes, *split.notes, *notes],
    }


def _verdicts_near(split: Split, route: Route, time_s: int) -> tuple[dict[str, str], list[Message]]:
    """The split's verdicts. If `route` would split many rows for them, those of the weeks around a time, and a note."""
    readings = split.readings
    most = _MOST_JUDGED_ROWS * route.engine.periods_.averaging_factor(readings)
    if len(readings) <= most or route is not split.route:
        return split.verdicts, []
    first = min(max(int(readings.row_at(time_s)) - most // 2, 0), len(readings) - most)
    near = readings.rows(first, first + most)
    start, end = (iso_time(second, near.zone)[:10] for second in (near.start_s, near.end_s - 1))
    return Split(route, near).verdicts, [Message("verdicts_of_nearby_weeks", start=start, end=end)]


def _source_at(split: Split, time_s: int) -> tuple[Route, Recording]:
    """The route that split this time, and the unbroken readings that it read."""
    readings, (route, *coarser) = split.readings, split.routes
    while coarser and readings.coarse_rows[readings.row_at(time_s)]:
        readings, route = slower(readings), coarser.pop(0)
    for segment in readings.segments():
        if segment.start_s <= time_s < segment.end_s:
            return route, segment
    raise InputError("no_split_at_time", readings.source, at=iso_time(time_s, readings.zone))


def _appliance(name: str, how: Explainer, watts: Floats, is_on: Bools, block: Recording, row: int) -> dict[str, Any]:
    is_on = watts >= how.rule_set.on_watts if how.rule_set else is_on & (watts > 0)
    firing = how.fire(block, row) if how.fire else None
    outcome = outcome_of(bool(is_on[row]), firing)
    if firing is None:
        reason = how.words
    elif how.rule_set:
        reason = Message(outcome if firing.rule else "no_rules_found", rule=firing.rule)
    else:
        says = "on" if firing.says_on else "off"
        code = "blend_agrees" if firing.says_on == is_on[row] else "blend_overruled"
        reason = Message(code, says=says, rule=firing.rule, share=firing.strength)
    return {
        "watts": round(float(watts[row]), 1),
        "is_on": bool(is_on[row]),
        "outcome": outcome,
        "reason": reason,
        "method": how.words,
        "rule": firing.rule if firing and firing.rule else None,
        "strength": firing.strength if firing else None,
        "conditions": [asdict(one) for one in firing.conditions] if firing else [],
        "run": _run(watts, is_on, block, row) if is_on[row] and name != ALWAYS_ON and not block.is_coarse else None,
    }


def _run(watts: Floats, is_on: Bools, block: Recording, row: int) -> dict[str, Any] | None:
    """The stretch in which it draws at least half of a row's watts, and the mains' steps at its ends, if both show."""
    runs = true_runs(is_on & (watts >= watts[row] / 2))
    first, end = runs[np.searchsorted(runs[:, 1], row, side="right")].tolist()
    if first < 2 or end > len(block) - 2:
        return None
    # A switch often falls inside a row, so each step is taken over one more row on each side, where the run has one.
    mains, inner = block.consumption, int(end - first > 2)
    rise, fall = mains[first + inner] - mains[first - 2], mains[end - 1 - inner] - mains[end + 1]
    if np.isnan(rise + fall):
        return None
    start, stop = (iso_time(second, block.zone) for second in block.time_of([first, end]))
    sizes = {"watts": watts[first:end].mean(), "mains_rise": rise, "mains_fall": fall}
    return {"start": start, "end": stop, **{key: round(float(size)) for key, size in sizes.items()}}


def _usual_watts(readings: Recording, start_s: int) -> float | None:
    """The median use at this time of day, over all the days. None if a row is a day or more."""
    if readings.period_s >= DAY_S:
        return None
    minutes = minute_of_day(wall_times(readings.seconds, readings.zone))
    return round(float(np.nanmedian(readings.consumption[minutes == minutes[readings.row_at(start_s)]])), 1)
