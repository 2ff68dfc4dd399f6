"""Finds the columns that hold each row's time."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.appliances.names import snake_case
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, as_text, is_text, listed
from wattsieve.readings.containers.layout import cell_kind
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.plans.plan import TimePlan
from wattsieve.readings.plans.stating import positions_of
from wattsieve.readings.time.zones import find_zone

_TIME_NAME = re.compile(
    r"(^|_)(time|date|datetime|timestamp|ts|t|unix\w*|epoch|start|end|last_changed|last_updated|utc|when|datum|zeit\w*"
    r"|tijd|index|column_1)(_|$)|^$"
)
_END_NAME = re.compile(r"(^|_)(end|ending|to|until|till|stop|bis|tot)(_|$)")
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?( ?- ?\d\d?:\d\d)?", re.IGNORECASE)


@dataclass(frozen=True)
class TimeColumns:
    """Where a table's times are.

    `positions` is one column, or a date and a time of day. `all_positions` includes every other column of times. `zone`
    is one that the header names. If `marks_end`, the times are the ends of intervals.
    """

    positions: tuple[int, ...]
    all_positions: frozenset[int]
    zone: str | None
    marks_end: bool
    has_start_and_end: bool

    def joined(self, columns: list[Cells]) -> Cells:
        """One column of times, from the cells at `positions`."""
        if len(columns) == 1:
            return columns[0]
        dates, clocks = (as_text(cells).cast(pa.string()) for cells in columns)
        dates = pc.replace_substring_regex(dates, r"[ T]00:00(:00(\.0+)?)?$", "")
        # A spreadsheet may give the date only on each day's first row.
        is_repeat = pc.and_(pc.equal(dates, ""), pc.not_equal(clocks, ""))
        dates = pc.fill_null_forward(pc.if_else(is_repeat, None, dates)).fill_null("")
        return pc.binary_join_element_wise(dates, clocks, " ")


def _kind(name: str, cells: Cells) -> str | None:
    """`moment`, `date`, `clock` or `number`, for a column that can say when."""
    named = _TIME_NAME.search(name) is not None
    if not (named or is_text(cells) or pa.types.is_temporal(cells.type)):
        return None
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        return "moment"
    text = [cell for cell in as_text(cells.slice(0, 60)).to_pylist() if cell]
    kinds = [cell_kind(cell) for cell in text]
    if kinds.count("moment") * 2 > len(text):
        if sum(_CLOCK.fullmatch(cell) is not None for cell in text) * 2 > len(text):
            return "clock"
        return "moment" if any(re.search(r"[ T](?!00:00(:00(\.0+)?)?$)\d\d?:\d", cell) for cell in text) else "date"
    large = sum(re.match(r"\d{5}|\d[.,]\d+e\+?(0?[49]|1\d)$|\d(\W\d{3}){3}", cell, re.I) is not None for cell in text)
    return "number" if named and large * 2 > len(text) else None


def _zone_in(header: str) -> str | None:
    if offset := re.search(r"(?:UTC|GMT) ?([-+]\d\d?(:?00)?)(?![:\d])", header, re.IGNORECASE):
        return find_zone(offset[1])
    if {"utc", "gmt"} & set(snake_case(header).split("_")):
        return "UTC"
    names = re.findall(r"[(\[]([A-Za-z]+/[\w/ -]+)[)\]]", header)
    return next(filter(None, map(find_zone, names)), None)


def tidy_time_column(table: Table) -> TimeColumns | None:
    """The column `time`, if it holds dates with times of day and no other header could be a time's."""
    named = [at for at, name in enumerate(table.names) if _TIME_NAME.search(snake_case(name))]
    if len(named) != 1 or table.names[named[0]] != "time" or _kind("time", table.sample[named[0]]) != "moment":
        return None
    return TimeColumns((named[0],), frozenset(named), None, False, False)


def find_time_columns(table: Table, stated: TimePlan) -> TimeColumns:
    """A table's time columns, as far as they are not `stated`: starts before ends, and Unix time or UTC before local.

    Stops if it has none.
    """
    if sum(_CLOCK.fullmatch(name) is not None for name in table.names) >= 12:
        raise InputError("column_per_time_of_day", table.source)
    names = [snake_case(name) for name in table.names]
    kinds = {at: kind for at, cells in enumerate(table.sample) if (kind := _kind(names[at], cells))}
    ends = {at for at in kinds if _END_NAME.search(names[at])}

    def best(*wanted: str) -> int | None:
        def preference(at: int) -> tuple[bool, ...]:
            is_exact = re.search("unix|epoch|utc", names[at]) is not None
            return at not in ends, is_exact, kinds[at] == "moment", bool(names[at] and _TIME_NAME.search(names[at]))

        return max((at for at in kinds if kinds[at] in wanted), key=preference, default=None)

    moment, date, clock = best("moment", "number"), best("date"), best("clock")
    if stated.columns:
        positions = positions_of(stated.columns, table.names, table.source)
    elif date is not None and clock is not None and (moment is None or (moment in ends and clock not in ends)):
        positions = (date, clock)
    elif moment is not None or date is not None:
        positions = (moment if moment is not None else date or 0,)
    else:
        code = "no_time_column" if clock is None else "times_without_dates"
        raise InputError(code, table.source, columns=listed(table.names))
    marks_end = stated.stamp == "end" if stated.stamp else positions[-1] in ends
    zone = find_zone(stated.clock) if stated.clock else _zone_in(" ".join(table.names[at] for at in positions))
    return TimeColumns(positions, frozenset({*kinds, *positions}), zone, marks_end, bool(ends - {positions[-1]}))
