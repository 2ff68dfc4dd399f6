"""Parses written dates, and finds whether the day or the month comes first."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import shortened

NO_DAY = -(10**7)
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "jan|jän|ene|gen", "feb|fév|fev", "mar|mär|maer|maar|mrt|mrz", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu",
    "jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|déc|dic",
)  # fmt: skip
_MONTHS = re.compile("|".join(rf"(?<![^\W\d])({names})" for names in _MONTH_NAMES))
# With this many rows a date, readings run through each day, so the dates must follow one another.
_ROWS_OF_A_FULL_DAY = 6


class AmbiguousDateOrderError(InputError):
    """The dates could be day first or month first. A caller may catch it and take the order from another file."""


def _day(text: str, order: str) -> int:
    numbers = re.findall(r"\d{1,8}", text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(numbers) == 2 and (months := list(_MONTHS.finditer(text))):
        order = "ydm" if len(numbers[0]) == 4 else "dym"
        numbers.append(str(months[-1].lastindex))
    elif len(numbers) != 3:
        return NO_DAY
    elif len(numbers[0]) == 4:
        order = "ymd"
    year, month, day = (int(numbers[order.index(part)]) for part in "ymd")
    if len(numbers[order.index("y")]) <= 2:
        year += 2000 if year < 70 else 1900
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return NO_DAY


def parse_dates(
    texts: Sequence[str], rows: int, where: str, order: str | None, usual_order: str | None
) -> tuple[Ints, str | None]:
    """Days since 1970 for distinct lower-case dates (`NO_DAY` if unreadable), and the date order if it mattered.

    `rows` is how many rows have these dates, and `where` names them in errors. `order` is the one that the user gave.
    `usual_order` is the vendor's, and is used only if the dates fit either order.
    """
    readings = {each: np.array([_day(text, each) for text in texts], dtype=np.int64) for each in ("dmy", "mdy")}
    if np.array_equal(readings["dmy"], readings["mdy"]) and order != "ymd":
        return readings["dmy"], None
    readable = (readings["dmy"] != NO_DAY) | (readings["mdy"] != NO_DAY)
    examples = [text for text, one, other in zip(texts, *readings.values(), strict=True) if one != other] or texts
    chosen = order or _shown_order(readings, rows, examples[0]) or usual_order
    if chosen is None:
        raise AmbiguousDateOrderError("ambiguous_date_order", where, date=shortened(examples[0]))
    days = readings[chosen] if chosen in readings else np.array([_day(text, chosen) for text in texts], dtype=np.int64)
    misfits = np.flatnonzero(readable & (days == NO_DAY))
    if len(misfits):
        raise InputError("date_order_mismatch", where, date=shortened(texts[misfits[0]]), order=chosen)
    return days, chosen


def _shown_order(readings: dict[str, Ints], rows: int, example: str) -> str | None:
    valid = {order: np.unique(days[days != NO_DAY]) for order, days in readings.items()}
    if len(valid["dmy"]) != len(valid["mdy"]):
        return max(valid, key=lambda order: len(valid[order]))
    if rows >= _ROWS_OF_A_FULL_DAY * len(valid["dmy"]):
        in_a_row = [order for order, days in valid.items() if (np.diff(days) == 1).any()]
        if len(in_a_row) == 1:
            return in_a_row[0]
    # No country writes the month first with dots.
    return "dmy" if re.search(r"\d\. ?\d+\.", example) else None
