"""The file of marked intervals: `appliance,start,end`, a row for each time that an appliance ran."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import KINDS
from wattsieve.appliances.names import canonical_name, snake_case, without_number
from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output, spreadsheet_text
from wattsieve.core.recording import DAY_S, REMAINDER, Recording, is_input
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.containers.small_tables import SmallTable, read_small_table
from wattsieve.readings.containers.tables import frame_table
from wattsieve.readings.sources import FilePath
from wattsieve.readings.time.dates import AmbiguousDateOrderError

COLUMNS = ("appliance", "start", "end")
_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)\s*$")
# A car fills from a wall socket in three days, and a fridge cools down in one.
_LONGEST_S = {"long": 3 * DAY_S, "cycling": DAY_S}
# By spelling. A burst or a programme gets three times its longest usual run. "" stands for any other name.
LONGEST_RUNS_S = {"": _LONGEST_S["long"]} | {
    spelling.replace("_", ""): _LONGEST_S.get(kind.behaviour, round(3 * 60 * kind.run_minutes[1]))
    for kind in KINDS
    for spelling in (kind.name, *kind.aliases, *kind.synonyms.split())
}


@dataclass(frozen=True)
class Interval:
    """A span of Unix time in which an appliance ran. `place` names its file and row, for messages."""

    appliance: str
    start_s: int
    end_s: int
    place: str = ""


def longest_run_s(name: str) -> int:
    """The most seconds that an interval of this appliance may last. A longer one cannot be a single run."""
    return LONGEST_RUNS_S.get(without_number(snake_case(name).replace("_", "")), LONGEST_RUNS_S[""])


def checked_interval(interval: Interval, home: Recording) -> Interval:
    """The interval, if it has a name that can be trained, lies in `home`, and is no longer than one run can be."""
    name = interval.appliance
    if not name:
        raise InputError("interval_unnamed", interval.place)
    if is_input(name) or name in (REMAINDER, "time"):
        raise InputError("interval_name_reserved", interval.place, name=shortened(name))
    if interval.end_s <= home.start_s or interval.start_s >= home.end_s:
        start, end = iso_time(home.start_s, home.zone), iso_time(home.end_s, home.zone)
        raise InputError("interval_outside_recording", interval.place, start=start, end=end)
    if (length_s := interval.end_s - interval.start_s) > (most_s := longest_run_s(name)):
        hours, most = length_s / HOUR_S, most_s / HOUR_S
        raise InputError("interval_too_long", interval.place, hours=hours, name=shortened(name), most=most)
    return interval


def _seconds(table: SmallTable, names: list[str], zone: str, date_order: str | None) -> Ints:
    """Names × rows of Unix time. A person may type local times under rows that a program wrote with offsets."""
    cells = pd.DataFrame({name: table.text(name) for name in names}).fillna("")
    has_offset = cells.map(lambda cell: bool(_OFFSET.search(cell))).to_numpy()
    if has_offset.all() or not has_offset.any():
        return np.array(table.seconds(*names, zone=zone, date_order=date_order))

    def read_alone(is_wanted: Bools, stand_in: str) -> list[Ints]:
        # Stand-ins keep the other rows in place, so that a message names the right one.
        alike = SmallTable(frame_table(cells.where(is_wanted, stand_in).assign(filled="yes")))
        alike.source = table.source
        return alike.seconds(*names, zone=zone, date_order=date_order)

    return np.where(
        has_offset.T, read_alone(has_offset, "2000-01-01T12:00Z"), read_alone(~has_offset, "2000-01-01 12:00")
    )


def _spans(table: SmallTable, names: list[str], home: Recording, date_order: str | None) -> Ints:
    """Where 03/04 could be either way round, the reading that puts more of the times in the recording wins."""
    try:
        return _seconds(table, names, home.zone, date_order)
    except AmbiguousDateOrderError:
        readings = [_seconds(table, names, home.zone, order) for order in ("dmy", "mdy")]
        inside = [int(((times >= home.start_s) & (times <= home.end_s)).sum()) for times in readings]
        if inside[0] == inside[1] > 0:
            raise
        return readings[int(np.argmax(inside))]


def read_intervals(source: FilePath | pd.DataFrame, home: Recording, date_order: str | None = None) -> list[Interval]:
    """Read and check the intervals marked on `home`. Times with no offset are in its zone."""
    table = SmallTable(frame_table(source)) if isinstance(source, pd.DataFrame) else read_small_table(source)
    name = table.require("appliance", "device", "name", "label")
    start, end = table.require("start", "from", "begin"), table.require("end", "to", "stop", "until")
    if len({name, start, end}) < len(COLUMNS) or not len(table):
        raise InputError("no_intervals", table.source)
    starts, ends = _spans(table, [start, end], home, date_order)
    intervals = []
    for row, (text, start_s, end_s) in enumerate(zip(table.text(name), starts.tolist(), ends.tolist(), strict=True)):
        if end_s < start_s:
            raise table.error(end, row, "is before the start, so the interval is reversed. Swap or correct its times.")
        appliance = canonical_name((text or "").removeprefix("'"))
        intervals.append(
            checked_interval(Interval(appliance, start_s, end_s, f"{table.source}, data row {row + 1}"), home)
        )
    return intervals


def write_intervals(intervals: Iterable[Interval], zone: str, path: FilePath) -> None:
    """Write intervals as CSV. Times are local to `zone`, for people, and have offsets, so none is ambiguous."""
    with atomic_output(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        rows = (
            (spreadsheet_text(one.appliance), iso_time(one.start_s, zone), iso_time(one.end_s, zone))
            for one in intervals
        )
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *rows])
