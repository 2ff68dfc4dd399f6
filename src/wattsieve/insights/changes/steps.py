"""A step in a daily series: where it lies, how large it is, and how far it stands out from the series' own ways."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wattsieve.core.arrays import Bools, Doubles

# A step must show between the fortnights on either side, which a season does not, and between the eight weeks on
# either side, which a holiday or a heat wave does not.
NEAR_DAYS, FAR_DAYS = 14, 56
# Either side needs this many days.
LEAST_DAYS = 21
_MONTH_DAYS, _YEAR_DAYS = 28, 365
_QUIET_DAYS = (0.05, 0.4)
_ITERATIONS = 20


@dataclass(frozen=True)
class Evidence:
    """How a step stands out. All are ratios, and larger is surer.

    `clear` is the step over the scatter between days near it. `alone` is the step over its largest rival: any step the
    other way, or one the same way a year earlier. `held` is the gap between the lowest month on its high side and the
    highest on its low side, as a share of the step; it is negative where they overlap. `firm` is the step over the
    spread of the quieter days on either side: a machine lifts even those by the same amount, as weather and people do
    not. For a load that skips days, it is the step over the spread on the low side, where that load should be absent.
    """

    clear: float
    alone: float
    held: float
    firm: float


def _running_median(series: Doubles, days: int) -> Doubles:
    """Row `i` is the median of the `days` rows before row `i`, of those that exist. There are `days` extra rows."""
    blank = np.full((days, *series.shape[1:]), np.nan, np.float32)
    windows = np.sort(sliding_window_view(np.concatenate([blank, series, blank], dtype=np.float32), days, axis=0))
    rows = np.arange(len(windows))
    counts = np.maximum(np.minimum(rows, len(series)) - np.maximum(rows - days, 0), 1)
    return np.asarray((windows[rows, ..., (counts - 1) // 2] + windows[rows, ..., counts // 2]) / 2, float)


def step_strength(series: Doubles) -> Doubles:
    """For each row, the rise in the median from before it to after it: the smaller of the near and the far one.

    It is zero where they differ in sign, and near the ends. Columns are separate series.
    """
    medians = {days: _running_median(series, days) for days in (NEAR_DAYS, FAR_DAYS)}
    near, far = (one[days : days + len(series)] - one[: len(series)] for days, one in medians.items())
    strength = np.where(near * far > 0, np.sign(near) * np.minimum(np.abs(near), np.abs(far)), 0)
    strength[: LEAST_DAYS - NEAR_DAYS // 2] = strength[len(series) - LEAST_DAYS + NEAR_DAYS // 2 :] = 0
    return strength


def scatter(series: Doubles) -> Doubles:
    """For each row, the usual difference between days in the eight weeks around it. A step hardly raises it."""
    differences = np.abs(series - np.roll(series, 3, axis=0))
    return _running_median(differences, FAR_DAYS)[FAR_DAYS // 2 :][: len(series)]


def step_row(series: Doubles, near: int) -> int:
    """The first row after the step that lies within a fortnight of row `near`."""
    first = max(near - NEAR_DAYS, 0)
    before, after = np.median(series[first:near]), np.median(series[near : near + NEAR_DAYS])
    nearby = series[first : near + NEAR_DAYS]
    return first + 1 + int(np.argmin(np.cumsum(np.abs(nearby - before) - np.abs(nearby - after))[:-1]))


def fit_step(series: Doubles, row: int, causes: Doubles, days: int, quantile: float) -> tuple[Doubles, Doubles]:
    """Quantile regression of each column on a step at `row` and on `causes`, over `days` rows on either side.

    Returns each column's step, and all of `series` less what `causes` explain. Nearer rows weigh more.
    """
    rows = np.arange(max(row - days, 0), min(row + days, len(series)))
    causes = (causes - causes[rows].mean(axis=0)) / (causes[rows].std(axis=0) + 1e-9)
    causes = causes.clip(causes[rows].min(axis=0), causes[rows].max(axis=0))
    design, targets = np.c_[rows >= row, np.ones(len(rows)), causes[rows]], series[rows].T
    nearness = 1 - np.abs(rows + 0.5 - row) / (days + 1)
    weights, least = np.ones_like(targets) * nearness, 0.02 * targets.std(axis=1, keepdims=True) + 1e-9
    # Iteratively reweighted least squares, for all columns at once.
    for _ in range(_ITERATIONS):
        weighted = design.T * (weights / weights.mean(axis=1, keepdims=True))[:, None]
        terms = np.linalg.solve(weighted @ design + 1e-6 * np.eye(design.shape[1]), weighted @ targets[..., None])
        errors = targets - (design @ terms)[..., 0]
        weights = nearness * np.where(errors > 0, quantile, 1 - quantile) / np.maximum(np.abs(errors), least)
    return terms[:, 0, 0], series - causes @ terms[:, 2:, 0].T


def weigh_step(series: Doubles, row: int, dates: np.ndarray, least: float, skips_days: bool = False) -> Evidence:
    """The `Evidence` for a step at `row`. Scatter or a rival under `least` counts as `least`."""
    strength, is_after = step_strength(series), np.arange(len(series)) >= row
    size, sign = abs(strength[row]), np.sign(strength[row])
    level = sign * series
    days_before = (dates[row] - dates).astype(int)
    is_year_before: Bools = np.abs(days_before - _YEAR_DAYS) <= FAR_DAYS
    # A rival in a stormy season counts for less than a clean one.
    clearness = np.abs(strength) / np.maximum(scatter(series), least)
    rivals = np.where(is_year_before, np.abs(strength), -sign * strength)
    rival = (rivals * np.minimum(clearness / clearness[row], 1)).max()
    before, after = level[~is_after & (days_before <= _YEAR_DAYS)], level[is_after]
    noise = np.mean([np.abs(side - np.median(side)) for side in (before[-LEAST_DAYS:], after[:LEAST_DAYS])])
    highest, lowest = _monthly_medians(before).max(), _monthly_medians(after).min()
    sides = series[:row][-_MONTH_DAYS:], series[row:][:_MONTH_DAYS]
    spread = sum(np.ptp(np.quantile(side, _QUIET_DAYS)) for side in sides)
    if skips_days:
        spread = np.ptp(np.quantile(before[-FAR_DAYS:] if sign > 0 else after[:FAR_DAYS], [0.25, 0.75]))
    clear, alone, firm = (float(size / max(one, least)) for one in (noise, rival, spread))
    return Evidence(clear, alone, float((lowest - highest) / max(size, least)), firm)


def _monthly_medians(series: Doubles) -> Doubles:
    days = min(_MONTH_DAYS, len(series))
    return _running_median(series, days)[days : len(series) + 1]
