"""Lasting rises in a daily figure, told apart from weather, seasons and holidays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints

WEEK_DAYS = 7
_MONTH_DAYS, _YEAR_DAYS = 28, 364
_SEASON_DAYS = 56
_LEAST_WEEK_DAYS, _LEAST_BASELINE_DAYS, _FEW_DAYS = 5, 14, 3
# A rise that has ended is reported if its step was this many times any other. If not, the load just comes and goes.
_STANDS_OUT = 2


@dataclass(frozen=True)
class RiseRule:
    """The thresholds for a rise in a daily figure.

    A week's `quantile` must reach `sudden` times the level before it, or `creeping` times the year's lowest level. It
    must exceed that level by `least`, in the figure's unit, and by `noise` times the usual change from day to day.
    A rise that is over within `passing_days` is ignored. The level before is at least the median of `baseline_days`,
    so that coming home from a holiday does not count as a rise.
    """

    quantile: float
    sudden: float
    creeping: float
    noise: float
    least: float
    passing_days: int
    baseline_days: int


@dataclass(frozen=True)
class Rise:
    """A lasting rise. It began on `since`, was detectable on `flagged`, and was over by `until`, if it ended.

    `after` is the median over that time. `before` is the level that it rose from, which for a rise that `is_gradual`
    is the lowest of the year before.
    """

    since: pd.Timestamp
    flagged: pd.Timestamp
    until: pd.Timestamp | None
    before: float
    after: float
    is_gradual: bool


def can_judge(daily: "pd.Series[float]") -> bool:
    """Whether any week has enough days before it to show a rise."""
    return bool(np.isfinite(_Levels(daily.dropna(), 0.5, _MONTH_DAYS).step).any())


def find_rise(daily: "pd.Series[float]", rule: RiseRule, last_date: pd.Timestamp) -> Rise | None:
    """The one rise worth reporting in `daily`, a figure by date, in readings that end on `last_date`.

    That is the latest of the large steps that still hold; or else a gradual rise that still holds;
    or else a step that ended, if the figure is otherwise steady. Dates may be missing, or NaN.
    """
    if daily.count() <= _LEAST_BASELINE_DAYS:
        return None
    levels = _Levels(daily.dropna(), rule.quantile, rule.baseline_days)
    is_new = ~(levels.week < rule.sudden * levels.last_year)
    least = np.maximum(rule.least, rule.noise * levels.noise)
    is_step = is_new & (levels.week >= np.maximum(levels.before * rule.sudden, levels.before + least))
    is_step &= levels.values >= (levels.before + levels.week) / 2
    firsts = np.flatnonzero(is_step)
    firsts = firsts[np.diff(levels.days[firsts], prepend=-np.inf) >= WEEK_DAYS]
    steps = {first: levels.rise(first, levels.before[first], last_date, is_gradual=False) for first in firsts.tolist()}
    if holding := [first for first, rise in steps.items() if rise.until is None]:
        # Report the latest step, unless it is small beside an earlier one.
        sizes = {first: np.nanmax(levels.step[first : first + WEEK_DAYS]) for first in holding}
        return steps[max(first for first in holding if _STANDS_OUT * sizes[first] >= max(sizes.values()))]

    has_crept = is_new & (levels.week >= np.maximum(levels.lowest * rule.creeping, levels.lowest + 2 * least))
    for first in np.flatnonzero(has_crept & (levels.values >= levels.week)).tolist():
        if (rise := levels.rise(first, levels.lowest[first], last_date, is_gradual=True)).until is None:
            return rise

    for first, rise in steps.items():
        is_elsewhere = np.abs(levels.days - levels.days[first]) > WEEK_DAYS
        stands_out = not (_STANDS_OUT * levels.step[is_elsewhere] > levels.step[first]).any()
        if stands_out and rise.until and (rise.until - rise.since).days > rule.passing_days:
            return rise
    return None


class _Levels:
    """For each date that has a figure, the levels before and after it. NaN where too few days are known."""

    def __init__(self, daily: "pd.Series[float]", quantile: float, baseline_days: int) -> None:
        self.dates, self.values = pd.DatetimeIndex(daily.index), daily.to_numpy(np.float64)
        self.days: Ints = self.dates.to_numpy().astype("datetime64[D]").astype(np.int64)
        self.week = self._quantile(0, WEEK_DAYS, _LEAST_WEEK_DAYS, quantile)
        baseline = self._quantile(-baseline_days, 0, _LEAST_BASELINE_DAYS)
        # Weather takes days to warm a kitchen and a season takes weeks, so the last few days keep up with both.
        # After a long gap there are none, and what changed in it makes no step.
        latest = np.fmax(self._quantile(-_FEW_DAYS, 0, 2), self._quantile(-2 * WEEK_DAYS, 0, _FEW_DAYS))
        self.before = np.maximum(baseline, latest)
        self.step = self.week - self.before
        self.noise = daily.diff().abs().rolling(f"{_SEASON_DAYS}D", closed="left").median().to_numpy()
        settled = pd.Series(self._quantile(-_SEASON_DAYS, 0, _MONTH_DAYS - WEEK_DAYS), self.dates)
        self.lowest = settled.rolling(f"{_YEAR_DAYS}D").min().to_numpy()
        self.last_year = self._quantile(-_YEAR_DAYS - 2 * WEEK_DAYS, -_YEAR_DAYS + 2 * WEEK_DAYS, _LEAST_BASELINE_DAYS)
        next_week, next_month = (self._quantile(0, days, _FEW_DAYS) for days in (WEEK_DAYS, _MONTH_DAYS))
        self._ahead = np.maximum(self.values, np.maximum(next_week, next_month))

    def _quantile(self, first: int, end: int, least_days: int, quantile: float = 0.5) -> Doubles:
        """Over the days from `first` to `end - 1` after each date."""
        starts, stops = np.searchsorted(self.days, self.days + first), np.searchsorted(self.days, self.days + end)
        rows = starts[:, None] + np.arange(end - first)
        ordered = np.sort(np.where(rows < stops[:, None], self.values.take(rows, mode="clip"), np.nan))
        rank = (stops - starts - 1).clip(0) * quantile
        low, high = (ordered[np.arange(len(rank)), side(rank).astype(int)] for side in (np.floor, np.ceil))
        return np.where(stops - starts >= least_days, low + (high - low) * (rank % 1), np.nan)

    def rise(self, first: int, before: float, last_date: pd.Timestamp, is_gradual: bool) -> Rise:
        """The rise from `before` that starts at position `first`. It ends once half of it is gone, and stays gone."""
        since = self.dates[first]
        share_left = 0.75 if is_gradual else 0.5
        over = first + np.flatnonzero(self._ahead[first:] < before + share_left * (self.week[first] - before))
        end = int(over[0]) if len(over) else len(self.days)
        is_lost = (last_date - self.dates[-1]).days > _MONTH_DAYS
        until = self.dates[min(end, len(self.days) - 1)] if len(over) or is_lost else None
        flagged = min(since + pd.Timedelta(days=WEEK_DAYS - 1), self.dates[-1])
        return Rise(since, flagged, until, float(before), float(np.median(self.values[first:end])), is_gradual)
