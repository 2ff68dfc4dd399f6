"""When a car came or went, from a model's estimate of its charging."""

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.insights.changes.steps import LEAST_DAYS, NEAR_DAYS, Evidence

_MONTH_DAYS = 28


def charging_step(daily: Doubles) -> tuple[int, Evidence]:
    """The row that best parts `daily` watts into a time with a car and a time without, and the evidence for it.

    A car may charge once a week, which medians miss, so all is judged by means. `clear` is the higher side's mean over
    the lower's. `held` is as for any step. Rivals and quiet days are not weighed.
    """
    rows = np.arange(1, len(daily))
    sums = np.cumsum(daily - daily.mean())[:-1]
    near = int(rows[np.argmax(sums**2 / (rows * (len(daily) - rows)))])
    row = first_run(daily, near, daily[:near].mean(), daily[near:].mean())
    low, high = sorted((daily[:row], daily[row:]), key=lambda side: float(side.mean()))
    if min(len(low), len(high)) < LEAST_DAYS or high.mean() <= low.mean():
        return row, Evidence(0, 0, 0, 0)
    held = (_monthly_means(high).min() - _monthly_means(low).max()) / (high.mean() - low.mean())
    return row, Evidence(float(high.mean() / max(low.mean(), 1)), np.inf, float(held), np.inf)


def first_run(daily: Doubles, near: int, before: float, after: float) -> int:
    """The row, within a fortnight of `near`, from which a load that skips days averages `after` and not `before`."""
    first, end = max(near - NEAR_DAYS, 0), near + NEAR_DAYS
    # Such a load began with its first run, so one run outweighs several days without.
    cut = min(before, after) + abs(after - before) / 3
    return first + 1 + int(np.argmin(np.cumsum((daily[first:end] - cut) * np.sign(after - before))[:-1]))


def _monthly_means(daily: Doubles) -> Doubles:
    days = min(_MONTH_DAYS, len(daily))
    return np.convolve(daily, np.full(days, 1 / days), "valid")
