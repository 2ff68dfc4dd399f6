"""Finds the columns that hold each row's time."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.appliances.names import snake_case
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, as_text, distinct, is_text, listed
from wattsieve.readings.containers.layout import cell_kind
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.plans.plan import END, ROW_END, START, TimePlan
from wattsieve.readings.plans.stating import positions_of
from wattsieve.readings.time.zones import find_zone

_START_WORDS = r"start\w*|from|begin\w*|van(af)?|von|ab|anfang\w*|d[ée]but|desde|in[ií]cio|inicial|inizio|dal(le)?"
_END_WORDS = r"end(e|ing|time|date|zeit\w*|datum)?|to|until|till|stop|bis|tot|eind\w*|fin(al|e)?|hasta|fim|at[ée]"
_TIME_NAME = re.compile(
    r"(^|_)(time|date|datetime|timestamp|ts|t|unix\w*|epoch|start|end|last_changed|last_updated|utc|when|datum|\w*zeit"
    r"|zeit\w*|\w*tijd|tijdstip|horodat\w+|heure|fecha|hora|ora|index|column_1)(_|$)|^$"
)
_START_NAME = re.compile(rf"(^|_)({_START_WORDS})(_|$)|(^|_)(de|du|da)$")
_END_NAME = re.compile(rf"(^|_)({_END_WORDS})(_|$)|(^|_)(a|à|al|alle|au)$")
# When a row was written or corrected, and not when it was measured.
_RECORD_NAME = re.compile(r"revis|creat|modif|export|download|insert|publi|received")
_HOUR_NAME = re.compile(rf"(({_START_WORDS}|{_END_WORDS})_)?(hour|hr|uur|stunde|heure|hora|ora)(_.*)?")
# Enedis, Netz NÖ and the Spanish distributors stamp the end, under headers that do not say so.
_END_STAMPERS = {"horodate", "messzeitpunkt", "cups"}
_TIME_OF_DAY = r"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?:[ap]\.? ?m\.?|uhr|uur|h))?"
_UNTIL = r"(?: ?[-–—~/] ?| (?:to|until|bis|tot|t/m|à|au?|al|alle|às|até|hasta) )"
_CLOCK = re.compile(rf"{_TIME_OF_DAY}({_UNTIL}{_TIME_OF_DAY})?", re.IGNORECASE)
_HOUR = r"^([01]?\d|2[0-5])(?:\.0)?h?( ?- ?\d\d?h?)?$"
_OFFSET = r"(?:z| ?[-+]\d\d:?\d\d)?"
# The first group is the start. Python and Arrow both read this.
_RANGE = rf"(?i)^(.*?{_TIME_OF_DAY}{_OFFSET})({_UNTIL})((?:.*[ t])?{_TIME_OF_DAY}{_OFFSET})$"


@dataclass(frozen=True)
class TimeColumns:
    """Where a table's times are.

    `positions` is one column, or a date and a time of day. `all_positions` includes every other column of times. `zone`
    is one that the header names. `stamp` is `start` or `end` if the plan or the headers say which end of its interval a
    time is, and `usual_stamp` is the habit of the file's vendor. If `are_ranges`, each cell has both ends. `registers`
    is as in a plan.
    """

    positions: tuple[int, ...]
    all_positions: frozenset[int]
    zone: str | None = None
    stamp: str | None = START
    usual_stamp: str | None = None
    has_start_and_end: bool = False
    are_ranges: bool = False
    registers: str | None = None

    def joined(self, columns: list[Cells]) -> Cells:
        """One column of times, from the cells at `positions`."""
        last = pc.replace_substring_regex(as_text(columns[-1]), _RANGE, r"\1") if self.are_ranges else columns[-1]
        if len(columns) == 1:
            return last
        dates = pc.replace_substring_regex(as_text(columns[0]).cast(pa.string()), r"[ T]00:00(:00(\.0+)?)?$", "")
        clocks, places = distinct(as_text(last).cast(pa.string()))
        clocks = pc.replace_substring_regex(clocks, _HOUR, r"\1:00").take(places)
        # A spreadsheet may give the date only on each day's first row.
        is_repeat = pc.and_(pc.equal(dates, ""), pc.not_equal(clocks, ""))
        dates = pc.fill_null_forward(pc.if_else(is_repeat, None, dates)).fill_null("")
        return pc.binary_join_element_wise(dates, clocks, " ")


def _first_cells(cells: Cells) -> list[str]:
    return [cell[:100] for cell in as_text(cells.slice(0, 60)).to_pylist() if cell]


def _are_ranges(cells: Cells) -> bool:
    """Whether each cell is a start and an end. After a date and a bare hyphen, an offset is what does not vary."""
    text = _first_cells(cells) if is_text(cells) else []
    found = [match for cell in text if (match := re.match(_RANGE, cell))]
    if len(found) * 2 <= len(text):
        return False
    may_be_offset = re.fullmatch(r" ?-\d\d:\d\d", found[0][2] + found[0][3]) and not _CLOCK.fullmatch(found[0][0])
    return not may_be_offset or len({match[3] for match in found}) > 2


def _are_hours(name: str, cells: Cells) -> bool:
    """Whether the column numbers the hours of a day."""
    text = _first_cells(cells) if _HOUR_NAME.fullmatch(name) else []
    return sum(re.match(_HOUR, cell) is not None for cell in text) > 0.9 * len(text) and len(set(text)) > 1


def _kind(name: str, cells: Cells) -> str | None:
    """`moment`, `date`, `clock` or `number`, for a column that can say when."""
    named = _TIME_NAME.search(name) is not None
    if not (named or is_text(cells) or pa.types.is_temporal(cells.type)):
        return None
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        return "moment"
    text = _first_cells(cells)
    kinds = [cell_kind(cell) for cell in text]
    if kinds.count("moment") * 2 > len(text):
        if sum(_CLOCK.fullmatch(cell) is not None for cell in text) * 2 > len(text):
            return "clock"
        return "moment" if any(re.search(r"[ T](?!00:00(:00(\.0+)?)?$)\d\d?[:h]\d", cell) for cell in text) else "date"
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
    return TimeColumns((named[0],), frozenset(named))


def find_time_columns(table: Table, stated: TimePlan) -> TimeColumns:
    """A table's time columns, as far as they are not `stated`: starts before ends, and Unix time or UTC before local.

    Stops if it has none.
    """
    if sum(_CLOCK.fullmatch(name) is not None for name in table.names) >= 12:
        raise InputError("column_per_time_of_day", table.source)
    names = [snake_case(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) for name in table.names]
    kinds = {at: kind for at, cells in enumerate(table.sample) if (kind := _kind(names[at], cells))}
    if "date" in kinds.values() and "clock" not in kinds.values():
        kinds |= {at: "clock" for at, cells in enumerate(table.sample) if _are_hours(names[at], cells)}
    starts = {at for at in kinds if _START_NAME.search(names[at])}
    ends = {at for at in kinds if _END_NAME.search(names[at])} - starts

    def standing(at: int) -> tuple[bool, bool]:
        return not _RECORD_NAME.search(names[at]), at not in ends

    def best(*wanted: str) -> int | None:
        def preference(at: int) -> tuple[bool, ...]:
            is_exact = re.search("unix|epoch|utc", names[at]) is not None
            is_named = at in starts or bool(names[at] and _TIME_NAME.search(names[at]))
            return *standing(at), is_exact, kinds[at] == "moment", is_named

        return max((at for at in kinds if kinds[at] in wanted), key=preference, default=None)

    moment, date, clock = best("moment", "number"), best("date"), best("clock")
    if stated.columns:
        positions = positions_of(stated.columns, table.names, table.source)
    elif date is not None and clock is not None and (moment is None or standing(moment) < standing(clock)):
        positions = (date, clock)
    elif moment is not None or date is not None:
        positions = (moment if moment is not None else date or 0,)
    else:
        code = "no_time_column" if clock is None else "times_without_dates"
        raise InputError(code, table.source, columns=listed(table.names))
    last = positions[-1]
    are_ranges = "%" not in (stated.format or "") and _are_ranges(table.sample[last])
    has_both = are_ranges or bool(ends - {*positions})
    shown = START if are_ranges else END if last in ends else START if has_both or last in starts else None
    # In Home Assistant's statistics, a row's `state` and `sum` are those at its end.
    is_statistics = shown == START and {"statistic_id", "metadata_id"} & {*names} and {"state", "sum"} & {*names}
    return TimeColumns(
        positions,
        frozenset({*kinds, *positions}),
        zone=find_zone(stated.clock) if stated.clock else _zone_in(" ".join(table.names[at] for at in positions)),
        stamp=stated.stamp or shown or table.stamp,
        usual_stamp=END if _END_STAMPERS & {*names} else None,
        has_start_and_end=has_both,
        are_ranges=are_ranges,
        registers=ROW_END if is_statistics else None,
    )
