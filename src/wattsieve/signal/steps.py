"""Steps: the moments at which something in the home switches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Floats, Int32s
from wattsieve.core.kernels import exact_kernel
from wattsieve.signal import windows
from wattsieve.signal.levels import CHARGING_FLOOR_S


@dataclass(frozen=True)
class Steps:
    """The mains in whole `watts` with its gaps filled, the step into each row, and its `excess` above the floor."""

    watts: Int32s
    sizes: Int32s
    excess: Int32s
    period_s: int

    @classmethod
    def of(cls, mains: Floats, period_s: int, floor_s: int = CHARGING_FLOOR_S) -> Self:
        """From watts with NaN for gaps. The floor is the mains without the loads that last under `floor_s`."""
        watts = windows.gaps_filled(mains, period_s)
        excess = watts - windows.opening(watts, windows.rows_in(floor_s, period_s))
        return cls(watts, step_sizes(watts), excess, period_s)


@exact_kernel
def step_sizes(watts: Int32s) -> Int32s:
    """The signed size of the step into each row, or 0.

    Averaging smears a step over neighbouring rows, so the steepest row takes its neighbours' changes of the same sign.
    """
    # Each row's change, between two zeros. With no branch on the ends, the loop vectorises.
    changes, sizes = np.zeros(len(watts) + 2, np.int32), np.empty(len(watts), np.int32)
    changes[2:-1] = watts[1:] - watts[:-1]
    for row in range(len(watts)):
        change = changes[row + 1]
        sign = np.int32(1 if change > 0 else -1)
        earlier, later = np.maximum(sign * changes[row], 0), np.maximum(sign * changes[row + 2], 0)
        is_steepest = (abs(change) > earlier) & (abs(change) >= later)
        sizes[row] = change + sign * (earlier + later) if is_steepest else 0
    return sizes
