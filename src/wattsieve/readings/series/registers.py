"""Cumulative energy registers: telling them from energy per interval, and their resets from their glitches."""

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Ints
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.readings.time.times import HOUR_MS

_LONGEST_DIP_ROWS = 2_000
# No counter that restarts each day reaches this.
_LIFETIME_WH = 200_000


def _changes(values: Doubles) -> tuple[Doubles, Doubles]:
    first = values[:200_000]
    known = first[np.isfinite(first)].astype(np.float64)
    return known, np.diff(known)


def only_rises(values: Doubles, least_rises: int = 8) -> bool:
    """Whether the values climb, but for a few resets and dips."""
    steps = _changes(values)[1]
    rises, falls = int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))
    return rises >= max(least_rises, 5 * falls)


def falls_short_of_restarting(values: Doubles) -> bool:
    """Whether climbing values keep falling back, but never as far as a counter that starts again from zero would."""
    known, steps = _changes(values)
    falls = steps < 0
    if np.count_nonzero(falls) < 3 or known[-1] - known[0] > steps[steps > 0].sum() / 2:
        return False
    landings = known[1:][falls]
    return bool(landings.min() > 2 * steps.max() and np.median(-steps[falls]) > 2 * steps.max())


def is_net(values: Doubles) -> bool:
    """Whether a register also runs backwards, as a net meter's does: it often falls, and by very little."""
    known, steps = _changes(values)
    falls = steps < 0
    if np.count_nonzero(falls) < max(3, 0.1 * np.count_nonzero(steps)) or not (falls[1:] & falls[:-1]).any():
        return False
    return bool(np.quantile(-steps[falls], 0.9) < 0.05 * max(np.median(np.abs(known)), np.ptp(known)))


def is_monotone_or_net(values: Doubles) -> bool:
    """Whether the values move as a register's could. Some meters count a circuit's energy downwards."""
    return only_rises(values, 0) or only_rises(-values[:200_000], 0) or is_net(values)


def is_register(watt_hours: Doubles, spacing_ms: int) -> bool:
    """Whether energy values are a meter's running total, where the header does not say."""
    known = _changes(watt_hours)[0]
    if len(known) < 2:
        return False
    too_high = np.median(np.abs(known)) * HOUR_MS / max(spacing_ms, 1) > MOST_WATTS / 2
    return only_rises(watt_hours) or bool(too_high and is_monotone_or_net(watt_hours))


def _glitches(ms: Ints, totals: Doubles, spacing_ms: int) -> Bools:
    """Readings that leap or dip and then return to where the count was."""
    glitches = np.zeros(len(totals), dtype=bool)
    resume = 0

    def is_impossible(row: int) -> bool:
        return bool((totals[row] - totals[row - 1]) * HOUR_MS > MOST_WATTS * (ms[row] - ms[row - 1]))

    for top in np.flatnonzero(np.diff(totals) < 0).tolist():
        if top < resume:
            continue
        if top and totals[top + 1] >= totals[top - 1] and (totals[top - 1] > 0 or is_impossible(top)):
            glitches[top] = True
            continue
        recovered = totals[top + 1 : top + _LONGEST_DIP_ROWS] >= totals[top]
        if not recovered.any():
            continue
        back = top + 1 + int(recovered.argmax())
        depth, leap = totals[top] - totals[top + 1], totals[back] - totals[back - 1]
        is_brief = ms[back] - ms[top] <= 3 * spacing_ms and totals[back] - totals[top] < leap / 4
        leaps_back = leap > depth / 2 and (is_brief or totals[top] > _LIFETIME_WH or is_impossible(back))
        if leaps_back or depth < 0.1 * totals[top]:
            glitches[top + 1 : back] = True
            resume = back
    return glitches


def register_watts(ms: Ints, totals: Doubles, spacing_ms: int) -> tuple[Ints, Doubles, int, int]:
    """The times of the good readings, mean watts between them, and the counts of glitches and of resets.

    `totals` are in watt-hours.
    """
    known = np.isfinite(totals)
    ms, totals = ms[known], totals[known].astype(np.float64)
    if is_net(totals) or only_rises(-totals[:200_000], 3):
        return ms, np.diff(totals) * HOUR_MS / np.diff(ms), 0, 0
    glitches = _glitches(ms, totals, spacing_ms)
    ms, totals = ms[~glitches], totals[~glitches]
    used = np.diff(totals)
    resets = np.flatnonzero(used < 0)
    # After a restart from zero the new total was all used since; after a change of meter, nothing is known.
    after = totals[resets + 1]
    paces = used * HOUR_MS / np.diff(ms)
    fastest = max(MOST_WATTS / 4, 1.5 * paces[paces < MOST_WATTS].max(initial=0))
    restarted = (after < totals[resets] / 2) & (after * HOUR_MS < fastest * (ms[resets + 1] - ms[resets]))
    used[resets] = np.where(restarted, np.maximum(after, 0), np.nan)
    return ms, used * HOUR_MS / np.diff(ms), int(glitches.sum()), len(resets)
