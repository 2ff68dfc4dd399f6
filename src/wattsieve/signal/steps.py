"""Where a load of known watts is on, from the steps of the mains alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s, Ints
from wattsieve.signal import edges, windows
from wattsieve.signal.windows import rows_in

# Longer than a car takes to charge, so that a charge stands above the floor.
_FLOOR_S = 16 * 3600
# A heater's watts follow the square of the voltage, which wanders by a few per cent.
_SPREAD = 0.05
_NOISE_WATTS = 8.0
_SWITCHING_COST = 2.4
_COST_OF_AN_HOUR_ON = 0.3
_GAIN_OF_A_SURPRISING_HOUR = 15
# Up to this, a high mains says only that people are at home.
_BUSY_WATTS = 1500


@dataclass(frozen=True)
class Steps:
    """A mains trace in whole watts with its gaps bridged, the step into each row, and its height above the floor."""

    watts: Int32s
    sizes: Int32s
    excess: Int32s
    period_s: int

    @classmethod
    def of(cls, mains: Floats, period_s: int) -> Self:
        watts = windows.bridged(mains, period_s)
        excess = watts - windows.opening(watts, rows_in(_FLOOR_S, period_s))
        return cls(watts, edges.step_sizes(watts), excess, period_s)

    def clean_pulses(self, least_watts: int) -> tuple[Ints, Doubles]:
        """Pulses × (rise, fall) that fall by what they rose and hold a level between, and each one's watts."""
        longest = rows_in(_FLOOR_S, self.period_s)
        pulses = edges.pair_steps(self.sizes, self.excess, least_watts, windows.LARGEST, longest)
        rise, fall = self.sizes[pulses[:, 0]].astype(float), -self.sizes[pulses[:, 1]].astype(float)
        is_clean = (np.abs(rise - fall) < 2 * _SPREAD * rise + _NOISE_WATTS) & (pulses[:, 1] - pulses[:, 0] > 1)
        return pulses[is_clean], (rise + fall)[is_clean] / 2

    def runs_at(self, level: float) -> Ints:
        """Runs × (first row, end) of a load of `level` watts: the on and off path that best explains the steps.

        One clear edge can carry another that is blurred by a second load, but the mains must hold the load throughout.
        """
        at = np.flatnonzero(np.abs(self.sizes) > 0.3 * level)
        if len(at) < 2:
            return np.empty((0, 2), np.int64)
        sizes, spread = self.sizes[at].astype(float), _SPREAD * level + _NOISE_WATTS
        gains = np.log1p((sizes / spread) ** 2) - np.log1p(((np.abs(sizes) - level) / spread) ** 2) - _SWITCHING_COST
        # A row beside a step may be on for only part of its time.
        held = np.where(np.abs(windows.shifted(self.sizes, 1)) > 0.3 * level, windows.shifted(self.excess, -1), 0)
        held = np.maximum(held, np.where(np.abs(self.sizes) > 0.3 * level, windows.shifted(self.excess, 1), 0))
        can_hold = np.minimum.reduceat(np.maximum(held, self.excess), at) >= level - 1.5 * spread
        per_hour = _COST_OF_AN_HOUR_ON - _GAIN_OF_A_SURPRISING_HOUR * (level > _BUSY_WATTS) * self._surprise(level)
        costs = np.add.reduceat(per_hour, at) * self.period_s / 3600
        return at[_best_path(gains, sizes > 0, np.where(can_hold, costs, np.inf))]

    def _surprise(self, level: float) -> Doubles:
        """0 to 1 for each row: how much likelier its height is with the load than without."""
        bins = self.excess // max(int(level / 4), 1)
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
