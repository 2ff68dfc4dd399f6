"""Hours, weekdays and seasons, from and to the words of a tariff. A range may wrap: `23:00-07:00`, `oct-mar`."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.clock import DAY_MINUTES, clock_text
from wattsieve.signal.runs import find_runs

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Dates are counted in a leap year, so that a date has the same number in every year.
_DATES = pd.date_range("2000-01-01", "2000-12-31")
_MONTHS = tuple(_DATES.month_name().unique())
_MONTH_STARTS = np.r_[np.flatnonzero(_DATES.is_month_start), len(_DATES)]
DATE_MONTHS = np.asarray(_DATES.month - 1, np.int64)


def date_numbers(wall: pd.DatetimeIndex) -> Ints:
    """Each time's day of a leap year, from 0 to 365."""
    return np.asarray(_MONTH_STARTS[wall.month - 1] + wall.day - 1, dtype=np.int64)


def parse_hours(text: str) -> Bools:
    """Which minutes of the day lie in `00:30-07:30, 13:00-16:00`. Raises ValueError."""
    if not all(len(_ends(part)) == 2 for part in text.split(",")):
        raise ValueError(text)
    return _parse(text, DAY_MINUTES, _minute)


def parse_time(text: str) -> int:
    """The minute of the day for `07:30`. Raises ValueError."""
    return _minute(text)[0]


def parse_days(text: str) -> Bools:
    """Which weekdays, from Monday, lie in `mon-fri` or `sat, sun`. Raises ValueError."""
    text = re.sub("weekends?", "sat-sun", re.sub("weekdays?", "mon-fri", text.lower()))
    return _parse(text, len(WEEKDAYS), lambda word: (day := _position(word, WEEKDAYS), day + 1))


def parse_season(text: str) -> Bools:
    """Which dates lie in `jun-sep` or `15 may-15 oct`, both ends included. Raises ValueError."""
    return _parse(text, len(_DATES), _dates)


def hours_text(minutes: Bools) -> str:
    """The inverse of `parse_hours`."""
    runs = find_runs(minutes).tolist()
    if len(runs) > 1 and minutes[0] and minutes[-1]:
        runs = [*runs[1:-1], [runs[-1][0], runs[0][1]]]
    return ", ".join(f"{clock_text(first)}-{clock_text(end)}" for first, end in runs)


def days_text(days: Bools) -> str:
    """The inverse of `parse_days`."""
    return _ranges_text(days, lambda day: WEEKDAYS[day][:3])


def season_text(dates: Bools) -> str:
    """The inverse of `parse_season`."""
    return _ranges_text(dates, lambda number: f"{_DATES[number].day} {_DATES[number].month_name()[:3]}")


def _ranges_text(chosen: Bools, word: Callable[[int], str]) -> str:
    return ", ".join("-".join(dict.fromkeys([word(first), word(end - 1)])) for first, end in find_runs(chosen))


def _ends(part: str) -> list[str]:
    return [end.strip() for end in re.split("[-–—]| to ", part.lower())]


def _parse(text: str, size: int, extent: Callable[[str], tuple[int, int]]) -> Bools:
    """`extent` gives the first position that a word covers, and the position after its last."""
    chosen = np.zeros(size, np.bool_)
    for ends in map(_ends, text.split(",")):
        if len(ends) > 2:
            raise ValueError(text)
        first, end = extent(ends[0])[0], extent(ends[-1])[1]
        chosen[np.arange(first, end if end > first else end + size) % size] = True
    return chosen


def _minute(word: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d\d?):([0-5]\d)", word)
    if not found or (minute := int(found[1]) * 60 + int(found[2])) > DAY_MINUTES:
        raise ValueError(word)
    return minute % DAY_MINUTES, minute % DAY_MINUTES


def _position(word: str, names: tuple[str, ...]) -> int:
    return [len(word) >= 3 and name.lower().startswith(word) for name in names].index(True)


def _dates(word: str) -> tuple[int, int]:
    day, _, name = word.rpartition(" ")
    month = _position(name, _MONTHS)
    first, end = int(_MONTH_STARTS[month]), int(_MONTH_STARTS[month + 1])
    if not day:
        return first, end
    if not 1 <= int(day) <= end - first:
        raise ValueError(word)
    return first + int(day) - 1, first + int(day)
