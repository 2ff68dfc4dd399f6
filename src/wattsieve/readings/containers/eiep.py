"""EIEP13A, New Zealand's consumption data: an HDR record, and then a DET record for each register and interval."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.base import Table
from wattsieve.readings.containers.intervals import HOUR_S, Intervals, interval_table, set_aside
from wattsieve.readings.containers.layout import Row

_ZONE, _STANDARD_TIME = "Pacific/Auckland", timezone(timedelta(hours=12))
# The letters are named from the network's side: X exits it, and I is injected into it.
_FLOWS = {"X": "Import", "I": "Export"}
_HALF_HOUR_S = HOUR_S // 2


def eiep_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """Import and export for each connection in an EIEP13A file, or None if `head`, its first rows, are not one's."""
    if list(head[0][:2]) != ["HDR", "ICPCONS"]:
        return None
    registers: dict[tuple[str, ...], Intervals] = defaultdict(Intervals)
    for number, cells in enumerate(rows, 1):
        row = [cell.strip() for cell in cells]
        # A refused request has a record with no interval.
        if row[:1] != ["DET"] or not any(row[6:]):
            continue
        try:
            _add(registers[row[2], _FLOWS[row[6]], row[5], row[7], row[8]], row)
        except (ValueError, LookupError) as error:
            raise InputError("bad_eiep_record", source, row=number) from error
    notes = set_aside(source, [], not registers)
    are_several = len({key[0] for key in registers}) > 1
    series = [(flow + f" {place}" * are_several, readings) for (place, flow, *_), readings in registers.items()]
    return interval_table(source, series, _ZONE, notes)


def _wall_time(cell: str) -> datetime:
    """A time to the minute. Retailers may start an interval a second late, and end a day at 24:00."""
    date, clock = cell.split()
    hours, minutes, *seconds = map(int, clock.split(":"))
    return datetime.strptime(date, "%d/%m/%Y") + timedelta(hours=hours, minutes=minutes + (seconds == [59]))


def _add(readings: Intervals, row: Row) -> None:
    start, end = _wall_time(row[9]), _wall_time(row[10])
    zone = _STANDARD_TIME if row[4] == "NZST" else ZoneInfo(_ZONE)
    first, second = (start.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    seconds = second if second > first and first in readings.starts[-4:] else first
    # Where the clocks change, a half hour's ends are an hour further apart, or the wrong way round.
    is_half_hour = (end - start).total_seconds() in (_HALF_HOUR_S - HOUR_S, _HALF_HOUR_S, _HALF_HOUR_S + HOUR_S)
    length = _HALF_HOUR_S if is_half_hour else end.replace(tzinfo=zone).timestamp() - first
    readings.add(seconds, length, float(row[12]) if row[12] else math.nan)
