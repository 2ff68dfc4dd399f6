"""Running totals from energy sensors that start from zero again, as often as at every reading.

Such a sensor says so by a new `last_reset`. Rows begin with a Unix time and kWh.
"""

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import HOUR_S


def running_total(states: Doubles, old: Doubles, last: list[float] | None) -> tuple[Doubles, list[float]]:
    """The totals that carry on from `old`, and the new `last` state counted. A state is time, kWh and last reset."""
    states, old = _known(states), _known(old)
    if not last:
        # Until now it stated no resets, or was not read at all.
        last = [*(old[-1] if len(old) else (0, 0)), states[0, 2] if len(states) else 0]
    states = np.concatenate([[last], states[states[:, 0] > last[0]]])
    used = np.where(np.diff(states[:, 2]) != 0, states[1:, 1], np.diff(states[:, 1]))
    totals = used.cumsum() + (old[-1, 1] if len(old) else 0)
    return np.column_stack([states[1:, 0], totals]), states[-1].tolist()


def joined_by_sums(old: Doubles, hours: Doubles, recent: Doubles) -> Doubles:
    """The `recent` totals, after those that the hourly statistics give for the time since `old`.

    An hour's `state` is only its last reading. Its `sum` is Home Assistant's own running total, from another zero.
    """
    old, sums = _known(old), _known(hours[:, [0, 3]] + (HOUR_S, 0))
    if not len(sums):
        return recent
    if len(old):
        sums[:, 1] += _lead(old, sums, old[-1, 0] - HOUR_S)
        sums = sums[sums[:, 0] > old[-1, 0]]
    if not (len(recent) and len(sums)):
        return np.concatenate([sums, recent])
    return np.concatenate([sums[sums[:, 0] < recent[0, 0]], recent - (0, _lead(recent, sums, recent[0, 0]))])


def _lead(totals: Doubles, sums: Doubles, after_s: float) -> float:
    """How far `totals` are above `sums`, at the first hour's end after a time."""
    end_s, total = sums[min(int(np.searchsorted(sums[:, 0], after_s, "right")), len(sums) - 1)]
    return float(totals[max(np.searchsorted(totals[:, 0], end_s) - 1, 0), 1] - total)


def _known(rows: Doubles) -> Doubles:
    return rows[~np.isnan(rows[:, 1])]


def is_per_reading(kwh: Doubles) -> bool:
    """Whether the values are amounts and no total.

    They often fall twice running, unlike a total that resets. They keep turning and halving, unlike a net total.
    """
    known = kwh[~np.isnan(kwh)]
    falls = np.diff(known) < 0
    again, turns = np.sum(falls[1:] & falls[:-1]), np.sum(falls[1:] != falls[:-1])
    halvings = np.sum(falls & (known[1:] < known[:-1] / 2))
    return bool(again > max(3, 0.03 * len(falls)) and turns > 0.3 * len(falls) and halvings > 3)
