"""NEM12, Australia's interval meter data: a 200 record names a channel, and each 300 record after it holds a day."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.base import Table
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.intervals import DAY_S, Intervals, interval_table, set_aside
from wattsieve.readings.containers.layout import Row

# The market keeps UTC+10 all year, in every state. So does Brisbane, whose zone also gives the hemisphere.
_MARKET_TIME, _MARKET_ZONE = timezone(timedelta(hours=10)), "Australia/Brisbane"
# The letters are named from the grid's side: E is what it exports to the home.
_FLOWS = {"E": "Import", "B": "Export", "N": "Net"}


def nem12_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """Import and export for each meter in a NEM12 file, or None if `head`, its first rows, are not NEM12's."""
    is_channel = any(row[0] == "200" and len(row) > 8 and row[7].isalpha() for row in head[:3])
    if not (is_channel and any(row[0] == "300" for row in head)):
        return None
    channels, others, estimated = _channels(source, rows)
    notes = set_aside(source, others, not channels)
    if estimated:
        notes.append(Message("intervals_estimated", count=estimated))
    are_several = len({meter for meter, _ in channels}) > 1
    registers, series = defaultdict(list), []
    for (meter, suffix), readings in channels.items():
        if suffix[0] == "N" and any(other == meter and letters[0] == "E" for other, letters in channels):
            notes.append(Message("series_derived", series=listed([f"{meter} {suffix}"])))
            continue
        name = _FLOWS[suffix[0]] + f" {meter}" * are_several
        registers[name].append(suffix)
        series.append((name, readings))
    notes += [Message("series_added", series=listed(each), name=name) for name, each in registers.items() if each[1:]]
    return interval_table(source, series, _MARKET_ZONE, notes)


def _channels(source: str, rows: Iterator[Row]) -> tuple[dict[tuple[str, str], Intervals], list[str], int]:
    """The kWh by meter and suffix, the names of the other channels, and how many intervals are not actual readings."""
    channels: dict[tuple[str, str], Intervals] = defaultdict(Intervals)
    others, estimated = [], 0
    key, scale, length, count = ("", ""), 0.0, 0, 0
    for number, cells in enumerate(rows, 1):
        row = [cell.strip() for cell in cells] or [""]
        try:
            if row[0] == "200":
                key, unit = (row[1], row[4].upper()), find_unit(row[7])
                if unit is None and key[1][0] in _FLOWS:
                    raise ValueError(row[7])
                is_used = unit and unit.name in ("Wh", "kWh", "MWh") and key[1][0] in _FLOWS
                scale, length = unit.scale / 1000 if unit and is_used else 0, 60 * int(row[8])
                count = DAY_S // length
                others += [] if scale else [f"{' '.join(key)} ({row[7]})"]
            elif row[0] == "300" and scale:
                quality = _add_day(channels[key], row, length, scale)
                estimated += count * (quality in "EFS")
            elif row[0] == "400" and scale:
                flagged = range(-count, 0)[int(row[1]) - 1 : int(row[2])]
                estimated += len(flagged) * (row[3][0] in "EFS")
                for at in flagged if row[3][0] == "N" else ():
                    channels[key].values[at] = math.nan
        except (ValueError, IndexError, ZeroDivisionError) as error:
            raise InputError("bad_nem12_record", source, row=number, record=row[0]) from error
    return channels, others, estimated


def _add_day(readings: Intervals, row: Row, length: int, scale: float) -> str:
    """Add a 300 record's intervals, and return the letter of its quality. N means that there is no data."""
    count = DAY_S // length
    values, quality = row[2 : 2 + count], "".join(row[2 + count : 3 + count]) or "A"
    if len(values) < count or not re.fullmatch(r"[AEFNSV]\d*", quality):
        raise ValueError(quality)
    midnight = datetime.strptime(row[1], "%Y%m%d").replace(tzinfo=_MARKET_TIME).timestamp()
    for at, cell in enumerate(values):
        kwh = float(cell.replace(",", ".")) * scale if cell and quality != "N" else math.nan
        readings.add(midnight + at * length, length, kwh)
    return quality[0]
