"""Lasting rises in a daily figure, judged only by the days before them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_RECENT_DAYS, _BASELINE_DAYS, _YEAR_DAYS = 7, 28, 364
_LEAST_RECENT_DAYS, LEAST_BASELINE_DAYS = 5, 14


@dataclass(frozen=True)
class RiseRule:
    """The `quantile` of the last week must reach `sudden` times the recent past, or `creeping` times the year's low."""

    quantile: float
    sudden: float
    creeping: float
    least: float


@dataclass(frozen=True)
class Rise:
    """It began on `since`, could be told on `flagged`, and was over by `until`, if it ended."""

    since: pd.Timestamp
    flagged: pd.Timestamp
    until: pd.Timestamp | None
    before: float
    after: float


def can_judge(daily: "pd.Series[float]") -> bool:
    return int(daily.count()) >= LEAST_BASELINE_DAYS + _RECENT_DAYS


def find_rises(daily: "pd.Series[float]", rule: RiseRule) -> list[Rise]:
    """`daily` has a row for every date, and NaN where a day tells nothing."""
    week = daily.rolling(_RECENT_DAYS, min_periods=_LEAST_RECENT_DAYS)
    recent, weekly = week.quantile(rule.quantile).to_numpy(), week.median()
    month = daily.rolling(_BASELINE_DAYS, min_periods=LEAST_BASELINE_DAYS).median().shift(_RECENT_DAYS)
    # Seasons move slowly, so the week before keeps up with them where the month lags.
    latest = month.clip(lower=weekly.shift(_RECENT_DAYS)).to_numpy()
    lowest = month.rolling(_YEAR_DAYS, min_periods=1).min().to_numpy()
    last_year = daily.rolling(_BASELINE_DAYS, min_periods=LEAST_BASELINE_DAYS, center=True).median().shift(_YEAR_DAYS)
    is_seasonal = recent < rule.sudden * last_year.to_numpy()
    sudden_limit = np.maximum(latest * rule.sudden, latest + rule.least)
    creeping_limit = np.maximum(lowest * rule.creeping, lowest + rule.least * 2)

    rises = []
    next_sudden = next_creeping = 0
    for day in np.flatnonzero(((recent >= sudden_limit) | (recent >= creeping_limit)) & ~is_seasonal).tolist():
        if day >= next_sudden and recent[day] >= sudden_limit[day]:
            before, limit = latest[day], sudden_limit[day]
            # By then the week before has the new level too, so only a further rise can alert again.
            next_sudden = day + _RECENT_DAYS
        elif day >= next_creeping and recent[day] >= creeping_limit[day]:
            before, limit = lowest[day], creeping_limit[day]
        else:
            continue
        first = day - _RECENT_DAYS + 1 + int((daily.iloc[day - _RECENT_DAYS + 1 : day + 1] >= limit).argmax())
        # It ends when half of it is gone, so that a figure near the limit does not alert again and again.
        over = np.flatnonzero(weekly.to_numpy()[day:] < (before + limit) / 2)
        end = int(day + over[0]) if len(over) else len(daily)
        after = daily.iloc[first : max(day + 1, end - _RECENT_DAYS // 2)].median()
        until = daily.index[end] if len(over) else None
        rises.append(Rise(daily.index[first], daily.index[day], until, float(before), float(after)))
        next_creeping = max(end, next_creeping)
    return rises
