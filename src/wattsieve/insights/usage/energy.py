"""Energy between any two times."""

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.insights.usage.local_days import true_edges

JOULES_PER_KWH = 3.6e6


@exact_kernel
def _integrate(watts: Floats, period_s: int, starts_s: Ints, ends_s: Ints) -> tuple[Doubles, Ints]:
    joules, known_s = np.zeros(len(starts_s)), np.zeros(len(starts_s), np.int64)
    for span in range(len(starts_s)):
        now, end = max(starts_s[span], 0), min(ends_s[span], len(watts) * period_s)
        row, total, seen_s = now // period_s, 0.0, 0
        while now < end:
            until = min((row + 1) * period_s, end)
            if not np.isnan(watts[row]):
                total += np.float64(watts[row]) * (until - now)
                seen_s += until - now
            now, row = until, row + 1
        joules[span], known_s[span] = total, seen_s
    return joules, known_s


def kwh_between(grid: Recording, watts: Floats, starts_s: Ints, ends_s: Ints) -> tuple[Doubles, Ints]:
    """The kWh of `watts`, and the seconds with a reading, in each span of Unix time.

    `watts` lies on the rows of `grid`. A row on a boundary is shared between the spans by time.
    """
    if grid.period_s >= DAY_S:
        rows_s = grid.time_of(np.arange(len(watts) + 1))
        if ((edges_s := true_edges(grid, rows_s)) != rows_s).any():
            kwh = np.nan_to_num(watts).astype(float) * grid.period_s / JOULES_PER_KWH
            seen_s = _shared(np.diff(edges_s) * ~np.isnan(watts), edges_s, starts_s, ends_s)
            return _shared(kwh, edges_s, starts_s, ends_s), np.rint(seen_s).astype(np.int64)
    joules, known_s = _integrate(watts, grid.period_s, _along_rows(grid, starts_s), _along_rows(grid, ends_s))
    return joules / JOULES_PER_KWH, known_s


def _shared(amounts: Doubles | Ints, edges_s: Ints, starts_s: Ints, ends_s: Ints) -> Doubles:
    """How much of `amounts`, each spread evenly between two of `edges_s`, lies in each span."""
    so_far = np.r_[0, np.cumsum(amounts)]
    return np.asarray(np.interp(ends_s, edges_s, so_far) - np.interp(starts_s, edges_s, so_far))


def _along_rows(grid: Recording, seconds: Ints) -> Ints:
    """Seconds from the start of the first row, without the time that the recording skips."""
    if not grid.skips:
        return np.asarray(seconds, np.int64) - grid.start_s
    rows = grid.row_at(seconds)
    return np.asarray(rows * grid.period_s + np.minimum(seconds - grid.time_of(rows), grid.period_s))
