"""The likeliest steps in each view of a home's use. Whether they count is for `lasting` to say."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation, uniform_filter1d

from wattsieve.appliances.catalogue import CLIMATE, kind_of
from wattsieve.appliances.names import without_number
from wattsieve.core.arrays import Bools, Doubles
from wattsieve.engines.interval.degree_days import degrees
from wattsieve.engines.interval.home import CAR
from wattsieve.insights.changes.charging import charging_step, first_run
from wattsieve.insights.changes.days import CELLS, HOUR_CELLS, Days, hourly
from wattsieve.insights.changes.steps import (
    FAR_DAYS,
    LEAST_DAYS,
    NEAR_DAYS,
    Evidence,
    fit_step,
    scatter,
    step_row,
    step_strength,
    weigh_step,
)

BASE, TIMED, LARGE, PART, TOTAL = "base", "timed", "large", "part", "total"
# A view only: it is reported as a step in a part, or in a large load if the estimate is not trusted.
CHARGING = "charging"
# Over how many days on either side a step is sized, and at which quantile. scripts/tune_changes.py chooses them.
FITS = {BASE: (21, 0.3), TIMED: (21, 0.15), TOTAL: (21, 0.5)}
# An older step is no news, and across a longer gap a season would pass for one.
RECENT_DAYS, _LONGEST_GAP_DAYS = 365, 14
# Days away lower every series, so the lower side of a step must outlast a long holiday.
_LEAST_LOW_DAYS = 28
LEAST_SEARCHED_DAYS = LEAST_DAYS + _LEAST_LOW_DAYS
_DAWN, _DUSK = 6 * HOUR_CELLS, 21 * HOUR_CELLS
_LONGEST_HOURS = 12
# Between the sizes that chargers and large heaters come in.
_LARGE_WATTS = (2000, 3000, 4500, 6500)
# Balance points in °C, in the middle of the usual ranges.
_BALANCE = (15.0, 21.0)
# Less scatter than this share of the home's mean use is rounding.
_QUIET = 0.002
_WEEK = 7
# A step under this many times the scatter is not worth sizing.
_LEAST_CLEAR = 0.7
# An hour belongs to a timed load if it stepped by this share of the load's watts.
_EDGE = 0.15


@dataclass(frozen=True)
class Candidate:
    """A step of one `kind`, from `row` on. `extra` is the watts that it added, by day from then and by quarter hour.

    `share` is their mean as a share of the home's mean use, without its sign. `hours` are a timed load's first and
    count, and `watts` is what it draws.
    """

    kind: str
    row: int
    extra: Doubles
    evidence: Evidence
    share: float
    watts: float | None = None
    hours: tuple[int, int] | None = None
    part: str | None = None


def find_candidates(days: Days) -> list[Candidate]:
    """The clearest rises and falls in each view of `days`, which must all be whole."""
    if len(days) < LEAST_SEARCHED_DAYS:
        return []
    search = Search(days)
    views = (search.base, search.timed, search.large, search.charging) if days.is_timed.all() else ()
    return [found for view in (*views, search.parts, search.total) for found in view()]


def follows_weather(name: str) -> bool:
    """Whether an appliance heats or cools the house, so that its steps are the seasons."""
    kind = kind_of(without_number(name))
    return bool({kind.name, kind.counts_as} & {*CLIMATE, "heat_pump", "heater"})


def day_floor(days: Days) -> Doubles:
    """Each day's quietest quarter of an hour, in watts: of the night, where the sun blurs the day."""
    # An hourly mean holds a share of the fridge that a quiet quarter of an hour does not, so all days are judged alike.
    watts = np.repeat(hourly(days.watts), HOUR_CELLS, axis=1) if days.mixes_periods else days.watts
    return np.asarray(watts[:, np.r_[:_DAWN, _DUSK:CELLS] if days.sun_blurs else slice(None)].min(axis=1))


