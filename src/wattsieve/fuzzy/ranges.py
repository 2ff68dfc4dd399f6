"""Conditions as ranges of bins, which is how the search for sparse rules tries them quickly.

A condition is an input, its first bin and its last. A rule is `CONDITIONS` of those.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel, kernel

BINS, CONDITIONS = 64, 4
# The condition that every row meets.
ANY = np.array([0, 0, BINS - 1])
Bins = NDArray[np.uint8]


@dataclass(frozen=True)
class Binned:
    """A table of whole numbers as bins, in both layouts. Bin `b` of an input starts at its `edges[b - 1]`."""

    edges: Doubles
    by_input: Bins
    by_row: Bins

    @classmethod
    def of(cls, table: Doubles, is_true: Bools) -> Self:
        """Bins that share the true rows equally. A value that many of them have gets a bin to itself."""
        ordered = np.sort(table[:, is_true], axis=1)
        edges = ordered[:, np.linspace(0, ordered.shape[1] - 1, BINS - 1).astype(int)]
        edges[:, -1] += 1
        edges[:, 1:] += edges[:, 1:] == edges[:, :-1]
        edges = np.sort(np.ascontiguousarray(edges), axis=1)
        bins = _bins(np.ascontiguousarray(table), edges)
        return cls(edges, bins, np.ascontiguousarray(bins.T))

    def covers(self, rule: Ints) -> Bools:
        """Whether each row meets all of a rule's conditions."""
        meets = [(self.by_input[one] >= first) & (self.by_input[one] <= last) for one, first, last in rule.tolist()]
        return np.asarray(np.logical_and.reduce(meets))

    def bounds(self, rule: Ints) -> Doubles:
        """A rule's conditions as an input, its lowest value and its highest."""
        starts = np.pad(self.edges, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        inputs, firsts, lasts = rule.T
        return np.column_stack([inputs, starts[inputs, firsts], starts[inputs, lasts + 1] - 1])


@exact_kernel
def _bins(table: Doubles, edges: Doubles) -> Bins:
    bins = np.empty(table.shape, np.uint8)
    for one in range(len(table)):
        for row in range(table.shape[1]):
            found = 0
            for step in (32, 16, 8, 4, 2, 1):
                found += step * (edges[one, found + step - 1] <= table[one, row])
            bins[one, row] = found
    return bins


@kernel
def covered_gains(bins: Bins, gains: Floats, rules: Ints) -> Doubles:
    """For each rule, the sum of `gains` over the rows that it covers. `bins` is inputs × rows."""
    totals, inside = np.empty(len(rules)), np.empty(len(gains), np.uint8)
    for number, rule in enumerate(rules):
        inside[:] = 1
        for condition in rule:
            values, first, last = bins[condition[0]], np.uint8(condition[1]), np.uint8(condition[2])
            for row in range(len(gains)):
                inside[row] &= (values[row] >= first) & (values[row] <= last)
        total = np.float32(0)
        for row in range(len(gains)):
            total += gains[row] * np.float32(inside[row])
        totals[number] = total
    return totals


@exact_kernel
def best_ranges(bins: Bins, gains: Floats, rows: Ints, cost: float) -> tuple[Ints, Doubles]:
    """Each input's condition with the most gain over `rows`, less `cost` for each bound, and that score.

    `bins` is rows × inputs. This is Kadane's search for the greatest sum, on a histogram of the gains.
    """
    inputs = bins.shape[1]
    sums = np.zeros((inputs, BINS), np.float32)
    for row in rows:
        gain, own = gains[row], bins[row]
        for one in range(inputs):
            sums[one, own[one]] += gain
    ranges, scores = np.zeros((inputs, 3), np.int64), np.full(inputs, -np.inf)
    for one in range(inputs):
        first, running = 0, 0.0
        for last in range(BINS):
            if running < -cost:
                first, running = last, -cost
            running += sums[one, last]
            score = running - cost * (last < BINS - 1)
            if score > scores[one]:
                scores[one], ranges[one, 0], ranges[one, 1], ranges[one, 2] = score, one, first, last
    return ranges, scores
