"""Whether times start or end their intervals where no header says, and end times across clock changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.context import ReadContext
from wattsieve.readings.parsed import ParsedTable
from wattsieve.readings.plans.plan import END, START
from wattsieve.readings.series.registers import only_rises
from wattsieve.readings.time.spacing import COARSE_MS, usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, NO_TIME, SECOND_MS, format_time
from wattsieve.readings.time.zones import offset_ms, wall_to_utc

_MINUTE_MS = 60_000
# Home Assistant's history download has stamped an hourly mean with the hour's end since October 2025.
_HISTORY_ENDS_SINCE_MS = int(np.datetime64("2025-10-01", "ms").astype(np.int64))
_EITHER = "either"


def with_stamps(tables: Sequence[ParsedTable], context: ReadContext) -> list[ParsedTable]:
    """The tables, oldest row first and not yet in UTC, each with its `stamp`. Stops if one may well be either.

    Files with the same columns are parts of one download, so what one of them shows holds for the others.
    """
    tables = [_with_closing_midnights(_with_whole_ends(table)) for table in tables]
    files: dict[str, list[ParsedTable]] = defaultdict(list)
    for table in tables:
        files[table.source].append(table)
    shown = {source: same[0].stamp or _shown_stamp(same, context) for source, same in files.items()}
    headers = {source: {c.header for table in same for c in table.columns} for source, same in files.items()}
    stamps = {}
    for source, same in files.items():
        stamp = shown[source]
        if stamp not in (START, END):
            alike = {shown[other] for other in files if headers[other] == headers[source]} & {START, END}
            stamp = alike.pop() if len(alike) == 1 else stamp
        if stamp == _EITHER:
            first = format_time(_as_written(same[0], _span(same)[0]))
            raise InputError("undated_hourly_means" if same[0].is_history else "ambiguous_stamp", source, time=first)
        stamps[source] = stamp or START
        context.draft.set_time([source], stamp == END and not same[0].is_history, stamp=stamps[source])
    return [replace(table, stamp=stamps[table.source]) for table in tables]


def _with_whole_ends(table: ParsedTable) -> ParsedTable:
    """The table with ends that are written as their last minute or second, such as 23:59, made exact."""
    step = 0 if table.stamp == START or table.is_history else usual_spacing(table.times)
    if not COARSE_MS <= step <= HOUR_MS:
        return table
    for short in (SECOND_MS, _MINUTE_MS):
        is_short = (table.ms + short) % step == 0
        ends = table.ms + short * is_short
        if not is_short.any() or (ends % step).any():
            continue
        first, last = (_as_written(table, int(ends[at])) % DAY_MS for at in (0, -1))
        if table.marks_end or (first, last) == (step, 0):
            return replace(table, times=ends, stamp=END)
    return table


def _with_closing_midnights(table: ParsedTable) -> ParsedTable:
    """The table with each 00:00 that follows the last row of its own date moved to that day's end."""
    if table.stamp == START or not table.is_naive or isinstance(table.times, range):
        return table
    times, step = table.times, usual_spacing(table.times)
    if not _MINUTE_MS <= step <= HOUR_MS:
        return table
    closes = np.append(False, np.diff(times) == step - DAY_MS) & (times % DAY_MS == 0)
    # A day that is merely there twice starts with its midnight.
    if not closes.any() or 2 * np.count_nonzero(closes) <= np.count_nonzero(times % DAY_MS == 0):
        return table
    return replace(table, times=times + DAY_MS * closes, stamp=END)


def _as_written(table: ParsedTable, ms: int) -> int:
    """A time on the clock of the file's own offsets."""
    return ms + min(table.offsets, key=lambda pair: abs(pair[0] - ms), default=(0, 0))[1]


def _span(tables: Sequence[ParsedTable]) -> tuple[int, int]:
    """The earliest and the latest time. Rows may be in any order, such as that of their dates as text."""
    times = [np.array([t[0], t[-1]]) if isinstance(t, range) else t for t in (table.times for table in tables)]
    return min(int(each.min()) for each in times), max(int(each.max()) for each in times)