class Search:
    """The views of whole `days` in which to look for a step."""

    def __init__(self, days: Days) -> None:
        self.days, self.mean_watts, self.floor = days, max(float(days.watts.mean()), 1.0), day_floor(days)
        self.least, self.hourly = _QUIET * self.mean_watts, hourly(days.watts)
        celsius = np.asarray(pd.Series(days.celsius).interpolate(limit_direction="both"), float)
        self.weather = degrees(celsius, *_BALANCE).T if days.has_weather else np.empty((len(days), 0))

    def rows(self, series: Doubles, most: int = 3) -> Iterator[tuple[int, int]]:
        """The row and column of the `most` clearest rises in `series`, and of as many falls. Columns are hours."""
        clearness = step_strength(series) / np.maximum(scatter(series), self.least)
        clearness[self.days.dates < self.days.dates[-1] - RECENT_DAYS] = 0
        # The medians hold a step's height for days around it, so take the middle of those.
        clearness = uniform_filter1d(clearness, _WEEK, axis=0)
        for sign in (1, -1):
            left = sign * clearness
            for _ in range(most):
                near, column = map(int, np.unravel_index(np.argmax(left), left.shape))
                if left[near, column] < _LEAST_CLEAR:
                    break
                if self.allows(row := step_row(series[:, column], near), sign):
                    yield row, column
                left[max(near - NEAR_DAYS, 0) : near + NEAR_DAYS, (column + np.arange(-2, 3)) % left.shape[1]] = 0

    def allows(self, row: int, sign: float) -> bool:
        low, high = (row, len(self.days) - row)[:: 1 if sign > 0 else -1]
        if low < _LEAST_LOW_DAYS or high < LEAST_DAYS:
            return False
        around = self.days.dates[row - NEAR_DAYS : row + NEAR_DAYS]
        return bool((around[-1] - around[0]).astype(int) < len(around) + _LONGEST_GAP_DAYS)

    def candidate(self, kind: str, series: Doubles, row: int, extra: Doubles, **more: Any) -> Iterator[Candidate]:
        extra = np.broadcast_to(extra, (len(self.days) - row, CELLS))
        if step_strength(series)[row] * extra.mean() > 0:
            evidence = weigh_step(series, row, self.days.dates, self.least, skips_days=kind in (LARGE, PART))
            share = abs(float(extra.mean())) / self.mean_watts
            yield Candidate(kind, row, extra, evidence, share, **more)

    def base(self) -> Iterator[Candidate]:
        """The day's lowest draw. Heating and cooling lift it too, but then they also widen the day's range."""
        low, high = np.quantile(self.days.watts, [0.25, 0.75], axis=1)
        causes, floor = np.c_[high - low, self.weather], self.floor[:, None]
        for row, _ in self.rows(floor):
            (watts,), adjusted = fit_step(floor, row, causes, *FITS[BASE])
            yield from self.candidate(BASE, adjusted[:, 0], row, np.array(watts), watts=float(watts))

    def timed(self) -> Iterator[Candidate]:
        """A load at the same hours of most days. The other hours stand for the weather and for who is home."""
        above = self.hourly - self.floor[:, None]
        for row, peak in self.rows(above, 6):
            # Each weekday on which the load rests is stood in for by the last day on which it ran.
            is_run = self._running_days(above[:, peak], row)
            stand_in = np.maximum.accumulate(np.where(is_run, np.arange(len(above)), np.argmax(is_run)))
            hours, by_hour = self._hours(above[stand_in], row, peak), self.hourly[stand_in]
            # An hour on either side, for a load that starts or ends part way through one.
            wider = np.arange(hours[0] - 1, hours[-1] + 2) % 24
            beside = by_hour[:, np.r_[wider[0] - 2 : wider[0], wider[-1] + 1 : wider[-1] + 3] % 24]
            rest = np.delete(by_hour, wider, axis=1)
            causes = np.c_[beside.mean(axis=1), rest.mean(axis=1), rest.min(axis=1), self.weather[stand_in]]
            steps, adjusted = fit_step(by_hour[:, wider], row, causes, *FITS[TIMED])
            watts = float(steps[1:-1][np.argmax(np.abs(steps[1:-1]))])
            # Hours that stepped the other way count too, so that a load that only moved adds up to nothing.
            moved, own = np.abs(steps) > _EDGE * abs(watts), np.flatnonzero(steps * watts > _EDGE * watts**2)
            series, profile = adjusted[:, moved].sum(axis=1) / 24, np.zeros(24)
            profile[wider[moved]] = steps[moved]
            if profile.sum() * watts > watts**2 / 2 and self.allows(row := step_row(series, row), watts):
                extra = np.repeat(profile, HOUR_CELLS) * is_run[row:, None]
                span = int(wider[own[0]]), int(own[-1] - own[0] + 1)
                yield from self.candidate(TIMED, series, row, extra, watts=watts, hours=span)

    def _running_days(self, series: Doubles, row: int) -> Bools:
        """The days of the weekdays that stepped, if the rest plainly did not. Otherwise all days."""
        offsets = np.arange(len(series)) - row
        weekdays, is_near = self.days.dates.astype(int) % _WEEK, np.abs(offsets) < FAR_DAYS
        medians = pd.Series(series[is_near]).groupby([offsets[is_near] >= 0, weekdays[is_near]]).median()
        steps = np.diff(medians.unstack().reindex(columns=range(_WEEK)).to_numpy(), axis=0)[0]
        shares = steps / (np.median(steps) or np.nan)
        is_plain = ((np.abs(shares) < 0.25) | (np.abs(shares - 1) < 0.35)).all()
        return np.asarray((shares[weekdays] > 0.5) | ~is_plain)

    def _hours(self, above: Doubles, row: int, peak: int) -> np.ndarray:
        """The hours around `peak` that stepped by at least half as much as it did."""
        steps = np.median(above[row : row + 2 * NEAR_DAYS], axis=0) - np.median(above[:row][-2 * NEAR_DAYS :], axis=0)
        is_high = np.roll(steps * steps[peak] >= steps[peak] ** 2 / 2, -peak)
        later, earlier = (int(np.cumprod(side[: _LONGEST_HOURS - 1]).sum()) for side in (is_high[1:], is_high[::-1]))
        return np.arange(peak - earlier, peak + min(later, _LONGEST_HOURS - 1 - earlier) + 1)

    def large(self) -> Iterator[Candidate]:
        """A load that draws more than the home otherwise does, at any hour and not every day, as a car does."""
        above = self.hourly - self.floor[:, None]
        for level in _LARGE_WATTS:
            if (is_high := above > level).any():
                load = np.repeat(self._excess(is_high), HOUR_CELLS, axis=1)
                for row, _ in self.rows(uniform_filter1d(load.mean(axis=1), _WEEK)[:, None], 2):
                    yield from self._sporadic(LARGE, load, row, watts=float(np.median(above[is_high])))

    def _excess(self, is_high: Bools) -> Doubles:
        """The watts in and next to the high hours, above what is usual at that hour in the weeks around."""
        is_touched = binary_dilation(is_high.ravel()).reshape(is_high.shape)
        calm, count = (uniform_filter1d(one * ~is_touched, 2 * NEAR_DAYS + 1, axis=0) for one in (self.hourly, 1.0))
        fallback = np.median(self.hourly, axis=1, keepdims=True)
        usual = (calm + 0.05 * fallback) / (count + 0.05)
        return np.asarray((self.hourly - usual) * is_touched)

    def charging(self) -> Iterator[Candidate]:
        """A car's estimated charging. What shows while there is no car is noise, and is not taken off."""
        if (load := self.days.charging) is None or not load.any():
            return
        row, evidence = charging_step(load.mean(axis=1))
        is_rise, is_recent = (
            load[row:].mean() > load[:row].mean(),
            self.days.dates[row] >= self.days.dates[-1] - RECENT_DAYS,
        )
        if is_recent and self.allows(row, 1 if is_rise else -1):
            extra = load[row:] if is_rise else np.tile(-load[:row].mean(axis=0), (len(load) - row, 1))
            watts = float(np.quantile(load, 0.75, weights=load, method="inverted_cdf"))
            share, part = abs(float(extra.mean())) / self.mean_watts, CAR if CAR in self.days.parts else None
            yield Candidate(CHARGING, row, extra, evidence, share, watts, part=part)

    def parts(self) -> Iterator[Candidate]:
        """A trusted appliance's own use, if the home's moved with it: a plug that is fitted late is no new load."""
        total = self.days.watts.mean(axis=1)
        for name, watts in self.days.parts.items():
            if follows_weather(name) or np.isnan(watts).mean() > 0.1:
                continue
            daily = pd.Series(watts).interpolate(limit_direction="both").to_numpy()
            for row, _ in self.rows(uniform_filter1d(daily, _WEEK)[:, None]):
                own, whole = (one[row:][:FAR_DAYS].mean() - one[:row][-FAR_DAYS:].mean() for one in (daily, total))
                if own * whole > own**2 / 2:
                    yield from self._sporadic(PART, np.repeat(daily[:, None], CELLS, axis=1), row, part=name)

    def _sporadic(self, kind: str, load: Doubles, near: int, **more: Any) -> Iterator[Candidate]:
        """A step in a `load` that skips days, so that it is sized by its means."""
        daily = load.mean(axis=1)
        before, after = daily[:near][-FAR_DAYS:].mean(), daily[near:][:FAR_DAYS].mean()
        row = first_run(daily, near, before, after)
        if self.allows(row, after - before):
            extra = load[row:] - load[:row][-2 * FAR_DAYS :].mean(axis=0)
            yield from self.candidate(kind, uniform_filter1d(daily, _WEEK), row, extra, **more)

    def total(self) -> Iterator[Candidate]:
        """The day's whole use, apart from the weather if that is known."""
        total = self.days.watts.mean(axis=1, keepdims=True)
        whole = fit_step(total, len(total) // 2, self.weather, len(total), 0.5)[1]
        for row, _ in self.rows(whole):
            (watts,), adjusted = fit_step(total, row, self.weather, *FITS[TOTAL])
            yield from self.candidate(TOTAL, adjusted[:, 0], row, np.array(watts))
