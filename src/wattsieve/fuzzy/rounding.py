"""Move rules' bounds to round numbers with room on both sides, and give each condition its centre and width."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats
from wattsieve.fuzzy.ranges import CONDITIONS
from wattsieve.fuzzy.sparse import ABOVE, BELOW, SparseRules


def rounded_rules(
    rules: Sequence[Doubles], table: Doubles, gains: Floats, grids: Sequence[Doubles], tolerance: float
) -> SparseRules:
    """`rules` are conditions × an input, its lowest value and its highest. The widest rule comes first.

    Each bound goes to the middle of those values in its input's grid that lose under `tolerance` of the rows' `gains`.
    """
    rules = [_merged(rule) for rule in rules]
    covered = np.array([_covers(rule, table) for rule in rules], bool).reshape(len(rules), len(gains))
    for number, rule in enumerate(rules):
        covered[number] = False
        for place, side in np.argwhere(np.isfinite(rule[:, 1:])):
            sign, one = 2 * side - 1, int(rule[place, 0])
            rule[place, side + 1] = sign * np.inf
            rows = _covers(rule, table) & ~covered.any(axis=0)
            grid = np.sort(sign * grids[one])
            rule[place, side + 1] = sign * _upper_bound(sign * table[one, rows], gains[rows], grid, tolerance)
        covered[number] = _covers(rule, table)
    true_rows = covered & (gains > 0)
    order = [n for n in np.argsort(-(true_rows * gains).sum(axis=1), kind="stable") if true_rows[n].any()]
    conditions = [
        [_condition(int(one), low, high, table[int(one), true_rows[n]], grids[int(one)]) for one, low, high in rules[n]]
        for n in order
    ]
    inputs, centres, widths, sides = np.reshape(conditions, (-1, CONDITIONS, 4)).transpose(2, 0, 1).copy()
    return SparseRules(inputs.astype(np.int64), centres, widths, sides.astype(np.int64))


def _covers(rule: Doubles, table: Doubles) -> Bools:
    values = table[rule[:, 0].astype(int)]
    return np.asarray(((values >= rule[:, 1:2]) & (values <= rule[:, 2:])).all(axis=0))


def _merged(rule: Doubles) -> Doubles:
    """With each input in one condition at most."""
    merged = rule.copy()
    merged[:, 1:] = -np.inf, np.inf
    for one, low, high in rule:
        first = merged[np.argmax(rule[:, 0] == one)]
        first[1:] = max(first[1], low), min(first[2], high)
    return merged


def _upper_bound(values: Doubles, gains: Floats, grid: Doubles, tolerance: float) -> float:
    """Infinite if a bound gains nothing."""
    totals = np.bincount(grid.searchsorted(values), gains, len(grid) + 1).cumsum()
    good = np.flatnonzero(totals >= totals.max() - tolerance)
    return np.inf if good[-1] == len(grid) else float(grid[good[len(good) // 2]])


def _condition(one: int, low: float, high: float, values: Doubles, grid: Doubles) -> tuple[int, float, float, int]:
    """A condition with one bound is centred on the median of the true `values` that it covers."""
    sides = BELOW * (low > -np.inf) + ABOVE * (high < np.inf)
    if sides == BELOW + ABOVE:
        return one, (low + high) / 2, (high - low) / 2, sides
    centre = float(grid[np.abs(grid - np.median(values)).argmin()])
    return one, centre, min(centre - low, high - centre) if sides else 0, sides
