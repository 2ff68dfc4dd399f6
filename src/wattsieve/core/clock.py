"""Unix times on the home's own clock, and as text."""

import re
from importlib import resources

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Ints

HOUR_S, DAY_MINUTES, YEAR_DAYS = 3600, 1440, 365.25
YEARLY_KWH_PER_WATT = 24 * YEAR_DAYS / 1000
_OLDER_REGIONS = {"Australia": -34, "NZ": -37, "Chile": -33, "Brazil": -23, "US": 40, "Canada": 45, "Europe": 50}


def local_times(seconds: Ints, zone: str) -> pd.DatetimeIndex:
    """Unix times as zone-aware times in `zone`."""
    return pd.DatetimeIndex(np.asarray(seconds, np.int64).view("datetime64[s]"), tz="UTC").tz_convert(zone)


def wall_times(seconds: Ints, zone: str) -> pd.DatetimeIndex:
    """Unix times as local times with no zone. These repeat or skip an hour when the clocks change."""
    return local_times(seconds, zone).tz_localize(None)


def zone_latitude(zone: str) -> int | None:
    """The latitude of a time zone's chief city, in whole degrees. None for a zone that is no place, such as UTC."""
    table = resources.files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8")
    found = re.search(rf"\t([+-]\d\d)\S+\t{re.escape(zone)}\s", table)
    # Older names, such as Australia/NSW and US/Eastern, are not in the table.
    return int(found[1]) if found else _OLDER_REGIONS.get(zone.split("/")[0])


def minute_of_day(wall: pd.DatetimeIndex) -> Ints:
    """Minutes since midnight, from 0 to 1,439."""
    return np.asarray(wall.hour * 60 + wall.minute, dtype=np.int64)


def iso_time(second: int, zone: str = "UTC") -> str:
    """A Unix time as ISO 8601 in `zone`, with its offset."""
    return pd.Timestamp(int(second), unit="s", tz=zone).isoformat()


def clock_text(minute: int) -> str:
    """`07:30` for a minute of the day."""
    return f"{minute // 60:02d}:{minute % 60:02d}"


def date_text(time: str) -> str:
    """`5 Mar 2024` for an ISO date or time."""
    moment = pd.Timestamp(time)
    return f"{moment.day} {moment:%b %Y}"


def time_text(time: str) -> str:
    """`Tue 5 Mar 2024, 18:30` for an ISO time."""
    moment = pd.Timestamp(time)
    return f"{moment:%a} {date_text(time)}, {moment:%H:%M}"
