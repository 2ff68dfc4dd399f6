"""The time of year, which is most of what tells a heat pump that heats from one that cools."""

import numpy as np
from numpy.typing import ArrayLike

from wattsieve.core.arrays import Floats
from wattsieve.core.clock import DAY_MINUTES, YEAR_DAYS

_WARMEST_DAY = 200
# Nearer the equator than this, the seasons fade.
_TROPICS = 25


def hemisphere(latitude: float | None) -> float:
    """From 1 for north to -1 for south, by the latitude. Without one it is north, where nine people in ten live."""
    return 1.0 if latitude is None else float(np.clip(latitude / _TROPICS, -1, 1))


def warmth(minutes: ArrayLike, hemisphere: float) -> Floats:
    """The season in numbered minutes, from -1 in midwinter to 1 in midsummer."""
    days = np.asarray(minutes) // DAY_MINUTES
    return np.asarray(hemisphere * np.cos((days - _WARMEST_DAY) * (2 * np.pi / YEAR_DAYS)), np.float32)
