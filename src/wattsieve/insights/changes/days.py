"""The ledger folded into local dates × quarter hours, which is what every comparison reads."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.arrays import Bools, Doubles
from wattsieve.core.clock import HOUR_S, clock_text, minute_of_day
from wattsieve.core.recording import DAY_S
from wattsieve.engines.interval.home import CAR
from wattsieve.insights.usage.energy import JOULES_PER_KWH
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.spans import slow_readings, within
from wattsieve.insights.usage.totals import has_unmetered_generation, stuck_slots

CELL_MINUTES, CELLS, HOUR_CELLS = 15, 96, 4
_WHOLE_DAY_S, _LONGEST_DAY_S = 21 * HOUR_S, 25 * HOUR_S
_SEEN = 0.9


@dataclass(frozen=True)
class Days:
    """A home's readings by local date. Every array has a row for each of `dates`.

    By quarter hour: `known_s` with a reading; the `watts` used and `imported_watts`; the `price` paid, and the
    `marginal_price` and `export_price` of one more kWh, all zero with no tariff. A quarter hour with no reading takes
    its neighbours' values.

    By day: the `bill` for the time that was read, and what exports `sold` for; `celsius`; whether readings show the
    time of day (`is_timed`) or at least each day apart (`is_daily`); whether the mains `is_stuck`; and the mean watts
    of each trusted appliance in `parts`, NaN where it was not seen.

    `charging` is a model's estimate of a car's watts by quarter hour, whatever its verdict.
    `sun_blurs` says that use by day is an estimate, or is hidden by solar. `mixes_periods` says that some readings
    are slower than the rest.
    """

    dates: np.ndarray
    known_s: Doubles
    watts: Doubles
    imported_watts: Doubles
    price: Doubles
    marginal_price: Doubles
    export_price: Doubles
    bill: Doubles
    sold: Doubles
    celsius: Doubles
    is_timed: Bools
    is_daily: Bools
    is_stuck: Bools
    parts: Mapping[str, Doubles]
    charging: Doubles | None = None
    sun_blurs: bool = False
    mixes_periods: bool = False
    is_priced: bool = False

    def __len__(self) -> int:
        return len(self.dates)

    def rows(self, which: Any) -> Self:
        """Only the dates that `which` picks, as it would from an array."""
        arrays = {one.name: getattr(self, one.name) for one in fields(self)}
        picked: dict[str, Any] = {name: one[which] for name, one in arrays.items() if isinstance(one, np.ndarray)}
        return replace(self, **picked, parts={name: watts[which] for name, watts in self.parts.items()})

    @property
    def is_whole(self) -> Bools:
        """Which dates have live readings for nearly all their hours."""
        return np.asarray((self.known_s.sum(axis=1) >= _WHOLE_DAY_S) & ~self.is_stuck)

    @property
    def has_weather(self) -> bool:
        """Whether nearly every date has a temperature."""
        return bool(np.isfinite(self.celsius).sum() > _SEEN * len(self))

    @property
    def days_read(self) -> float:
        """The time that has readings, in days."""
        return float(self.known_s.sum()) / DAY_S

    def mean(self, daily: Doubles) -> float:
        """The mean of a value by day, over the time that has readings. NaN is left out."""
        is_known = ~np.isnan(daily)
        return float(np.average(daily[is_known], weights=self.known_s.sum(axis=1)[is_known]))

    @property
    def by_hour(self) -> Doubles:
        """The mean watts used in each hour of the day."""
        return hourly((self.watts * self.known_s).sum(axis=0)) / np.maximum(hourly(self.known_s.sum(axis=0)), 1)

    def kwh(self, watts: Doubles) -> float:
        """The energy of `watts` by quarter hour, in the time that has readings."""
        return float((watts * self.known_s).sum()) / JOULES_PER_KWH

    def cost(self, watts: Doubles) -> float | None:
        """How much lower the bill would be without `watts` of the use. What the sun supplied would have been sold."""
        bought = np.minimum(watts, self.imported_watts)
        has_surplus = self.imported_watts < 0.01 * self.watts
        bought = np.where(has_surplus & (watts < 0), 0, bought)
        cost = self.kwh(bought * self.marginal_price + (watts - bought) * self.export_price)
        return cost if self.is_priced else None


def make_days(parts: Parts, ledger: Ledger) -> Days:
    """The `Days` of a home, without the dates that have no reading."""
    home, grid = ledger.home, parts.recording
    dates, day = np.unique(ledger.wall.to_numpy().astype("datetime64[D]"), return_inverse=True)
    cell, slot_s = day * CELLS + minute_of_day(ledger.wall) // CELL_MINUTES, home["known_s"].to_numpy()

    def by_cell(values: Any) -> Doubles:
        return np.bincount(cell, np.nan_to_num(values), len(dates) * CELLS).reshape(-1, CELLS).astype(float)

    def by_day(values: Any) -> Doubles:
        return np.bincount(day, np.nan_to_num(values), len(dates)).astype(float)

    known_s, day_s = by_cell(slot_s), by_day(slot_s)

    def mean(totals: Any) -> Doubles:
        means = pd.Series((by_cell(totals) / np.where(known_s > 0, known_s, np.nan)).ravel())
        return np.asarray(means.interpolate(limit_direction="both"), float).reshape(-1, CELLS)

    def part_watts(name: str) -> Doubles:
        seen_s = by_day(ledger.known_s[name])
        return by_day(ledger.kwh[name]) * JOULES_PER_KWH / np.where(seen_s > _SEEN * day_s, seen_s, np.nan)

    readings_s, untimed_s = slow_readings(grid), by_day(home["untimed_s"])
    is_long = within(readings_s[readings_s[:, 1] - readings_s[:, 0] > _LONGEST_DAY_S], ledger.seconds)
    celsius = grid.weather.at(ledger.seconds) if grid.weather else np.full(len(day), np.nan)
    measured = by_day(~np.isnan(celsius))
    is_priced = ledger.cost is not None and not ledger.has_only_cost_bounds

    def price(column: str) -> Doubles:
        return mean(home[column] * slot_s) if is_priced else np.zeros_like(known_s)

    money = home.reindex(columns=["bought", "sold", "standing"])
    return Days(
        dates=dates,
        known_s=known_s,
        watts=mean(home["used"] * JOULES_PER_KWH),
        imported_watts=mean(home["imported"] * JOULES_PER_KWH),
        price=price("mean_price"),
        marginal_price=price("price"),
        export_price=price("export_price"),
        bill=by_day(money["bought"] - money["sold"] + money["standing"] * slot_s / home["span_s"]),
        sold=by_day(money["sold"]),
        celsius=by_day(celsius) / np.where(measured > np.bincount(day) / 2, measured, np.nan),
        is_timed=untimed_s <= (1 - _SEEN) * day_s,
        is_daily=by_day(is_long) == 0,
        is_stuck=by_day(stuck_slots(parts, ledger) * (slot_s - home["untimed_s"])) > (1 - _SEEN) * day_s,
        # A split's always-on part is one level for the whole recording, so it cannot show a change.
        parts={name: part_watts(name) for name in parts.watts if parts.is_trusted(name) and name != ALWAYS_ON},
        charging=mean(ledger.kwh[CAR] * JOULES_PER_KWH) if parts.model and CAR in parts.watts else None,
        sun_blurs=grid.solar_estimate is not None or has_unmetered_generation(parts, ledger),
        mixes_periods=bool(grid.coarse_spans),
        is_priced=is_priced,
    ).rows(day_s > 0)


def hourly(watts: Doubles) -> Doubles:
    """Means by hour of values by quarter hour, along the last axis."""
    return np.asarray(watts.reshape(*watts.shape[:-1], 24, HOUR_CELLS).mean(axis=-1))


def hours_figures(first: int, count: int, minutes: int = 60) -> dict[str, str]:
    """`from` and `to` on the clock, for `count` steps of `minutes` from step `first`. They may pass midnight."""
    return {"from": clock_text(first * minutes % 1440), "to": clock_text(((first + count) * minutes - 1) % 1440 + 1)}


def main_hours(by_hour: Doubles) -> dict[str, str] | None:
    """The few hours that hold most of a difference in watts `by_hour`. None if it is spread over the day."""
    shares = by_hour / (by_hour.sum() or np.inf)
    for count in range(1, 7):
        sums = sum(np.roll(shares, -hour) for hour in range(count))
        # A shift from one hour to another is no part of the difference, so two thirds are asked for, not half.
        if np.max(sums) >= max(2 / 3, np.maximum(shares, 0).sum() / 2):
            return hours_figures(int(np.argmax(sums)), count)
    return None


def main_part(before: Days, after: Days, watts: float) -> str | None:
    """The trusted appliance that accounts for most of a difference of `watts` in the home's mean use, if one does."""
    shares = {name: one / watts for name, one in part_differences(before, after).items() if watts}
    name = max(shares, key=lambda name: shares[name], default=None)
    return name if name and shares[name] > 0.5 else None


def part_differences(before: Days, after: Days) -> dict[str, float]:
    """By how many watts each trusted appliance's mean rose. One that was often not seen is left out."""

    def mean(days: Days, name: str) -> float:
        return days.mean(days.parts[name]) if days.mean(np.isnan(days.parts[name]) * 1.0) < 0.2 else np.nan

    differences = {name: mean(after, name) - mean(before, name) for name in after.parts}
    return {name: watts for name, watts in differences.items() if not np.isnan(watts)}
