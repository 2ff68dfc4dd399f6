"""Outdoor temperatures."""

from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.clock import HOUR_S

# Daily readings still serve, with an hour to spare for a change of the clocks.
_LONGEST_STEP_S = 25 * HOUR_S


@dataclass(frozen=True, eq=False)
class Weather:
    """Temperatures in `celsius` at rising Unix times, `seconds`. There is at least one, and none is NaN."""

    seconds: Ints
    celsius: Floats

    def at(self, seconds: Ints) -> Floats:
        """°C at some Unix times, interpolated. NaN where the nearest reading is over half a day away."""
        after = np.searchsorted(self.seconds, seconds)
        nearest = np.minimum(*(np.abs(self.seconds.take(at, mode="clip") - seconds) for at in (after - 1, after)))
        celsius = np.interp(seconds, self.seconds, self.celsius)
        return np.where(nearest <= _LONGEST_STEP_S / 2, celsius, np.nan).astype(np.float32)

    def means(self, starts_s: Ints, period_s: int) -> Floats:
        """Mean °C over the `period_s` seconds from each start, taken about hourly. NaN if any of it is unknown."""
        count = max(period_s // HOUR_S, 1)
        offsets_s = (2 * np.arange(count) + 1) * period_s // (2 * count)
        return np.asarray(self.at(np.add.outer(starts_s, offsets_s)).mean(axis=1))
