"""Rows of whole days keep their length when the clocks change, but the local days that they hold do not."""

import numpy as np
from numpy.typing import ArrayLike

from wattsieve.core.arrays import Ints
from wattsieve.core.clock import HOUR_S, minute_of_day, wall_times
from wattsieve.core.recording import DAY_S, Recording

_SEASONS_S = DAY_S * np.arange(0, 365, 91)


def true_edges(grid: Recording, edges_s: ArrayLike) -> Ints:
    """Unix times at which rows begin or end, moved to midnight if the rows are local days that summer time shifts."""
    edges_s = np.asarray(edges_s, np.int64)
    if grid.period_s % DAY_S or minute_of_day(wall_times(grid.start_s + _SEASONS_S, grid.zone)).all():
        return edges_s
    dates = wall_times(edges_s.ravel(), grid.zone).round("D")
    midnights = dates.tz_localize(grid.zone, ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward")
    midnights_s = midnights.tz_convert(None).to_numpy("datetime64[s]").view(np.int64).reshape(edges_s.shape)
    return np.where(np.abs(midnights_s - edges_s) <= HOUR_S, midnights_s, edges_s)
