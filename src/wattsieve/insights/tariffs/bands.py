"""Time-of-use prices, which follow the home's clock."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Ints
from wattsieve.core.clock import minute_of_day, wall_times
from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.calendar_ranges import date_numbers, days_text, hours_text, season_text
from wattsieve.insights.tariffs.prices import Prices


@dataclass(frozen=True)
class Band:
    """A price per kWh, and the minutes of the day, weekdays and dates in which it holds."""

    name: str
    price: float
    minutes: Bools
    days: Bools
    dates: Bools


@dataclass(frozen=True)
class TimeOfUse:
    """A price for every minute of the year. `per_kwh` is seasons × weekdays × minutes; `seasons` gives each date's."""

    per_kwh: Doubles
    seasons: Ints
    source: str

    def prices(self, spans_s: Ints, zone: str) -> Prices:
        """The prices in each of `spans_s`, which are (start, end) in Unix time, on the clock of `zone`."""
        minutes_s = np.concatenate([np.arange(start_s // 60, end_s // 60 + 2) for start_s, end_s in spans_s]) * 60
        wall = wall_times(minutes_s[:-1], zone)
        per_kwh = self.per_kwh[self.seasons[date_numbers(wall)], wall.day_of_week, minute_of_day(wall)]
        changes = np.flatnonzero(np.diff(per_kwh, prepend=np.nan) != 0)
        return Prices(np.r_[minutes_s[changes], minutes_s[-1]], per_kwh[changes], self.source)


def combine_bands(bands: Sequence[Band], otherwise: float | None, source: str) -> TimeOfUse:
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
    return TimeOfUse(np.array([*(band.price for band in bands), otherwise or 0.0])[owners], seasons, source)


def _when(faulty: Bools, seasons: Ints) -> str:
    """The first faulty day's hours, with the weekdays and dates that share them."""
    season, day, _ = np.unravel_index(faulty.argmax(), faulty.shape)
    alike = (faulty == faulty[season, day]).all(axis=2)
    days, dates = alike[season], (alike == alike[season]).all(axis=1)[seasons]
    on, during = f" on {days_text(days)}" * (not days.all()), f" in {season_text(dates)}" * (not dates.all())
    return hours_text(faulty[season, day]) + on + during
