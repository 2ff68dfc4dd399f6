"""Choose the rows that trees learn from. Most rows are plainly off, so informative ones are drawn more often."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int16s, Int32s, Ints
from wattsieve.features.matrix import FeatureMatrix
from wattsieve.signal import windows


@dataclass(frozen=True)
class Sample:
    """Features × rows, where `columns` are the features' rows in the feature matrix. `weights` undo the draw's bias."""

    table: Int16s
    columns: Ints
    watts: Floats
    is_on: Bools
    weights: Floats

    def narrowed(self, columns: Ints, every: int) -> "Sample":
        """Only some features, and one row in `every`."""
        rows = slice(None, None, every)
        table, watts, is_on = self.table[columns, rows].copy(), self.watts[rows].copy(), self.is_on[rows].copy()
        return Sample(table, self.columns[columns], watts, is_on, self.weights[rows])


@dataclass(frozen=True)
class LabelledRows:
    """One appliance in one home: the home's features, and its `watts`, with NaN for unknown."""

    matrix: FeatureMatrix
    appliance: int
    watts: Floats
    on_watts: float

    @property
    def is_on(self) -> Bools:
        """False where it is off, or unknown."""
        return self.watts >= self.on_watts

    def interest(self) -> Floats:
        """How much each row can teach: where it is on, where a load could pass for it, where the first pass erred."""
        if not self.matrix.first_estimates:
            return first_interest(self.matrix.mains.excess, self.watts, self.on_watts)
        is_on, probability = self.is_on, self.matrix.first_estimates[self.appliance].probability
        suspected = windows.highest(probability, 2, 2) * np.float32(0.001)
        interest = 0.02 + 0.3 * np.maximum(is_on, suspected) + np.sqrt(np.abs(probability * np.float32(0.001) - is_on))
        return _by_watts(interest, is_on, self.watts)

    def owns_steps(self, rows: Ints) -> Bools:
        """Whether the appliance made most of the mains' step at each of `rows`."""
        near = 1 if self.matrix.mains.period_s > 20 else 2
        change = self.watts.take(rows + near, mode="clip") - self.watts.take(rows - near - 1, mode="clip")
        return np.asarray(change / self.matrix.mains.steps.sizes[rows] > 0.5)


def first_interest(excess: Int32s, watts: Floats, on_watts: float) -> Floats:
    """How much each row can teach, with no earlier estimate to go by. Rows whose `watts` are unknown get 0."""
    is_on = watts >= on_watts
    interest = 0.1 + 0.4 * (excess > 150) + (excess > 800) + is_on * 0.3 / max(float(is_on.mean()), 0.06)
    return _by_watts(interest, is_on, watts)


def _by_watts(interest: Doubles, is_on: Bools, watts: Floats) -> Floats:
    return np.asarray(np.nan_to_num(interest * (1 + is_on * watts / 2000)), np.float32)


def draw_rows(interests: Sequence[Floats], count: int, random: np.random.Generator) -> tuple[list[Ints], Floats]:
    """About `count` rows over all homes, each with a chance in proportion to its interest, and 1 / that chance."""
    interest = np.concatenate(interests)
    scale = count / max(float(interest.sum(dtype=np.float64)), 1e-9)
    for _ in range(2):
        scale *= count / max(float(np.minimum(interest * scale, 1).sum(dtype=np.float64)), 1.0)
    chance = np.minimum(interest * scale, 1)
    drawn = np.flatnonzero(random.random(len(chance), np.float32) < chance)
    bounds = pairwise(np.cumsum([0, *map(len, interests)]))
    return [drawn[(drawn >= first) & (drawn < end)] - first for first, end in bounds], 1 / chance[drawn]


def draw_sample(
    labelled: Sequence[LabelledRows], count: int, random: np.random.Generator, steps: bool = False
) -> Sample:
    """A sample of rows. With `steps`, only where the mains steps, and on means that the step is its own."""
    interests = [one.interest() * (one.matrix.mains.steps.sizes != 0 if steps else True) for one in labelled]
    drawn, weights = draw_rows(interests, count, random)
    pairs = list(zip(labelled, drawn, strict=True))
    table = np.hstack([one.matrix.take(one.appliance, one.matrix.key_rows.keys[rows]) for one, rows in pairs])
    watts = np.concatenate([one.watts[rows] for one, rows in pairs])
    is_on = np.concatenate([one.owns_steps(rows) if steps else one.is_on[rows] for one, rows in pairs])
    return Sample(table, np.arange(len(table)), watts, is_on, weights)
