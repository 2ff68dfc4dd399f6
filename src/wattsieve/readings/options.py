"""What a user can say about their files. Imports nothing heavy, because the command line loads it at start."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Union

from wattsieve.core.errors import InputError
from wattsieve.core.messages import as_flag
from wattsieve.readings.plans.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

# A file or a table of `time,temperature`.
GivenWeather = Union[str, os.PathLike[str], "pd.DataFrame", "pd.Series[float]"]
# A TOML file, a dictionary of the same shape, or plans that were loaded.
GivenPlan = str | os.PathLike[str] | Mapping[str, Any] | tuple[Plan, ...]
_DATE_ORDERS = {"dmy": "dmy", "dayfirst": "dmy", "mdy": "mdy", "monthfirst": "mdy", "ymd": "ymd"}
_SECONDS = {"": 1, "s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3_600, "d|days?": 86_400}


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about their files. Each field is the command-line option of that name.

    None means that it is taken from the file.
    """

    zone: str | None = None
    unit: str | None = None
    mains: str | None = None
    date_order: str | None = None
    start: str | None = None
    end: str | None = None
    period: str | int | None = None
    appliances: str | None = None
    solar: str | None = None
    rename: str | None = None
    house: str | int | None = None
    plan: GivenPlan | None = None
    stamp: str | None = None
    weather: GivenWeather | None = None


def checked_date_order(text: str | None) -> str | None:
    """`dmy`, `mdy` or `ymd` for the user's spelling of a date order. Stops if it is none of them."""
    if text is None:
        return None
    order = _DATE_ORDERS.get(re.sub("[^a-z]", "", text.lower()))
    if order is None:
        raise InputError("unknown_date_order", text=text)
    return order


def period_seconds(period: str | int | None) -> int | None:
    """The whole seconds in a period such as `60`, `30s`, `5min` or `1h`."""
    if period is None:
        return None
    if match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", str(period).strip().lower()):
        seconds = float(match[1]) * next((n for unit, n in _SECONDS.items() if re.fullmatch(unit, match[2])), 0)
        if 1 <= seconds <= 366 * 86_400 and seconds.is_integer():
            return int(seconds)
    raise InputError("unreadable_period", period=period)


def assignments(text: str | None, option: str) -> dict[str, str]:
    """The pairs in `column=value,column=value`. `option` names the option in the error."""
    pairs = [part.rpartition("=") for part in (text or "").split(",") if part.strip()]
    if not all(column.strip() for column, _, _ in pairs):
        raise InputError("unreadable_assignments", flag=as_flag(option), text=text)
    return {column.strip(): value.strip() for column, _, value in pairs}
