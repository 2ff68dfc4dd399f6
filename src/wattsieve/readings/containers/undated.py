"""Tables whose rows have only a time of day. The date is in a row of its own above them, a title or the file's name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.containers.across import date_in
from wattsieve.readings.containers.base import MemoryTable, Table, batched_columns
from wattsieve.readings.containers.layout import Row, cell_kind, plain_header
from wattsieve.readings.containers.titles import with_stated_facts

# SMA writes a time as a formula, so that a spreadsheet leaves it alone.
_CLOCK = re.compile(r"""[='" ]*(\d\d?)((?::\d\d){1,2}|(?= *[AP]))(?: *([AP])\.?M\.?)?['" ]*""", re.IGNORECASE)
_DAY_MINUTES = 24 * 60
_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3]\d)(?!\d)")
_IN_TITLE = re.compile(r"(?<!\d)(20\d\d)-(0[1-9]|1[0-2])-([0-3]\d)(?!\d)")
# Such a title has the day of the download, which may not be that of the readings.
_DOWNLOADED = re.compile(r"download|export|creat|generat|print|\d:\d\d", re.IGNORECASE)


def undated_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """The table with a column of dates, or None unless `head`, the file's first rows, lack one that can be found."""
    first = next((at for at, row in enumerate(head) if _CLOCK.fullmatch(row[0])), 0)
    if not first or any(_day([cell]) or len(cell) > 9 for cell in head[first][1:] if cell_kind(cell) == "moment"):
        return None
    has_day_rows = _day(head[first - 1]) is not None
    above = first - 1 - has_day_rows
    titles = (" ".join(row) for row in head[: max(above, 0)])
    in_titles = {day for text in titles if not _DOWNLOADED.search(text) for day in _IN_TITLE.findall(text)}
    days = _IN_NAME.findall(Path(source).name) or list(in_titles)
    if above < 0 or not (has_day_rows or len(days) == 1):
        return None
    named = "" if has_day_rows else "-".join(days[0])

    def dated() -> Iterator[Row]:
        day, clocks = named, []
        for row in filter(any, rows):
            if clock := _CLOCK.fullmatch(row[0]):
                clocks.append(f"{clock[1]}{clock[2] or ':00'}" + (f" {clock[3].upper()}M" if clock[3] else ""))
                yield day, clocks[-1], *row[1:]
            elif has_day_rows and (found := _day(row)):
                _require_one_day(source, day, clocks)
                day, clocks = found, []
        _require_one_day(source, day, clocks)

    names = with_stated_facts([plain_header(cell) for cell in head[above]], head[:above], head[first:])
    names = ["date", names[0] or "time", *names[1:]]
    notes = [Message("date_from_file_name", date=named)] if named else []
    return MemoryTable(source, names, batched_columns(source, dated(), len(names)), notes)


def _require_one_day(source: str, day: str, clocks: Sequence[str]) -> None:
    """Stop if the times under one date run on past midnight, oldest or newest first. A day may close with 00:00."""
    timed = [(clock, minute) for clock in clocks if (minute := _minute(clock)) % _DAY_MINUTES]
    minutes = np.array([minute for _, minute in timed], np.int64)
    steps = np.diff(minutes)
    against = steps * np.sign(np.sign(steps).sum()) < -_DAY_MINUTES / 2
    # A block of rows for another series starts where the first did.
    if len(wraps := np.flatnonzero(against & (minutes[1:] != minutes[:1]))):
        before, after = timed[wraps[0]][0], timed[wraps[0] + 1][0]
        raise InputError("undated_rows_pass_midnight", source, before=before, after=after, date=day)


def _minute(clock: str) -> int:
    hour, minute = map(int, re.findall(r"\d+", clock)[:2])
    half = clock[-2:].lower()
    return 60 * (hour % 12 + 12 * (half == "pm") if half in ("am", "pm") else hour) + minute


def _day(row: Row) -> str | None:
    return None if any(row[1:]) else date_in(row[0].strip())
