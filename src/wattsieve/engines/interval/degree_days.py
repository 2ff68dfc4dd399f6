"""Daily use as a base load, plus heating and cooling that rise with the degrees past a balance point."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import scipy

from wattsieve.core.arrays import Doubles

# Balance points to try, in °C: the usual ranges of variable-base degree-day methods.
_HEATING_BELOW, _COOLING_ABOVE = (10.0, 13.0, 16.0, 19.0), (19.0, 22.0, 25.0)


def degrees(celsius: Doubles, heating_below: float, cooling_above: float) -> Doubles:
    """Heating and cooling degrees, as 2 × rows."""
    return np.maximum([heating_below - celsius, celsius - cooling_above], 0)


@dataclass(frozen=True)
class DegreeDays:
    """Mean watts = `base` + `heating` × degrees below `heating_below` + `cooling` × degrees above `cooling_above`.

    `explained` is the share of the variance between readings that this accounts for.
    """

    base: float = 0.0
    heating: float = 0.0
    cooling: float = 0.0
    heating_below: float = _HEATING_BELOW[0]
    cooling_above: float = _COOLING_ABOVE[0]
    explained: float = 0.0

    @classmethod
    def fit(cls, watts: Doubles, celsius: Doubles, readings: np.ndarray | None = None) -> Self:
        """Least squares with no negative term, on days' mean `watts` and `celsius`.

        `readings` numbers the reading that each day belongs to, from 0, where one reading covers many days.
        """
        numbers = np.arange(len(watts)) if readings is None else readings
        counts = np.bincount(numbers)
        if len(counts) < 3:
            return cls()
        target, fits = np.bincount(numbers, watts) / counts, []
        for points in product(_HEATING_BELOW, _COOLING_ABOVE):
            terms = [np.ones(len(counts)), *(np.bincount(numbers, one) / counts for one in degrees(celsius, *points))]
            (base, heating, cooling), error = scipy.optimize.nnls(np.column_stack(terms), target)
            explained = max(1 - float(error) ** 2 / max(float(target.var()) * len(target), 1.0), 0.0)
            fits.append(cls(float(base), float(heating), float(cooling), *points, explained))
        return max(fits, key=lambda fit: fit.explained)

    def watts(self, celsius: Doubles) -> Doubles:
        """Heating and cooling at each daily mean temperature, as 2 × rows."""
        return degrees(celsius, self.heating_below, self.cooling_above) * [[self.heating], [self.cooling]]