def _shown_stamp(tables: Sequence[ParsedTable], context: ReadContext) -> str | None:
    """What one file's first and last times show, since a download covers whole days. None if they show nothing."""
    table, zone = max(tables, key=lambda each: len(each.times)), context.zone
    if not table.is_history and any(column.is_native and not column.is_energy for column in table.columns):
        return None
    (first, last), step = _span(tables), usual_spacing(table.times)
    if table.is_history:
        # Changes of state are kept for days, so they date the download. Hourly means alone may be of any age.
        is_hourly = step == HOUR_MS and not any((each.ms % HOUR_MS).any() for each in tables)
        is_undated = is_hourly and not table.columns[0].is_energy
        return END if last >= _HISTORY_ENDS_SINCE_MS else _EITHER if is_undated else None
    if not _MINUTE_MS <= step < DAY_MS or first % _MINUTE_MS:
        return None
    as_written = _as_written(table, first) % DAY_MS, _as_written(table, last) % DAY_MS
    local = as_written
    is_utc = table.zone == "UTC" if table.is_naive else not any(offset for _, offset in table.offsets)
    if zone and (is_utc or not table.is_naive):
        local = (first + offset_ms(zone, first)) % DAY_MS, (last + offset_ms(zone, last)) % DAY_MS
    # Any hour in UTC is midnight somewhere, so hours that start one zone's days end those of the next zone east.
    is_end_somewhere = is_utc and not zone and (first - step) % HOUR_MS == 0 and step <= HOUR_MS
    if step == HOUR_MS:
        is_own_table = context.is_frame or any(column.is_native for column in table.columns)
        is_end_somewhere &= not is_own_table and _are_local_days(first, last)
    if local == (0, DAY_MS - step) and not is_end_somewhere:
        return START
    if table.usual_stamp:
        return table.usual_stamp
    # A portal writes dates as its country does, and offers only whole days. A program's table may be cut at any row,
    # and hours may have been cut at another zone's midnight.
    if local == (step, 0) and step < HOUR_MS and table.is_in_local_spelling:
        return END
    is_open = is_end_somewhere or (step, 0) == as_written or (local[0] == step and local[1] != DAY_MS - step)
    is_open = is_open and last - first + step >= DAY_MS - HOUR_MS
    return _EITHER if is_open and _has_means(table, step) else None


def _are_local_days(first: int, last: int) -> bool:
    """Whether hourly times span whole days that are not UTC's, as a supplier's download does and a log does not."""
    # A clock change makes one day an hour longer or shorter.
    return first % DAY_MS != 0 and (last - first + HOUR_MS) % DAY_MS in (0, HOUR_MS, DAY_MS - HOUR_MS)


def _has_means(table: ParsedTable, step: int) -> bool:
    """Whether rows are about long intervals, and not about moments as registers and fast readings of power are."""
    return any(
        values.any() and not only_rises(values, 0) and (step >= COARSE_MS if column.is_energy else step > COARSE_MS)
        for column, values in zip(table.columns, table.values, strict=True)
    )


def ends_to_utc(wall_ms: Ints, zone: str) -> Ints:
    """As `wall_to_utc`, for the ends of intervals.

    On the day of a clock change, suppliers write an end by the clock that starts then, by the one that ran until then,
    or as the time since midnight. The reading that leaves the rows most even is taken.
    """
    step = usual_spacing(wall_ms)
    plain = wall_to_utc(wall_ms, zone)
    if step > HOUR_MS or np.ptp(plain - wall_ms) == 0:
        return plain
    earlier = wall_to_utc(wall_ms - 1, zone)
    readings = (plain, np.where(earlier == NO_TIME, NO_TIME, earlier + 1), _since_midnight(wall_ms, zone))
    return min(readings, key=lambda ms: np.count_nonzero(np.diff(ms) != step) + np.count_nonzero(ms == NO_TIME))


def _since_midnight(wall_ms: Ints, zone: str) -> Ints:
    """Unix milliseconds for ends that count the time since their day began, up to 23:00, 24:00 or 25:00."""
    midnights = (wall_ms - 1) // DAY_MS * DAY_MS
    began, eve = wall_to_utc(midnights, zone), wall_to_utc(midnights - DAY_MS, zone)
    # Hour 25 was parsed as the next day's first, which may follow it.
    rows = np.flatnonzero((began - eve > DAY_MS) & (wall_ms - midnights <= HOUR_MS) & (midnights > wall_ms[0]))
    rows = rows[np.unique(wall_ms[rows], return_index=True)[1]]
    began[rows] = eve[rows] + DAY_MS
    return np.where(began == NO_TIME, NO_TIME, began + wall_ms - midnights)
