"""A hidden Markov model of a charger that draws one power, on top of a home's own background.

A session is a row in which charging starts, any number of full rows, and a row in which it stops. The background is the
rest of the use. In a row that the charger only partly fills it is unknown, so the next row is compared with the last
one in which it was known.
"""

from typing import Any

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Int32s, Ints
from wattsieve.core.kernels import exact_kernel, inlined

# BRIEF is the second row of a session that fills no row.
OFF, STARTING, FULL, STOPPING, BRIEF = range(5)
MOVES = (
    (OFF, OFF), (OFF, STARTING), (STARTING, OFF), (STARTING, BRIEF), (BRIEF, OFF),
    (STARTING, FULL), (FULL, FULL), (FULL, STOPPING), (STOPPING, OFF),
)  # fmt: skip
INTO_FULL = slice(5, 7)
_FROM, _TO = np.array(MOVES).T.copy()
# The background's bins are 37 W wide at first, and 12% wide at the top, which is 30 kW.
BINS, _GRAIN = 40, 10
EDGES = 300 * np.expm1(0.115 * np.arange(BINS + 1))
_BIN_OF = np.searchsorted(EDGES, np.arange(0, EDGES[-1], _GRAIN), "right") - 1
_PER_WATT = 1 / np.diff(EDGES)
# A full row may fall this far short of the charger's watts.
_LEAST_FULL = 0.96


def bins_of(watts: Int32s) -> Ints:
    """The background's bin for each of `watts`."""
    return _BIN_OF.take(watts // _GRAIN, mode="clip")


@inlined
def _bin(watts: Any) -> Any:
    return _BIN_OF[min(max(watts, 0) // _GRAIN, len(_BIN_OF) - 1)]


@inlined
def _density(below: Any, rows: Any, time: Any, last: Any, now: Any) -> Any:
    return (below[rows, time, last, now + 1] - below[rows, time, last, now]) * _PER_WATT[now]


@inlined
def _between(below: Any, rows: Any, time: Any, last: Any, low: Any, high: Any, into: Any) -> Any:
    """The chance that the background is from the start of bin `low` to `into` watts into bin `high`."""
    return below[rows, time, last, high] - below[rows, time, last, low] + into * _density(below, rows, time, last, high)


@exact_kernel
def move_weights(watts: Int32s, times: Ints, level: int, below: Doubles, chances: Doubles) -> Doubles:
    """Rows × `MOVES`: each move's chance, times the density of the row's `watts` after it, for a charger of `level` W.

    `times` number the rows' times of day. `below[rows - 1, time, last, edge]` is the chance that the background is
    under one of the `EDGES` if it was in the bin `last` so many rows before. `chances` is times × moves.
    """
    weights = np.zeros((len(watts), len(MOVES)))
    # The background's bins in the last three rows if the charger was off, and in the last two if it was full.
    off_1 = off_2 = off_3 = _bin(watts[0])
    full_1 = full_2 = _bin(watts[0] - level)
    for row in range(len(watts)):
        use, time = watts[row], times[row]
        off, full = _bin(use), _bin(use - level)
        into = min(max(use, 0), EDGES[-1]) - EDGES[off]
        weights[row, 0] = _density(below, 0, time, off_1, off)
        weights[row, 1] = _between(below, 0, time, off_1, full, off, into) / level
        weights[row, 2] = _density(below, 1, time, off_2, off)
        weights[row, 3] = _between(below, 1, time, off_2, full, off, into) / level
        weights[row, 4] = _density(below, 2, time, off_3, off)
        if use >= _LEAST_FULL * level:
            weights[row, 5] = _density(below, 1, time, off_2, full)
            weights[row, 6] = _density(below, 0, time, full_1, full)
        weights[row, 7] = _between(below, 0, time, full_1, full, off, into) / level
        weights[row, 8] = _density(below, 1, time, full_2, off)
        for move in range(len(MOVES)):
            weights[row, move] *= chances[time, move]
        off_1, off_2, off_3, full_1, full_2 = off, off_1, off_2, full, full_1
    return weights


@exact_kernel
def forward(weights: Doubles, is_off: Bools) -> tuple[Doubles, Doubles]:
    """Each state's chance given the rows so far, as rows × states, and each row's density given those before it.

    The charger is off before the first row and in the rows that are `is_off`, across which nothing carries.
    """
    length = len(weights)
    states, densities = np.zeros((length + 1, BRIEF + 1)), np.empty(length)
    states[0, OFF] = 1
    for row in range(length):
        total = 0.0
        for move in range(len(MOVES)):
            if _TO[move] == OFF or not is_off[row]:
                part = states[row, _FROM[move]] * weights[row, move]
                states[row + 1, _TO[move]] += part
                total += part
        for state in range(BRIEF + 1):
            states[row + 1, state] /= total
        densities[row] = total
    return states, densities


@exact_kernel
def backward(weights: Doubles, is_off: Bools, states: Doubles, densities: Doubles) -> Doubles:
    """The chance of each move into each row given all the rows, as rows × `MOVES`, from the results of `forward`."""
    moves, later, earlier = np.zeros_like(weights), states[-1].copy(), np.zeros(BRIEF + 1)
    for row in range(len(weights) - 1, -1, -1):
        earlier[:] = 0
        if is_off[row]:
            later[OFF] = 1
        for move in range(len(MOVES)):
            if states[row + 1, _TO[move]] > 1e-200:
                share = states[row, _FROM[move]] * weights[row, move] / densities[row] / states[row + 1, _TO[move]]
                moves[row, move] = share * later[_TO[move]]
                earlier[_FROM[move]] += moves[row, move]
        later, earlier = earlier, later
    return moves
