"""Gaps in one measurement, filled from another measurement of the same thing."""

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.readings.columns.units import IDLE_W

# Two meters differ by a percent or so, which would swamp the energy left for a smaller share of a step.
_LEAST_GAP_SHARE = 0.02


def step_starts(rows: Ints, means: Floats) -> Ints:
    """Where each coarse step starts among its `rows`: a step is a run of rows with one mean."""
    return np.flatnonzero(np.append(True, (np.diff(rows) > 1) | ~np.isclose(means[1:], means[:-1], 1e-6, 1e-4)))


def filled(watts: Floats, filler: Floats, is_coarse: Bools | None) -> Floats:
    """`watts`, with `filler` in its gaps. `is_coarse` marks the filler's rows that repeat a longer step's mean.

    Where `watts` covers part of such a step, the gaps share the rest of the step's energy, so none counts twice.
    """
    gaps = np.isnan(watts)
    result = np.where(gaps, filler, watts)
    if is_coarse is None or gaps.all():
        return result
    rows = np.flatnonzero(is_coarse & ~np.isnan(filler))
    if not len(rows):
        return result
    means, is_gap = filler[rows], gaps[rows]
    firsts = step_starts(rows, means)
    lengths, missing = np.diff(firsts, append=len(rows)), np.add.reduceat(is_gap, firsts, dtype=np.int64)
    surplus = np.add.reduceat(np.nan_to_num(means - watts[rows]), firsts, dtype=np.float64)
    mean = means[firsts]
    rest = np.where(missing >= _LEAST_GAP_SHARE * lengths, mean + surplus / np.maximum(missing, 1), mean)
    # Clip, so that a disagreement between the two meters cannot create a large false load.
    lowest = np.minimum(3 * mean, min(np.fmin.reduce(watts), 0))
    highest = np.maximum(3 * mean, max(np.fmax.reduce(watts), 0))
    result[rows[is_gap]] = np.repeat(np.clip(rest, lowest, highest), missing)
    return result


def switch_watts(is_on: Floats, watts: Floats) -> Floats:
    """A switch's 1 and 0 as watts: 0 while off, and while on the mean of `watts` as the appliance runs.

    On is unknown if the switch is on far more than the appliance runs, as a smart plug's relay is.
    """
    running = watts[watts > IDLE_W]
    on_share = np.count_nonzero(is_on == 1) / max(int(np.count_nonzero(~np.isnan(is_on))), 1)
    follows = len(running) and on_share <= 3 * len(running) / np.count_nonzero(~np.isnan(watts))
    return np.where(is_on > 0, np.float32(running.mean() if follows else np.nan), is_on)
