"""Energy between any two times."""

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.recording import Recording

JOULES_PER_KWH = 3.6e6


@exact_kernel
def _integrate(watts: Floats, period_s: int, starts_s: Ints, ends_s: Ints) -> tuple[Doubles, Ints]:
    joules, known_s = np.zeros(len(starts_s)), np.zeros(len(starts_s), np.int64)
    for span in range(len(starts_s)):
        now, end = max(starts_s[span], 0), min(ends_s[span], len(watts) * period_s)
        row = now // period_s
        while now < end:
            until = min((row + 1) * period_s, end)
            if not np.isnan(watts[row]):
                joules[span] += np.float64(watts[row]) * (until - now)
                known_s[span] += until - now
            now, row = until, row + 1
    return joules, known_s


def kwh_between(grid: Recording, watts: Floats, starts_s: Ints, ends_s: Ints) -> tuple[Doubles, Ints]:
    """The kWh of `watts`, and the seconds with a reading, in each span of Unix time.

    `watts` lies on the rows of `grid`. A row on a boundary is shared between the spans by time.
    """
    joules, known_s = _integrate(watts, grid.period_s, _along_rows(grid, starts_s), _along_rows(grid, ends_s))
    return joules / JOULES_PER_KWH, known_s


def _along_rows(grid: Recording, seconds: Ints) -> Ints:
    """Seconds from the start of the first row, without the time that the recording skips."""
    rows = grid.row_at(seconds)
    return np.asarray(rows * grid.period_s + np.minimum(seconds - grid.time_of(rows), grid.period_s))
