"""Pulses: a rise in the mains, and the matching fall that follows it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles, Int32s, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.signal.levels import LONGEST_PULSE_S
from wattsieve.signal.steps import Steps
from wattsieve.signal.windows import LARGEST, rows_in

# A fall matches a rise when their sizes differ by at most this share of the rise, after a few watts of noise.
_TOLERANCE = 0.3
_NOISE_WATTS = 4.0
# What a later fall must gain in fit, for each matching fall that it passes over.
_PASSING_COST = 0.06


@dataclass(frozen=True)
class Pulses:
    """`rows` is pulses × (row of the rise, row of the fall). `rises` and `falls` are their sizes, in positive watts."""

    rows: Ints
    rises: Int32s
    falls: Int32s
    period_s: int

    @classmethod
    def find(cls, steps: Steps, least: int, most: int = LARGEST, longest_s: int = LONGEST_PULSE_S) -> Self:
        """Those that rise by `least` to `most` watts, and last `longest_s` at most."""
        rows = pair_steps(steps.sizes, steps.excess, least, most, rows_in(longest_s, steps.period_s))
        return cls(rows, steps.sizes[rows[:, 0]], -steps.sizes[rows[:, 1]], steps.period_s)

    @property
    def watts(self) -> Doubles:
        """Each pulse's height: the mean of its rise and its fall."""
        return np.asarray((self.rises + self.falls) / 2)

    @property
    def seconds(self) -> Doubles:
        """Each pulse's length."""
        return np.asarray(np.diff(self.rows).ravel() * float(self.period_s))

    def means(self, values: Int32s) -> Doubles:
        """The mean of `values` over each pulse."""
        return means_over(values, self.rows)

    def owners(self, rank: Doubles, length: int) -> Ints:
        """For each of `length` rows, the pulse of the highest `rank` over it or next to it, or -1."""
        return covering(self.rows, np.argsort(rank, kind="stable"), 1, length)


def means_over(values: Int32s, rows: Ints) -> Doubles:
    """The mean of `values` over each of `rows`, which are pulses × (first row, end)."""
    totals = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return np.asarray(np.diff(totals[rows]).ravel() / np.diff(rows).ravel())


@exact_kernel
def pair_steps(sizes: Int32s, excess: Int32s, least: int, most: int, longest: int) -> Ints:
    """Pulses × (row of the rise, row of the fall), for rises of `least` to `most` watts, in order of the rise.

    Each rise picks its own best fall within `longest` rows, and before `excess` drops too low to hold the pulse.
    Rises do not compete for falls, which would let one choice travel without limit.
    """
    rises = np.flatnonzero((sizes >= least) & (sizes < most))
    pulses = np.empty((len(rises), 2), np.int64)
    count = 0
    for number in range(len(rises)):
        start = int(rises[number])
        rise = float(sizes[start])
        best, best_cost, passed = -1, _TOLERANCE, 0.0
        for row in range(start + 1, min(start + longest, len(sizes))):
            if sizes[row] < 0:
                mismatch = max(abs(rise + sizes[row]) - _NOISE_WATTS, 0.0) / rise
                if mismatch + passed < best_cost:
                    best, best_cost = row, mismatch + passed
                if mismatch < _TOLERANCE:
                    passed += _PASSING_COST
            if excess[row] < 0.6 * rise or passed >= best_cost:
                break
        if best >= 0:
            pulses[count, 0], pulses[count, 1] = start, best
            count += 1
    return pulses[:count]


@exact_kernel
def covering(pulses: Ints, order: Ints, margin: int, length: int) -> Ints:
    """The pulse over each row, or -1. Of several, the last in `order` wins. `margin` rows beside a pulse count too."""
    owners = np.full(length, -1, np.int64)
    for reach in (margin, 0):
        for pulse in order:
            for row in range(max(pulses[pulse, 0] - reach, 0), min(pulses[pulse, 1] + reach, length)):
                owners[row] = pulse
    return owners
