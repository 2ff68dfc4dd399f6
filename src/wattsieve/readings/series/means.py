"""Time-weighted means of a step function over the rows of a regular grid."""

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.readings.parsed import Values
from wattsieve.readings.time.spacing import as_array

_BLOCK_ROWS = 1 << 16


def _edges_up_to(edges: Ints | range, ms: int) -> int:
    """How many edges are at or before a time."""
    if isinstance(edges, range):
        return min(max((ms - edges.start) // edges.step + 1, 0), len(edges))
    return int(np.searchsorted(edges, ms, side="right"))


def weighted_means(edges: Ints | range, watts: Values, grid: range, keeps_energy: bool) -> Floats:
    """Mean watts in each row of `grid`, where each of `watts` holds between two `edges`. Times are milliseconds.

    A row is NaN if under half of it is known. If it `keeps_energy`, any known part is spread over the whole row.
    """
    means = np.full(len(grid), np.nan, np.float32)
    rows = max(min(_BLOCK_ROWS, _BLOCK_ROWS * len(grid) // len(watts)), 1)
    for first in range(0, len(grid), rows):
        block = grid[first : first + rows]
        length = len(block) * grid.step
        low = max(_edges_up_to(edges, block.start) - 1, 0)
        high = min(_edges_up_to(edges, block.start + length), len(watts))
        if low >= high:
            continue
        at, piece = as_array(edges[low : high + 1]) - block.start, watts[low:high]
        at[0], at[-1] = max(at[0], 0), min(at[-1], length)
        unknown, result = np.isnan(piece), means[first : first + rows]
        if at[0] == 0 and at[-1] == length and not unknown.any():
            result[:] = _integrals(at, piece, grid.step, len(block)) / grid.step
            continue
        energy = _integrals(at, np.nan_to_num(piece), grid.step, len(block))
        covered = _integrals(at, ~unknown, grid.step, len(block))
        # A lone row may be longer than all of the readings.
        enough = covered > 0 if keeps_energy or len(grid) == 1 else covered >= grid.step / 2
        np.divide(energy, grid.step if keeps_energy else covered, out=result, where=enough, casting="same_kind")
    return means


def _integrals(edges: Ints, values: Values, step: int, rows: int) -> Doubles:
    """The integral, over each of `rows` of length `step` from 0, of `values` that hold between `edges`.

    It is the value at the row's start throughout, and each change for the rest of its row. That needs no search.
    """
    levels = np.zeros(len(values) + 2)
    levels[1:-1] = values
    bounds = (edges + (step - 1)) // step
    changes = levels[1:] - levels[:-1]
    changes *= bounds * step - edges
    integrals: Doubles = levels.take(np.bincount(bounds, minlength=rows)[:rows].cumsum())
    integrals *= step
    integrals += np.bincount(bounds, changes, rows + 1)[1:]
    return integrals
