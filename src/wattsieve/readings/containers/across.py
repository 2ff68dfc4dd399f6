"""Tables with a column for each interval: a row for each day, or a row for each series."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import header_unit, parse_header
from wattsieve.readings.columns.units import UNIT_PATTERN
from wattsieve.readings.containers.base import MemoryTable, Table, batched_columns
from wattsieve.readings.containers.cells import listed, shortened
from wattsieve.readings.containers.layout import Row, cell_kind, plain_header
from wattsieve.readings.containers.titles import UNIT_LABEL, stated_unit, stated_zone
from wattsieve.readings.plans.plan import Role

_CLOCK = r"(\d\d?)[:h](\d\d)(?::00)? ?([ap]m)?"
_UNIT = rf"[ _(\[]*(?:{UNIT_PATTERN})?[ _)\]]*"
_SLOT = re.compile(rf"{_UNIT}{_CLOCK}( ?(?:-|–|to) ?{_CLOCK})?{_UNIT}", re.IGNORECASE)
_NUMBERED = re.compile(rf"(?:hh?|hr|he|hour|hora|ora|p|period|q|int\w*|value|kwh|ea|)[ _]?(\d{{1,3}}){_UNIT}", re.I)
_DAY_MINUTES, _LEAST_SLOTS = 1440, 12
_MOST_CELLS = 20_000_000
# The Sundays on which clocks go forward, as a month and its days: Europe, North America, Australia and New Zealand.
_SPRING_SUNDAYS = {3: [*range(25, 32), *range(8, 15)], 10: [*range(1, 8)], 9: [*range(24, 31)]}


def across_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """A row for each interval, or None if `head`, the file's first rows, have no header of times."""
    for at, (header, below) in enumerate(pairwise(head[:30])):
        if len(header) > _LEAST_SLOTS and _slots(header) and _date_position(below, _slots(header)) is not None:
            return _days_table(source, head[:at], _held(source, rows)[at:])
        if first := _first_moment(header, below):
            turned = list(zip_longest(*_held(source, rows)[at:], fillvalue=""))
            if first == 1 and _slots(turned[0]):
                return _days_table(source, head[:at], turned)
            return _series_table(source, head[:at], turned[:first], turned[first:])
    return None


def _held(source: str, rows: Iterator[Row]) -> list[Row]:
    held: list[Row] = []
    count = 0
    for row in filter(any, rows):
        count += len(row)
        if count > _MOST_CELLS:
            raise InputError("file_too_large", source, count=count, what="cells", most=_MOST_CELLS)
        held.append([cell.strip() for cell in row])
    return held


