"""When the home looks asleep or empty. Both are proxies: a meter sees appliances, not people."""

from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.clock import DAY_MINUTES, clock_text, minute_of_day
from wattsieve.core.recording import DAY_S
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.totals import has_unmetered_generation, span_figures, stuck_slots
from wattsieve.signal.runs import find_runs

_STEP_MINUTES = 30
_QUIET_SHARE, _LEAST_SWING_WATTS = 0.2, 50
_SLEEP_HOURS, _SMALL_HOURS = (3, 14), (2, 5)
_LEAST_DAYS = 3
# Above a fridge and its defrost heater, and below anything that makes a meal or a hot drink.
_ACTIVE_WATTS = 400
# In a row this slow, a kettle averages out to about this much.
_ACTIVE_WATTS_IF_COARSE = 150

ASLEEP_PROXY = "the stretch around the small hours in which a typical day's power is in the lowest fifth of its range"


def find_occupancy(parts: Parts, ledger: Ledger) -> dict[str, Any] | None:
    """The `occupancy` figures: the hours at which the home looks `asleep`, and the spans in which it looks `empty`.

    None where the readings are too slow, too few, of submeters alone, or mixed with unrecorded generation.
    """
    watts = ledger.timed_watts.mask(stuck_slots(parts, ledger))
    if not parts.has_mains or has_unmetered_generation(parts, ledger) or watts.count() * SLOT_S < _LEAST_DAYS * DAY_S:
        return None
    rise = _ACTIVE_WATTS_IF_COARSE if parts.recording.is_coarse or parts.recording.coarse_spans else _ACTIVE_WATTS
    is_quiet = (watts < watts.quantile(0.05) + rise).to_numpy()
    spans = find_runs(is_quiet, shortest_run=DAY_S // SLOT_S)
    spans_s = ledger.seconds[spans - np.array([0, 1])] + [0, SLOT_S]
    return {
        "asleep": _quiet_hours(watts),
        "asleep_proxy": ASLEEP_PROXY,
        "empty": [span_figures(span, parts.recording.zone) for span in spans_s],
        "empty_proxy": f"a day or more of unbroken readings, none {rise} W above the home's resting level",
    }


def _quiet_hours(watts: "pd.Series[float]") -> dict[str, str] | None:
    times = minute_of_day(pd.DatetimeIndex(watts.index)) // _STEP_MINUTES
    # Capped, so that a few late nights or timed washes do not count as the habit.
    capped = watts.clip(upper=watts.groupby(times).transform("quantile", 0.75).to_numpy())
    typical = capped.groupby(times).mean().reindex(range(DAY_MINUTES // _STEP_MINUTES))
    swing = typical.quantile(0.85) - typical.min()
    if not swing >= _LEAST_SWING_WATTS:
        return None
    # Two days end to end, so that a night can begin before midnight. A working day is as quiet, but is no night.
    runs = find_runs(np.tile(typical <= typical.min() + _QUIET_SHARE * swing, 2)) * _STEP_MINUTES
    nights = runs[(runs[:, 0] < DAY_MINUTES + _SMALL_HOURS[1] * 60) & (runs[:, 1] > DAY_MINUTES + _SMALL_HOURS[0] * 60)]
    first, end = max(nights, key=lambda night: night[1] - night[0], default=(0, 0))
    if not _SLEEP_HOURS[0] * 60 <= end - first <= _SLEEP_HOURS[1] * 60:
        return None
    return {"from": clock_text(first % DAY_MINUTES), "to": clock_text(end % DAY_MINUTES)}
