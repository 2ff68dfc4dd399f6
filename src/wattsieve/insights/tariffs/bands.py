"""Time-of-use prices, which follow the home's clock."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.clock import DAY_MINUTES, minute_of_day, wall_times
from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.calendar_ranges import (
    DATE_MONTHS,
    WEEKDAYS,
    date_numbers,
    days_text,
    hours_text,
    season_text,
)
from wattsieve.insights.tariffs.prices import Prices
from wattsieve.insights.tariffs.terms import Tiers


@dataclass(frozen=True)
class Band:
    """Prices per kWh, and the minutes of the day, weekdays and dates in which they hold."""

    name: str
    tiers: Tiers
    minutes: Bools
    days: Bools
    dates: Bools


@dataclass(frozen=True)
class TimeOfUse:
    """A band for every minute of the year.

    `bands` is seasons × weekdays × minutes, and holds positions in `tiers`. `seasons` gives each date's season.
    """

    tiers: tuple[Tiers, ...]
    bands: Ints
    seasons: Ints
    source: str

    @property
    def is_tiered(self) -> bool:
        """Whether any price depends on how much the month used."""
        return any(len(tiers.prices) > 1 for tiers in self.tiers)

    @property
    def has_unlike_tiers(self) -> bool:
        """Whether two bands of one day have different limits, which leaves open whose kWh count towards them."""
        limits = [(tiers.limits, tiers.is_daily) for tiers in self.tiers]
        return any(len({limits[band] for band in np.unique(week)}) > 1 for week in self.bands)

    def bands_at(self, wall: pd.DatetimeIndex) -> Ints:
        """The band at each wall-clock time."""
        return np.asarray(self.bands[self.seasons[date_numbers(wall)], wall.day_of_week, minute_of_day(wall)])

    def prices(self, spans_s: Ints, zone: str) -> Prices:
        """The first tier's prices in each of `spans_s`, which are (start, end) in Unix time, on the clock of `zone`."""
        minutes_s = np.concatenate([np.arange(start_s // 60, end_s // 60 + 2) for start_s, end_s in spans_s]) * 60
        bands = self.bands_at(wall_times(minutes_s[:-1], zone))
        changes, per_kwh = np.flatnonzero(np.diff(bands, prepend=-1)), np.array([one.prices[0] for one in self.tiers])
        return Prices(np.r_[minutes_s[changes], minutes_s[-1]], per_kwh[bands[changes]], self.source)


def combine_bands(bands: Sequence[Band], otherwise: Tiers | None, source: str) -> TimeOfUse:
    """The `TimeOfUse` that `bands` make, with the price `otherwise` between them. A hole or an overlap is an error."""
    in_force, seasons = np.unique([band.dates for band in bands], axis=1, return_inverse=True)
    seasons = seasons.ravel()
    owners = np.full((in_force.shape[1], len(bands[0].days), len(bands[0].minutes)), -1)
    for position, band in enumerate(bands):
        claimed = in_force[position][:, None, None] & band.days[:, None] & band.minutes
        if (taken := owners[claimed & (owners >= 0)]).size:
            when = _when(claimed & (owners == taken[0]), seasons)
            raise InputError("bands_overlap", source, first=bands[taken[0]].name, second=band.name, when=when)
        owners[claimed] = position
    if otherwise is None and (owners < 0).any():
        raise InputError("hours_without_band", source, when=_when(owners < 0, seasons))
    tiers = (*(band.tiers for band in bands), *([otherwise] if otherwise else []))
    return TimeOfUse(tiers, owners % len(tiers), seasons, source)


def flat_price(tiers: Tiers, source: str) -> TimeOfUse:
    """The `TimeOfUse` with one band for all time."""
    return TimeOfUse((tiers,), np.zeros((1, len(WEEKDAYS), DAY_MINUTES), np.int64), 0 * DATE_MONTHS, source)


def _when(faulty: Bools, seasons: Ints) -> str:
    """The first faulty day's hours, with the weekdays and dates that share them."""
    season, day, _ = np.unravel_index(faulty.argmax(), faulty.shape)
    alike = (faulty == faulty[season, day]).all(axis=2)
    days, dates = alike[season], (alike == alike[season]).all(axis=1)[seasons]
    on, during = f" on {days_text(days)}" * (not days.all()), f" in {season_text(dates)}" * (not dates.all())
    return hours_text(faulty[season, day]) + on + during
