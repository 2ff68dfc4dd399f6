"""Machines with a motor and a heater, such as washers: their watts are one of two levels, and never in between.

One forest for the watts hedges, and gives half a heater to each of two machines. So a forest decides whether the
heater is on, and each level has its own forest for the watts.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Int16s, Int32s, Ints
from wattsieve.engines.context.boosting import Booster
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.sampling import Sample
from wattsieve.engines.decoders.probabilities import thousandths
from wattsieve.features.matrix import FeatureMatrix
from wattsieve.signal import windows
from wattsieve.signal.levels import LARGE_LOAD_WATTS, SMALL_STEP_WATTS
from wattsieve.signal.sparse import Means

# As shares of the heater's watts: a motor lies under the first, and few rows lie between the two.
_GAP = (0.25, 0.6)
_LEAST_MOTOR_SHARE, _LEAST_ROWS = 0.3, 100


def heating_rows(sample: Sample) -> Bools | None:
    """The rows in which the heater is on, or None if the appliance's watts are not of two levels."""
    watts, weights = sample.watts[sample.is_on], sample.weights[sample.is_on]
    if not len(watts):
        return None
    level = float(np.quantile(watts, 0.5, weights=watts * weights, method="inverted_cdf"))
    motor, under_heater = (np.average(watts < share * level, weights=weights) for share in _GAP)
    is_heating = sample.is_on & (sample.watts > level / 2)
    has_two_levels = motor > _LEAST_MOTOR_SHARE and under_heater - motor < motor / 2
    return is_heating if has_two_levels and level > LARGE_LOAD_WATTS and is_heating.sum() > _LEAST_ROWS else None


@dataclass(frozen=True)
class Heater:
    """A forest for whether the heater is `on` while its machine is, and one for the machine's `watts` if so.

    It is called on from `threshold` thousandths. A heater cannot switch unless the mains steps by `step_watts`, so
    the rows between two such steps, up to `reach_s` apart, vote together.
    """

    on: Forest
    watts: Forest
    threshold: int = 400
    step_watts: int = SMALL_STEP_WATTS[1]
    reach_s: int = 900

    @classmethod
    def fit(cls, booster: Booster, is_heating: Bools) -> tuple[Self, Forest]:
        """The heater, and a forest for the watts of the machine without it."""
        is_on = booster.sample.is_on
        heating = booster.relabelled(is_heating, is_on, 2 / 3).classifier()[0]
        motor, heater = (
            booster.relabelled(rows, is_on, share).regressor()[0]
            for rows, share in ((is_on & ~is_heating, 1 / 2), (is_heating, 1 / 4))
        )
        return cls(heating, heater), motor

    def among(self, columns: Ints) -> Self:
        """The same for a table of only those features."""
        return replace(self, on=self.on.among(columns), watts=self.watts.among(columns))

    def added(
        self, probability: Int32s, watts: Int32s, matrix: FeatureMatrix, table: Int16s, keys: Ints
    ) -> tuple[Int32s, Int32s]:
        """The machine's `probability` and `watts` in each row, with the heater's in their place where it is on.

        `table` has the features of the key rows numbered `keys`, which cover all rows with any `watts`.
        """
        mains, key_rows = matrix.mains, matrix.key_rows

        def where(rows: Ints, forest: Forest) -> Floats:
            is_wanted, by_key = np.zeros(len(key_rows.rows), bool), np.zeros(len(key_rows.rows), np.float32)
            is_wanted[key_rows.keys[rows]] = True
            wanted = np.flatnonzero(is_wanted[keys])
            by_key[keys[wanted]] = forest.predict_where(table, wanted)
            return np.asarray(by_key[key_rows.keys[rows]])

        running, heating = np.flatnonzero(watts > 0), np.zeros_like(probability)
        heating[running] = thousandths(where(running, self.on)) * probability[running] // 1000
        votes = Means(heating).between(mains.rows_of_steps(self.step_watts), mains.rows(self.reach_s))
        heating[running] = (heating[running] + votes(running)) // 2
        rows, probability, watts = running[heating[running] > self.threshold], probability.copy(), watts.copy()
        probability[rows], watts[rows] = heating[rows], windows.to_whole(np.maximum(where(rows, self.watts), 0))
        return probability, watts
