"""The spans of time that a report covers, and those that single slow readings cover."""

import numpy as np

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.clock import HOUR_S
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.insights.usage.local_days import true_edges
from wattsieve.insights.usage.parts import Parts
from wattsieve.signal.runs import find_runs, rows_in_runs

# A longer gap holds whole bills that the readings say nothing about, or comes from a clock that was reset.
LONGEST_GAP_DAYS = 62
_LONGEST_GAP_ROWS = 3
_SHORTEST_DAY_S = 23 * HOUR_S


def covered_spans(parts: Parts) -> Ints:
    """Spans × (start, end) in Unix time: the recording, less its breaks, which are gaps of over two months."""
    grid = parts.recording
    is_empty = np.isnan(parts.used) & np.isnan(grid.exported)
    if len(_breaks(grid, is_empty)):
        for watts in parts.watts.values():
            is_empty &= np.isnan(watts)
    spans_s = np.r_[grid.start_s, _breaks(grid, is_empty).ravel(), grid.end_s].reshape(-1, 2)
    return true_edges(grid, spans_s[spans_s[:, 0] < spans_s[:, 1]])


def _breaks(grid: Recording, is_empty: Bools) -> Ints:
    gaps_s = grid.time_of(find_runs(is_empty))
    return gaps_s[gaps_s[:, 1] - gaps_s[:, 0] > max(LONGEST_GAP_DAYS * DAY_S, _LONGEST_GAP_ROWS * grid.period_s)]


def slow_readings(grid: Recording) -> Ints:
    """Readings × (start, end) in Unix time, for each reading of the mains that is a mean over more than 5 minutes.

    A reading that is longer than the grid's period shows as rows that hold one value.
    """
    if not grid.is_coarse and not grid.coarse_spans:
        return np.empty((0, 2), np.int64)
    mains = grid.mains
    is_slow = (grid.coarse_rows | grid.is_coarse) & ~np.isnan(mains)
    repeats = is_slow[1:] & is_slow[:-1] & np.isclose(mains[1:], mains[:-1], rtol=1e-5, atol=0)
    if grid.is_coarse:
        # Equal rows are separate readings here, unless they are coarse, or daily totals spread over hours.
        days = find_runs(repeats & (mains[1:] != 0), shortest_run=max(_SHORTEST_DAY_S // grid.period_s - 1, 1))
        is_spread = rows_in_runs(days, len(repeats)) & (len(days) > 1 and grid.period_s < _SHORTEST_DAY_S)
        repeats &= is_spread | (grid.coarse_rows[1:] & grid.coarse_rows[:-1])
    firsts, lasts = (np.flatnonzero(is_slow & ~joined) for joined in (np.r_[False, repeats], np.r_[repeats, False]))
    return true_edges(grid, np.c_[grid.time_of(firsts), grid.time_of(lasts) + grid.period_s])


def within(spans_s: Ints, seconds: Ints) -> Bools:
    """Which times lie in one of `spans_s`, which are in order."""
    return np.asarray(np.searchsorted(spans_s.ravel(), seconds, side="right") % 2 == 1)
