"""What the trees, which know no home in particular, make of a block of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Int32s, Ints
from wattsieve.features.evidence import Guess
from wattsieve.signal import edges
from wattsieve.signal.windows import LARGEST, rows_in

LONGEST_PULSE_S = 5400
_SMALL_WATTS = (35, 300)
_LEAST_LARGE_WATTS = 500
# Tables, because a vectorised log or exp may round a row differently by its place in the block.
_LOGARITHMS = np.log(np.arange(32_001).clip(1))
LOG_ODDS = np.log(np.arange(5, 1006) / np.arange(1005, 4, -1))


def nearness(values: Doubles | Int32s, usual: float, spread: float) -> Doubles:
    """1 at `usual`, falling away as a bell curve in the logarithm."""
    table = np.exp(-0.5 * ((_LOGARITHMS - np.log(usual)) / spread) ** 2)
    return np.asarray(table[np.clip(values, 0, len(table) - 1).astype(np.intp)])


@dataclass(frozen=True)
class Pulses:
    """Rises that a matching fall follows: pulses × (first row, end), and the size of each."""

    rows: Ints
    watts: Doubles
    seconds: Doubles

    def means(self, values: Int32s) -> Doubles:
        totals = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
        return np.asarray(np.diff(totals[self.rows]).ravel() / np.diff(self.rows).ravel())

    def spread(self, values: Doubles, rank: Doubles, length: int) -> Doubles:
        """For each row, `values` of the highest-ranking pulse over it or beside it, or 0."""
        return np.append(values, 0)[edges.covering(self.rows, np.argsort(rank, kind="stable"), 1, length)]


@dataclass(frozen=True)
class Readout:
    """Appliances × rows of the chance of on, in thousandths, and of the watts if so.

    `steps`, `floor` and the `excess` above it are the mains' own. `first_row` counts from the Unix epoch.
    `guesses` are the first pass's.
    """

    chances: Int32s
    watts: Int32s
    steps: Int32s
    excess: Int32s
    floor: Int32s
    has_reading: Bools
    period_s: int
    first_row: int
    guesses: Sequence[Guess] = ()

    def _pulses(self, least: int, most: int) -> Pulses:
        rows = edges.pair_steps(self.steps, self.excess, least, most, rows_in(LONGEST_PULSE_S, self.period_s))
        watts = (self.steps[rows[:, 0]].astype(float) - self.steps[rows[:, 1]]) / 2
        return Pulses(rows, watts, np.diff(rows).ravel() * float(self.period_s))

    @cached_property
    def small(self) -> Pulses:
        return self._pulses(*_SMALL_WATTS)

    @cached_property
    def large(self) -> Pulses:
        return self._pulses(_LEAST_LARGE_WATTS, LARGEST)
