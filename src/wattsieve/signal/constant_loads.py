"""Loads that switch between off and one level, found from the steps of the mains alone."""

import numpy as np
from scipy import ndimage

from wattsieve.core.arrays import Bools, Doubles, Ints
from wattsieve.signal import windows
from wattsieve.signal.levels import BUSY_WATTS
from wattsieve.signal.steps import Steps

# A heater's watts follow the square of the voltage, which wanders by a few per cent.
_SPREAD = 0.05
_NOISE_WATTS = 8.0
# Scores, in log odds. An hour is surprising if the mains is seldom so high without this load.
_SWITCHING_COST = 2.4
_COST_OF_AN_HOUR_ON = 0.3
_GAIN_OF_A_SURPRISING_HOUR = 15


def runs_at(steps: Steps, level: float) -> Ints:
    """Runs × (first row, end) of a load of `level` watts: the on and off path that best explains the steps.

    One clear edge can carry another that is blurred by a second load, but the mains must hold the load throughout.
    """
    at = np.flatnonzero(np.abs(steps.sizes) > 0.3 * level)
    if len(at) < 2:
        return np.empty((0, 2), np.int64)
    sizes, spread = steps.sizes[at].astype(float), _SPREAD * level + _NOISE_WATTS
    gains = np.log1p((sizes / spread) ** 2) - np.log1p(((np.abs(sizes) - level) / spread) ** 2) - _SWITCHING_COST
    # A row beside a step may be on for only part of its time.
    held = np.where(np.abs(windows.shifted(steps.sizes, 1)) > 0.3 * level, windows.shifted(steps.excess, -1), 0)
    held = np.maximum(held, np.where(np.abs(steps.sizes) > 0.3 * level, windows.shifted(steps.excess, 1), 0))
    can_hold = np.minimum.reduceat(np.maximum(held, steps.excess), at) >= level - 1.5 * spread
    per_hour = _COST_OF_AN_HOUR_ON - _GAIN_OF_A_SURPRISING_HOUR * (level > BUSY_WATTS) * _surprise(steps, level)
    costs = np.add.reduceat(per_hour, at) * steps.period_s / 3600
    return at[_best_path(gains, sizes > 0, np.where(can_hold, costs, np.inf))]


def _surprise(steps: Steps, level: float) -> Doubles:
    """0 to 1 for each row: how much likelier its height is with the load than without."""
    bins = steps.excess // max(int(level / 4), 1)
    counts = ndimage.uniform_filter1d(np.bincount(bins).astype(float), 3, mode="nearest") + 1
    return np.asarray(np.clip(np.log(counts[np.maximum(bins - 4, 0)] / counts[bins]) - 1, 0, 1))


def _best_path(gains: Doubles, is_rise: Bools, holding_costs: Doubles) -> Ints:
    """Pairs of a rise and a later fall, without overlap, that gain the most after the cost of staying on between."""
    off, on, began, best = 0.0, -np.inf, 0, -1
    chain: list[tuple[int, int, int]] = []
    before_on = -1
    for step, (gain, rises, cost) in enumerate(
        zip(gains.tolist(), is_rise.tolist(), holding_costs.tolist(), strict=True)
    ):
        if rises and off + gain > on:
            on, began, before_on = off + gain, step, best
        elif not rises and on + gain > off:
            off, best = on + gain, len(chain)
            chain.append((began, step, before_on))
        on -= cost
    pairs = []
    while best >= 0:
        began, ended, best = chain[best]
        pairs.append((began, ended))
    return np.array(pairs[::-1], np.int64).reshape(-1, 2)