def _first_moment(header: Row, below: Row) -> int:
    """Where a header's dates begin, if it is a few labels and then only dates, each above a number. Otherwise 0."""
    if len(header) < 5 or cell_kind(header[len(header) // 2 + 1]) != "moment":
        return 0
    kinds = [cell_kind(cell) for cell in header]
    first, under = kinds.index("moment"), [cell_kind(cell) for cell in below]
    is_dates = set(kinds[first:]) <= {"moment", ""} and kinds.count("moment") > 3 and not _slots(header)
    return first if is_dates and "moment" not in under[first:] and under[first:].count("number") > 3 else 0


def _series_table(source: str, titles: Sequence[Row], labels: Sequence[Row], rows: Sequence[Row]) -> Table:
    """The table whose columns were rows. `labels` were the leading columns, which name each series."""
    stated, zone = stated_unit(titles), stated_zone(titles)
    names = [f"time ({zone})" if zone else "time"]
    for at in range(1, len(labels[0])):
        unit = next((label[at] for label in labels if UNIT_LABEL.fullmatch(label[0])), stated)
        words = " ".join(label[at] for label in labels if not UNIT_LABEL.fullmatch(label[0]))
        names.append(plain_header(f"{words} ({unit})" if unit else words))
    return MemoryTable(source, names, batched_columns(source, iter(rows), len(names)))


def _slots(header: Row) -> dict[int, int]:
    """The minute of the day at which each column's interval starts, by position. Empty if the header has no such."""
    clocks = {at: found for at, cell in enumerate(header) if (found := _SLOT.fullmatch(cell))}
    if len(clocks) >= _LEAST_SLOTS:
        starts = {at: _minute(found) for at, found in clocks.items()}
        first, second, *_, last = starts.values()
        is_range = all(found[4] for found in clocks.values())
        if not is_range and first == second - first and (last % _DAY_MINUTES == 0 or last == _DAY_MINUTES - 1):
            return {at: (minute or _DAY_MINUTES) + (minute == 1439) - first for at, minute in starts.items()}
        return starts if second > first else {}
    numbers = {at: int(found[1]) for at, cell in enumerate(header) if (found := _NUMBERED.fullmatch(cell))}
    per_day = next((count for count in (24, 48, 96, 288) if len(numbers) in (count, count * 25 // 24)), 0)
    if not per_day or list(numbers.values()) not in ([*range(len(numbers))], [*range(1, len(numbers) + 1)]):
        return {}
    return {at: place * _DAY_MINUTES // per_day for place, at in enumerate(numbers)}


def _minute(clock: re.Match[str]) -> int:
    hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "pm") if clock[3] else int(clock[1])
    return 60 * hour + int(clock[2])


def date_in(cell: str) -> str | None:
    """The date in a cell that has no time of day."""
    date = re.sub(r"[ T]00?:00(:00)?$", "", cell)
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", date):
        return f"{date[:4]}-{date[4:6]}-{date[6:]}"
    return date if cell_kind(date) == "moment" and ":" not in date else None


def _date_position(row: Row, slots: dict[int, int]) -> int | None:
    return next((at for at, cell in enumerate(row) if at not in slots and date_in(cell)), None)


def _days_table(source: str, titles: Sequence[Row], rows: Sequence[Row]) -> Table:
    """A row for each interval of each day, in wall-clock time."""
    header, slots = rows[0], _slots(rows[0])
    position = _date_position(rows[1], slots) or 0
    padded = [[*row, *[""] * (len(header) - len(row))] for row in rows[1:] if list(row) != list(header)]
    days = [row for row in padded if date_in(row[position])]
    undated = [row[position] or row[0] for row in padded if not date_in(row[position])]
    notes = [Message("untimed_rows_skipped", rows=len(undated), examples=listed(undated, 2))] if undated else []
    in_header = header_unit(header[min(slots)])
    unit, zone = in_header.name if in_header else stated_unit(titles), stated_zone(titles)
    labels = _labels(header, days, position, slots, unit)
    first, second, *_ = slots.values()
    step = second - first

    _blank_padding(days, position, slots)

    def readings() -> Iterator[Row]:
        for row, label in zip(days, labels, strict=True):
            date = date_in(row[position]) or ""
            cells = [row[at] for at in slots] + ([] if any(header[max(slots) + 1 :]) else row[max(slots) + 1 :])
            for minute, cell in _timed(source, date, list(slots.values()), cells):
                yield date, _clock(minute), _clock(minute + step), label, cell

    names = [f"date ({zone})" if zone else "date", "start time", "end time", "name", "value"]
    return MemoryTable(source, names, batched_columns(source, readings(), len(names)), notes)


def _blank_padding(days: Sequence[list[str]], date: int, slots: dict[int, int]) -> None:
    """Enel gives a 25-hour day two rows, one until 03:00 and one from 02:00, and pads each with zeros."""
    late, early = [at for at in slots if slots[at] >= 180], [at for at in slots if slots[at] < 120]
    counts = Counter(row[date] for row in days)
    for summer, winter in pairwise(days):
        if summer[date] == winter[date] and counts[summer[date]] == 2 and 2 * len(counts) > len(days):
            padding = [*((summer, at) for at in late), *((winter, at) for at in early)]
            if not any(re.search("[1-9]", row[at]) for row, at in padding):
                for row, at in padding:
                    row[at] = ""


def _clock(minute: int) -> str:
    return f"{minute // 60 % 24:02}:{minute % 60:02}"


def _labels(header: Row, days: Sequence[Row], date: int, slots: dict[int, int], unit: str | None) -> list[str]:
    """Each row's series: the cells that tell it from the day's other rows, or that give its direction, and its unit."""
    others = [at for at, name in enumerate(header) if name and at != date and at not in slots]
    units = [at for at in others if UNIT_LABEL.fullmatch(header[at])]
    chosen: list[int] = []

    def count(positions: list[int]) -> int:
        return len({tuple(row[at] for at in (date, *positions)) for row in days})

    # Columns with few values come first: a daily total also differs between a day's rows.
    for at in sorted(set(others) - set(units), key=lambda at: (len({row[at] for row in days}), at)):
        cells = {row[at] for row in days}
        roles = {parse_header(cell, cell, False).role for cell in cells if cell_kind(cell) == "text"}
        is_flow = roles & {Role.IMPORT, Role.EXPORT, Role.SOLAR} or any(re.search(r"(?i)\bgas\b", c) for c in cells)
        if is_flow or count([*chosen, at]) > count(chosen):
            chosen.append(at)
    names = (" ".join(row[at] for at in sorted(chosen)) or "Energy" for row in days)
    stated = (row[units[0]] if units else unit for row in days)
    return [plain_header(f"{name} ({each})" if each else name) for name, each in zip(names, stated, strict=True)]


def _timed(source: str, date: str, starts: list[int], cells: list[str]) -> list[tuple[int, str]]:
    """A day's cells that have a value, each with its minute.

    On the day of a clock change a row may simply be an hour shorter or longer, whatever the headers above it say.
    """
    step = starts[1] - starts[0]
    day, hour = [*range(0, _DAY_MINUTES, step)], 60 // step
    count = max((at + 1 for at, cell in enumerate(cells) if cell), default=0)
    if starts[: len(day)] == day and hour:
        if count == len(day) - hour and any(each.day in _SPRING_SUNDAYS.get(each.month, ()) for each in _sundays(date)):
            starts = day[: 2 * hour] + day[3 * hour :]
        elif count == len(day) + hour and (sundays := _sundays(date)) and starts[-1] not in day[:-1]:
            # North America goes back from 02:00 in November, and most other places from 03:00.
            again = 1 if any(each.month == 11 for each in sundays) else 2
            starts = day[: (again + 1) * hour] + day[again * hour :]
    timed = [(minute, cell) for minute, cell in zip_longest(starts, cells) if cell]
    late = [cell for minute, cell in timed if minute is None or minute >= _DAY_MINUTES]
    if any(cell_kind(cell) == "number" and re.search("[1-9]", cell) for cell in late):
        raise InputError("day_too_long", source, date=shortened(date), count=count)
    return timed[: len(timed) - len(late)]


def _sundays(date: str) -> list[pd.Timestamp]:
    """The Sundays that a date could mean, read day first or month first."""
    with warnings.catch_warnings(action="ignore"):
        days = [
            pd.to_datetime(date, dayfirst=first and not date[:4].isdigit(), errors="coerce") for first in (True, False)
        ]
    return [day for day in days if isinstance(day, pd.Timestamp) and day.weekday() == 6]
