"""Times when a fridge or freezer rested for far longer than it does."""

from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.clock import iso_time
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.signal.runs import find_runs, rows_in_runs

_STEP_MARGIN_S, _STEP_TOLERANCE = 75, 0.4
_FLAT_S, _FLOOR_S = 3 * 3600, 14 * 86_400
# A fridge keeps food safe for about four hours. A model can lose sight of one all through a busy day.
_STOPPED_S, _STOPPED_ESTIMATE_S, _STOPPED_RESTS = 6 * 3600, 18 * 3600, 4


def find_stops(name: str, parts: Parts, ledger: Ledger, is_running: Bools, is_seen: Bools) -> list[dict[str, Any]]:
    """A `stopped` alert for each rest of appliance `name` that is far longer than its usual one.

    `is_running` and `is_seen` (it has a reading) are by ledger slot. Gaps do not count towards a rest.
    """
    rests = find_runs(~is_running)
    rests = rests[rests[:, 0] > 0]
    if not len(rests):
        return []
    seen_s = np.r_[0, np.cumsum(is_seen)] * SLOT_S
    lengths_s = seen_s[rests[:, 1]] - seen_s[rests[:, 0]]
    usual_s = float(np.median(lengths_s))
    limit_s = max(_STOPPED_ESTIMATE_S if parts.model else _STOPPED_S, _STOPPED_RESTS * usual_s)
    zone = parts.recording.zone
    return [
        {
            "appliance": name,
            "kind": "stopped",
            "since": iso_time(ledger.seconds[first], zone),
            "flagged": iso_time(ledger.seconds[np.searchsorted(seen_s, seen_s[first] + limit_s) - 1], zone),
            "until": iso_time(ledger.seconds[end], zone) if end < len(is_running) else None,
            "before": usual_s / 3600,
            "after": float(length_s) / 3600,
            "unit": "hours",
        }
        for (first, end), length_s in zip(rests, lengths_s, strict=True)
        if length_s >= limit_s
    ]


def false_positive_slots(name: str, parts: Parts, ledger: Ledger, runs: Ints, is_seen: Bools) -> Bools:
    """Slots in which a model's estimated `runs` are false: the mains shows no whole cycle, and is flat for hours."""
    grid, shows = parts.recording, _shown_by_mains(parts, runs)
    is_whole = shows[:-1].all(axis=1) & shows[1:].all(axis=1)
    if parts.model is None or not is_whole.any():
        return np.zeros(len(is_seen), np.bool_)
    cycle_s = float(np.median(np.diff(runs[:, 0])[is_whole])) * grid.period_s
    watts = ledger.watts(ledger.home["used"]).where(is_seen)
    window = watts.rolling(int(max(_FLAT_S, 3 * cycle_s)) // SLOT_S)
    # Flat at a higher level is a compressor that never rests, as in a heat wave.
    floor = np.minimum(window.min(), watts.rolling(_FLOOR_S // SLOT_S, min_periods=1).quantile(0.05))
    is_flat = np.asarray(window.max() - floor < ledger.watts(ledger.kwh[name]).quantile(0.95) / 2)
    unproven = find_runs(ledger.running_share(grid.time_of(runs[1:][is_whole])) == 0)
    has_flat = np.array([is_flat[first:end].any() for first, end in unproven], np.bool_)
    return rows_in_runs(unproven[has_flat], len(is_seen))


def _shown_by_mains(parts: Parts, runs: Ints) -> Bools:
    """Which starts and ends of estimated runs are steps of the usual size in the mains."""
    margin = max(_STEP_MARGIN_S // parts.recording.period_s, 1)
    rises = parts.used.take(runs + margin, mode="clip") - parts.used.take(runs - margin - 1, mode="clip")
    steps = pd.DataFrame(rises * [1, -1])
    typical = steps.median()
    return np.asarray(((steps - typical).abs() <= _STEP_TOLERANCE * typical) & (typical > 0))
