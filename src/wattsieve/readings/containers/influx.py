"""InfluxDB's CSV, annotated or from version 1: blocks of series, each told apart by its measurement, tags and field."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.base import MemoryTable, Table, batched_columns
from wattsieve.readings.containers.cells import distinct
from wattsieve.readings.containers.intervals import set_aside
from wattsieve.readings.containers.layout import Row, cell_kind
from wattsieve.readings.limits import check_size

_BOOKKEEPING = ("", "result", "table", "_start", "_stop", "_time", "time")
# What Home Assistant's one field is called, as it is stored and after a query has averaged it.
_STATE_FIELD = re.compile(r"value|(mean|last|median)(_value)?")


def _is_header(row: Row) -> bool:
    is_flux = "_time" in row and ("table" in row or "_value" in row)
    return is_flux or list(row[:3]) == ["name", "tags", "time"] or list(row[:2]) == ["name", "time"]


def influx_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """A row for each reading of each series, or None if `head`, the file's first rows, are not InfluxDB's."""
    header, first = [*(row for row in head if not row[0].startswith("#")), (), ()][:2]
    if not _is_header(header):
        return None
    # Anyone's table may start with a name and a time, but only InfluxDB's is in nanoseconds.
    if list(header[:2]) == ["name", "time"] and not re.fullmatch(r"\d{19}", "".join(first[1:2])):
        return None
    reader = _Reader()
    times, keys, values = batched_columns(source, reader.readings(rows), 3)
    check_size(source, 0, len(reader.series), "too_many_entities")
    different, places = distinct(keys)
    series = list(reader.series)
    tags = [dict(series[int(key)]) for key in different.to_pylist()]
    is_history = all("entity_id" in each for each in tags)
    labels, is_used = _entities(tags) if is_history else (_labels(tags), [True] * len(tags))
    notes = set_aside(source, [name for name, used in zip(labels, is_used, strict=True) if not used], not any(is_used))
    names = ["entity_id", "state", "last_changed"] if is_history else ["name", "value", "time"]
    if reader.marks_end:
        names = ["name", "value", "end"]
    columns = [pa.array(labels, pa.large_string()).take(places), values, times]
    table = MemoryTable(source, names, [pc.filter(cells, np.array(is_used)[places]) for cells in columns], notes)
    table.stamp = "start" if is_history else None
    return table


class _Reader:
    """Turns blocks into rows of a time, a series' number and a value. `series` numbers each set of tags."""

    def __init__(self) -> None:
        self.series: dict[tuple[tuple[str, str], ...], str] = {}
        self.marks_end = False

    def readings(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Every reading. A column is a field once it has held a number, and a tag otherwise."""
        header: Row = ()
        time, stop, fields, tags = 0, 0, list[int](), list[int]()
        for row in (row for row in rows if any(row) and not row[0].startswith("#")):
            if _is_header(row):
                header, fields = row, [at for at, name in enumerate(row) if name == "_value"]
                time = row.index("_time" if "_time" in row else "time")
                stop = row.index("_stop") if "_stop" in row else 0
                tags = [at for at, name in enumerate(row) if name not in _BOOKKEEPING and at not in fields]
                continue
            row = [*row, *[""] * (len(header) - len(row))]
            if "_value" not in header:
                fields += [at for at in tags if row[at][-1:].isdigit() and cell_kind(row[at]) == "number"]
                tags = [at for at in tags if at not in fields]
            # A range leaves out its stop, so a row there comes from `aggregateWindow`, which stamps each window's end.
            self.marks_end |= bool(stop) and row[stop] == row[time]
            named = tuple((header[at], row[at]) for at in tags if row[at])
            for at in fields:
                key = named if header[at] == "_value" else (*named, ("_field", header[at]))
                yield row[time], self.series.setdefault(_split(key), str(len(self.series))), row[at]


@lru_cache(maxsize=4096)
def _split(tags: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    """The tags as version 2 has them. Version 1 calls the measurement `name`, and may write the tags in one cell."""
    found = dict(tags)
    joined = re.findall(r"([^,=]+)=([^,]*)", found.pop("tags", ""))
    if "_measurement" not in found and "name" in found:
        found = {"_measurement": found.pop("name"), **found}
    return (*joined, *found.items())


def _entities(series: list[dict[str, str]]) -> tuple[list[str], list[bool]]:
    """The headers of Home Assistant's series, and which to use. It names each measurement after its unit."""
    units = [find_unit(tags.get("_measurement", "")) for tags in series]
    labels, is_used = [], []
    for tags, unit in zip(series, units, strict=True):
        entity, field = tags["entity_id"], tags.get("_field", "value")
        is_state = _STATE_FIELD.fullmatch(field) is not None
        is_used.append(is_state and (unit is not None or not any(units)))
        name = entity if "." in entity else f"{tags.get('domain', 'sensor')}.{entity}"
        measure = tags.get("_measurement", "") if is_state else field
        labels.append(f"{name} ({measure})" if 0 < len(measure) < 6 or not is_state else name)
    return labels, is_used


def _labels(series: list[dict[str, str]]) -> list[str]:
    """A header for each series: the tags that tell it from the others, its field, and a unit that a tag gives."""
    labels = []
    for tags in series:
        field = tags.get("_field", "value")
        words = [
            value
            for key, value in tags.items()
            if key != "_field" and not find_unit(value)
            if any(other.get(key) != value for other in series) or (key == "_measurement" and field == "value")
        ]
        units = [f"({value})" for key, value in tags.items() if key == "unit" or (key != "_field" and find_unit(value))]
        labels.append(" ".join([*words, *([field] if field != "value" or not words else []), *units[:1]]))
    return labels
