"""The always-on part of a split."""

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.summary import LEAST_DAYS_FOR_ALWAYS_ON, always_on_watts

# Where a named appliance seldom rests, the mains' own floor holds some of it, and what is left is often lower.
_LEFT_QUANTILE = 0.25


def floor_left(home: Recording, named: Floats) -> float:
    """The always-on watts that the `named` appliances' watts leave, or 0 if the readings are too short to show them."""
    left = (home.consumption - named)[~np.isnan(home.consumption)]
    if len(left) * home.period_s < LEAST_DAYS_FOR_ALWAYS_ON * DAY_S:
        return 0.0
    return max(min(always_on_watts(home.only(["mains"])) or 0.0, float(np.quantile(left, _LEFT_QUANTILE))), 0.0)
