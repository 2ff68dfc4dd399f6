"""Wall-clock times to UTC across clock changes, and what a file shows about its zone."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, NO_TIME, YEAR_MS

# Pairs of a Unix time and the offset from UTC that was written beside it, in milliseconds.
Offsets = Sequence[tuple[int, int]]

# Europe changes its clocks at one instant, so there the repeated hour gives the offset away.
EUROPEAN_ZONES = ("Europe/London", "Europe/Berlin", "Europe/Helsinki")
CHANGING_ZONES = (
    *EUROPEAN_ZONES, "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Halifax",
    "America/Anchorage", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland",
)  # fmt: skip
_FIXED_ZONES = ("Asia/Kolkata", "Asia/Kathmandu", "Australia/Darwin")


@cache
def find_zone(name: str) -> str | None:
    """The proper spelling of a zone's name, or of a whole-hour offset such as `+01:00`."""
    name = name.strip()
    if offset := re.fullmatch(r"(?:utc|gmt)?([-+]\d\d?)(?::?00)?", name, re.IGNORECASE):
        # These zones are named with the opposite sign.
        name = f"Etc/GMT{-int(offset[1]):+d}" if int(offset[1]) else "UTC"
    if name.upper() == "UTC":
        return "UTC"
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        return {zone.lower(): zone for zone in available_timezones()}.get(name.lower().replace(" ", "_"))


def require_zone(name: str) -> str:
    """As `find_zone`, but stop if there is no such zone."""
    zone = find_zone(name)
    if zone is None:
        raise InputError("unknown_zone", name=shortened(name))
    return zone


def offset_ms(zone: str, ms: int) -> int:
    """A zone's offset from UTC at a Unix time, both in milliseconds."""
    shift = datetime.fromtimestamp(ms // 1000, UTC).astimezone(ZoneInfo(zone)).utcoffset()
    return round(shift.total_seconds() * 1000) if shift else 0


def has_offsets(zone: str, offsets: Offsets) -> bool:
    """Whether `zone` has each of these UTC offsets at its time."""
    return all(offset_ms(zone, ms) == offset for ms, offset in offsets)


def has_standard_offsets(zone: str, offsets: Offsets) -> bool:
    """Whether these are the offsets of a clock that stays on the zone's winter time."""
    seasons = range(0, YEAR_MS, YEAR_MS // 4)
    return all(min(offset_ms(zone, ms + later) for later in seasons) == offset for ms, offset in offsets)


def zone_with_offsets(offsets: Offsets, usual: str | None) -> str | None:
    """A zone that has these offsets, or None if none does or they only say UTC. `usual` is tried first."""
    different = {offset for _, offset in offsets}
    if not different or (different == {0} and not usual):
        return None
    fixed = find_zone(f"{min(different) // HOUR_MS:+d}") if len(different) == 1 else None

    def first_of(zones: Iterable[str | None]) -> str | None:
        return next((zone for zone in zones if zone and has_offsets(zone, offsets)), None)

    return first_of((usual, fixed, *_FIXED_ZONES, *CHANGING_ZONES)) or first_of(sorted(available_timezones()))


def _localised(wall_ms: Ints, zone: str, summer: bool) -> Ints:
    index = pd.DatetimeIndex(wall_ms.view("datetime64[ms]"))
    local = index.tz_localize(zone, ambiguous=np.full(len(index), summer), nonexistent="NaT")
    return np.array(local.tz_convert(None).to_numpy("datetime64[ms]")).view(np.int64)


def repeated_hour_zones(wall_ms: Ints) -> list[str]:
    """The usual zones in which one of these wall-clock times happens twice."""
    return [
        zone for zone in CHANGING_ZONES if (_localised(wall_ms, zone, True) != _localised(wall_ms, zone, False)).any()
    ]


def wall_to_utc(wall_ms: Ints, zone: str) -> Ints:
    """Unix milliseconds, or `NO_TIME` for a time that the clocks skipped.

    The order of the rows, oldest first, says which pass through a repeated hour each belongs to.
    """
    if zone == "UTC" or len(wall_ms) == 0:
        return wall_ms
    # Most days have one offset from end to end, which spares the slow conversion for the few that do not.
    days = wall_ms // DAY_MS
    first_day = int(days.min())
    days -= first_day
    midnights = (np.arange(days.max() + 2) + first_day) * DAY_MS
    converted = _localised(midnights, zone, True)
    offsets = midnights - converted
    changing = (offsets[1:] != offsets[:-1]) | (converted[1:] == NO_TIME) | (converted[:-1] == NO_TIME)
    utc: Ints = wall_ms - offsets[days]
    rows = np.flatnonzero(changing[days])
    early, late = _localised(wall_ms[rows], zone, True), _localised(wall_ms[rows], zone, False)
    utc[rows] = np.minimum(early, late)
    twice, later = rows[early != late], np.maximum(early, late)[early != late]
    for day in np.unique(days[twice]):
        places = np.flatnonzero(days[twice] == day)
        second_pass = places[_second_pass(wall_ms[twice[places]])]
        utc[twice[second_pass]] = later[second_pass]
    return utc


def _second_pass(wall_ms: Ints) -> Ints:
    """The indices of the times, all in one repeated hour, that come after the clocks went back."""
    steps_back = np.flatnonzero(np.diff(wall_ms) < 0)
    if len(steps_back) == 1:
        return np.arange(steps_back[0] + 1, len(wall_ms))
    return np.flatnonzero(pd.Index(wall_ms).duplicated())
