"""Finds the columns that hold each row's time."""

import re
from dataclasses import dataclass

import pyarrow as pa

from wattsieve.appliances.names import snake_case
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, as_text, distinct, is_text, listed
from wattsieve.readings.containers.layout import cell_kind
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.plans.plan import END, ROW_END, START, TimePlan
from wattsieve.readings.plans.stating import positions_of
from wattsieve.readings.time.joining import CLOCK, first_cells, holds_bare_clocks, holds_ranges, joined_times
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
_CLOCK_NAME = re.compile(
    r"(^|_)(hour|hr|uur|stunde|heure|hora|ora|time|\w*zeit|\w*tijd|p[eé]riod[eo]?|interval\w*)(_|$)"
)
# The headers of a time that is written as a number for each part.
_PART_NAMES = (
    "year|jaar|jahr|ann[ée]e|año|ann?o", "month|maand|monat|mois|m[eê]se?", "day|dag|tag|jour|d[ií]a|giorno",
    "hour|uur|stunde|heure|h?ora", "minut[eo]|minuut",
)  # fmt: skip
# Enedis, Netz NÖ and the Spanish distributors stamp the end, under headers that do not say so.
_END_STAMPERS = {"horodate", "messzeitpunkt", "cups"}


@dataclass(frozen=True)
class TimeColumns:
    """Where a table's times are.

    `positions` is as `joined_times` takes them. `all_positions` includes every other column of times. `zone`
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
        return joined_times(columns, self.are_ranges)


def _kind(name: str, cells: Cells) -> str | None:
    """`moment`, `date`, `clock` or `number`, for a column that can say when."""
    named = _TIME_NAME.search(name) is not None
    if not (named or is_text(cells) or pa.types.is_temporal(cells.type)):
        return None
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        return "moment"
    text = first_cells(cells)
    kinds = [cell_kind(cell) for cell in text]
    if kinds.count("moment") * 2 > len(text):
        if sum(CLOCK.fullmatch(cell) is not None for cell in text) * 2 > len(text):
            return "clock"
        return "moment" if any(re.search(r"[ T](?!00:00(:00(\.0+)?)?$)\d\d?[:h]\d", cell) for cell in text) else "date"
    if named and text and all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", cell) for cell in text):
        return "date"
    large = sum(re.match(r"\d{5}|\d[.,]\d+e\+?(0?[49]|1\d)$|\d(\W\d{3}){3}", cell, re.I) is not None for cell in text)
    return "number" if named and large * 2 > len(text) else None


def _repeats(dates: Cells) -> bool:
    """Whether several rows share each date. Otherwise a number beside it is no time of day."""
    first = as_text(dates.slice(0, 20)).to_pylist()
    return 2 * len(set(first)) <= len(first)


def _part_columns(names: list[str]) -> tuple[int, ...]:
    """The columns of the year, month and day, and then of any hour and minute. Empty unless the first three exist."""
    found = [next((at for at, name in enumerate(names) if re.fullmatch(part, name)), -1) for part in _PART_NAMES]
    count = [*found, -1].index(-1)
    return tuple(found[:count]) if count >= 3 else ()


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
    if sum(CLOCK.fullmatch(name) is not None for name in table.names) >= 12:
        raise InputError("column_per_time_of_day", table.source)
    names = [snake_case(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) for name in table.names]
    kinds = {at: kind for at, cells in enumerate(table.sample) if (kind := _kind(names[at], cells))}
    if "clock" not in kinds.values() and any(_repeats(table.sample[at]) for at in kinds if kinds[at] == "date"):
        named = (at for at, name in enumerate(names) if at not in kinds and _CLOCK_NAME.search(name))
        kinds |= {at: "clock" for at in named if holds_bare_clocks(table.sample[at])}
    starts = {at for at in kinds if _START_NAME.search(names[at])}
    ends = {at for at in kinds if _END_NAME.search(names[at])} - starts

    varying = {at for at in kinds if len(distinct(as_text(table.sample[at]))[0]) > (len(table.sample[at]) > 1)}
    parts = _part_columns(names)

    def standing(at: int) -> tuple[bool, bool]:
        return not _RECORD_NAME.search(names[at]), at not in ends

    def best(*wanted: str) -> int | None:
        def preference(at: int) -> tuple[bool, ...]:
            is_exact = re.search("unix|epoch|utc", names[at]) is not None
            is_named = at in starts or bool(names[at] and _TIME_NAME.search(names[at]))
            return *standing(at), at in varying, is_exact, kinds[at] == "moment", is_named

        return max((at for at in kinds if kinds[at] in wanted), key=preference, default=None)

    moment, date, clock = best("moment", "number"), best("date"), best("clock")
    if stated.columns:
        positions = positions_of(stated.columns, table.names, table.source)
    elif parts and moment is None and date is None:
        positions = parts if len(parts) > 3 or clock is None else (*parts, clock)
    elif date is not None and clock is not None and (moment is None or standing(moment) < standing(clock)):
        positions = (date, clock)
    elif moment is not None or date is not None:
        positions = (moment if moment is not None else date or 0,)
    else:
        code = "no_time_column" if clock is None else "times_without_dates"
        raise InputError(code, table.source, columns=listed(table.names))
    last = positions[-1]
    are_ranges = "%" not in (stated.format or "") and holds_ranges(table.sample[last])
    has_both = are_ranges or bool(ends & varying - {*positions})
    shown = START if are_ranges else END if last in ends else START if has_both or last in starts else None
    # In Home Assistant's statistics, a row's `state` and `sum` are those at its end.
    is_statistics = shown == START and {"statistic_id", "metadata_id"} & {*names} and {"state", "sum"} & {*names}
    return TimeColumns(
        positions,
        frozenset({*kinds, *positions, *parts}),
        zone=find_zone(stated.clock) if stated.clock else _zone_in(" ".join(table.names[at] for at in positions)),
        stamp=stated.stamp or shown or table.stamp,
        usual_stamp=END if _END_STAMPERS & {*names} else None,
        has_start_and_end=has_both,
        are_ranges=are_ranges,
        registers=ROW_END if is_statistics else None,
    )
