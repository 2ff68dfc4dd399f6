"""A remix's background load. Each recorded hour is used many times, so it must differ every time.

Otherwise trees learn the background by heart, and take any load that they have not met for an appliance.
"""

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.training.remix.separation import SeparatedHome

# Standard deviations of the logarithms of the floor, of the pace, and of the watts of a first and a second layer.
_FLOOR_SPREAD, _PACE_SPREAD, _LAYER_SPREADS = 0.35, 0.25, (0.15, 0.3)
# Each drifts to a new value in about this time, which is too slow to look like any appliance.
_FLOOR_DRIFT_S, _LAYER_DRIFT_S = 16 * 3600, 4 * 3600


def _drifting(length: int, rows_apart: int, spread: float, random: np.random.Generator) -> Floats:
    """A factor near 1 for each row, in straight lines between random values."""
    knots = np.exp(random.normal(0, spread, length // rows_apart + 2))
    return np.asarray(np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots), np.float32)


def varied_background(
    home: SeparatedHome, length: int, second_layer_chance: float, random: np.random.Generator
) -> tuple[Floats, dict[str, Bools]]:
    """Inputs × `length` rows of background, and the rows in which it may still hold each appliance."""
    floor = np.quantile(home.background[:, ::7], 0.1, axis=1, keepdims=True).astype(np.float32)
    readings = floor * _drifting(length, _FLOOR_DRIFT_S // home.period_s, _FLOOR_SPREAD, random)
    unknown, recorded = {name: np.zeros(length, bool) for name in home.unknown}, home.background.shape[1]
    for spread in _LAYER_SPREADS[: 1 + (random.random() < second_layer_chance)]:
        pace = np.exp(random.normal(0, _PACE_SPREAD))
        rows = (np.arange(length) * pace + random.integers(recorded)).astype(np.int64) % recorded
        scale = _drifting(length, _LAYER_DRIFT_S // home.period_s, spread, random)
        readings += (home.background[:, rows] - floor) * scale
        for name, rows_unknown in home.unknown.items():
            unknown[name] |= rows_unknown[rows]
    return readings, unknown
