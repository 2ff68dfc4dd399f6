"""The download of Home Assistant's Energy dashboard: a row for each statistic, and a column for each interval."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

import numpy as np
import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.base import Table
from wattsieve.readings.containers.cells import listed, shortened
from wattsieve.readings.containers.intervals import HOUR_S, Intervals, interval_table, set_aside
from wattsieve.readings.containers.layout import Row
from wattsieve.readings.containers.numbers import parse_numbers
from wattsieve.readings.time.formats import parse_times
from wattsieve.readings.time.times import SECOND_MS

_FLOWS = {
    "grid_consumption": "Grid import",
    "grid_return": "Grid export",
    "solar_production": "Solar",
    "battery_in": "Battery charge",
    "battery_out": "Battery discharge",
}


def _is_header(row: Row) -> bool:
    names = [cell.strip().lower() for cell in row[:4]]
    return names[:3] == ["entity_id", "type", "unit"] and re.match(r"\d{4}-", "".join(names[3:])) is not None


def energy_dashboard_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """Each flow and device of an Energy download, or None if `head`, the file's first rows, are not one's."""
    if not any(map(_is_header, head)):
        return None
    header, *body = (row for row in dropwhile(lambda row: not _is_header(row), rows) if any(row[3:]))
    starts = parse_times(pa.array([cell for cell in header[3:] if cell]), source).ms // SECOND_MS
    if len(starts) < 2:
        raise InputError("single_interval", source)
    waits = np.diff(starts)
    # An hour in which nothing was recorded has no column. Days and months differ in length.
    lengths = np.full(len(starts), waits.min()) if waits.min() <= HOUR_S else np.append(waits, waits[-1])
    series, others, derived = [], [], []
    for entity, kind, spelt, *cells in body:
        kind, unit = kind.strip().lower(), find_unit(spelt.strip())
        is_electricity = kind in (*_FLOWS, "device_consumption")
        if kind.startswith("calculated_"):
            derived.append(kind)
        elif not is_electricity and (unit is None or re.search("gas|water|cost|compensation", kind)):
            others.append(f"{entity} ({kind})")
        elif not (is_electricity and unit and unit.is_energy):
            fields = {"entity": shortened(entity), "kind": shortened(kind), "unit": shortened(spelt)}
            raise InputError("unknown_energy_row", source, kinds=", ".join([*_FLOWS, "device_consumption"]), **fields)
        else:
            readings = Intervals()
            values = parse_numbers(pa.array(cells, pa.string()), source, ".").values * unit.scale / 1000
            for at in np.flatnonzero(~np.isnan(values[: len(starts)])):
                readings.add(starts[at], lengths[at], values[at])
            device = re.sub(r"^\w+[.:]|(_(total|today|daily|energy|consumption|kwh))+$", "", entity)
            series += [(_FLOWS.get(kind, f"circuit: {device}"), readings)] if readings.starts else []
    notes = set_aside(source, others, not series)
    notes += [Message("series_derived", series=listed(derived))] if derived else []
    return interval_table(source, series, "UTC", notes)
