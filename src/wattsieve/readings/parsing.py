"""Parses a table's cells into times and numbers, and describes each column."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wattsieve.appliances.names import snake_case
from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import (
    GENERIC,
    MAINS_ROLES,
    PREFERRED,
    Column,
    Role,
    is_mains_header,
    names_an_appliance,
    parse_header,
)
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.cells import Cells, as_text, distinct, is_number, is_text, listed, shortened
from wattsieve.readings.containers.layout import cell_kind
from wattsieve.readings.containers.streaming import stream_regular
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.context import ReadContext
from wattsieve.readings.limits import check_size
from wattsieve.readings.time.spacing import as_array
from wattsieve.readings.time.time_columns import find_time_columns
from wattsieve.readings.time.times import NO_TIME, Timestamps, iso_type, parse_times, written_offsets
from wattsieve.readings.time.zones import find_zone
from wattsieve.readings.vendors import UNKNOWN_VENDOR, Vendor, find_vendor, standard_headers

Values = NDArray[Any]

_LABEL_NAME = re.compile(
    r"(entity|statistic|sensor|channel|appliance|device|circuit|meter)(_id|_name)?|name|label|variable|field|series"
    r"|(read_|reading_)?type|direction"
)


@dataclass(frozen=True)
class ParsedTable:
    """Columns of numbers that share one column of times, each with its description.

    `times` are milliseconds since 1970, as a range if evenly spaced. If `is_naive`, they are wall-clock times, in
    `zone` if the file names one. `offsets` pairs some times with the UTC offsets written beside them. If `marks_end`, a
    row's time is the end of its interval. `is_own_output` marks a table that wattsieve wrote, whose units need no
    checks.

    A research data set may state its `period_s`, and that a plug is off while it sends nothing (`silent_is_off`). An
    export of rows logged on change runs until `export_end_ms`. `step_ms` is the spacing of rows that are regular except
    for gaps, each of which is held as one empty row.
    """

    source: str
    times: Ints | range
    columns: tuple[Column, ...]
    values: tuple[Values, ...]
    vendor: Vendor = UNKNOWN_VENDOR
    is_naive: bool = False
    zone: str | None = None
    date_order: str | None = None
    offsets: tuple[tuple[int, int], ...] = ()
    marks_end: bool = False
    is_own_output: bool = False
    period_s: int | None = None
    silent_is_off: bool = False
    export_end_ms: int = 0
    step_ms: int = 0

    @property
    def ms(self) -> Ints:
        """The times as an array of milliseconds."""
        return as_array(self.times)

    def select(self, rows: Any) -> "ParsedTable":
        """A table of these rows, given as a slice, a mask or indices."""
        return replace(self, times=self.ms[rows], values=tuple(values[rows] for values in self.values))


class TableParser:
    """Parses one table. `is_one_of_several` lets a file's name describe a generic column, as in `kettle.csv`."""

    def __init__(self, table: Table, context: ReadContext, is_one_of_several: bool = False) -> None:
        self._table, self._context = table, context
        self._times = find_time_columns(table)
        self._names = [snake_case(name) for name in table.names]
        self._others = [at for at in range(len(table.names)) if at not in self._times.all_positions]
        self._vendor = find_vendor(table.names)
        if self._times.has_start_and_end or self._times.marks_end:
            self._vendor = replace(self._vendor, energy=self._vendor.energy or "interval")
        self._stem = Path(table.source).name.split(".")[0] if is_one_of_several else ""
        self._units = next((at for at in self._others if self._names[at] in ("unit", "units", "uom")), None)
        self._is_own_output = "switches" in table.attrs and "zone" in table.attrs

    def read(self, date_order: str | None = None) -> list[ParsedTable]:
        """Parse the table: one result for a column per channel, or one for each label if a column labels the rows.

        `date_order` is the one that the home's other files showed.
        """
        numeric = [at for at in self._others if at != self._units and not self._holds_words(at)]
        labels = [at for at in self._others if _LABEL_NAME.fullmatch(self._names[at]) and at not in numeric]
        headers = [self._table.names[at] for at in numeric]
        generic = [
            at
            for at, header in zip(numeric, headers, strict=True)
            if (column := parse_header(header, header, False)).role in MAINS_ROLES and column.rank == GENERIC
        ]
        named = {self._names[at]: at for at in self._others}
        if "entity_id" in named and "state" in named:
            return self._read_long(named["entity_id"], named["state"], date_order)
        if labels and len(generic) == 1:
            label = max(labels, key=lambda at: len(distinct(as_text(self._table.sample[at]))[0]))
            return self._read_long(label, generic[0], date_order)
        return self.read_wide(self._described(headers, numeric), date_order)

    def _holds_words(self, position: int) -> bool:
        cells = self._table.sample[position]
        if not is_text(cells):
            return not (is_number(cells) or pa.types.is_boolean(cells.type) or pa.types.is_null(cells.type))
        if is_mains_header(self._table.names[position]):
            return False
        if sum(cell_kind(cell or "") == "text" for cell in cells.slice(0, 10).to_pylist()) < min(2, len(cells)):
            return False
        return self._table.numbers(cells, self._table.names[position]).is_words

    def _described(self, headers: list[str], keys: list[int]) -> dict[int, Column]:
        native = self._is_own_output or (not self._vendor.rewrites and any(map(is_mains_header, headers)))
        texts = standard_headers(headers, self._vendor)
        columns = [parse_header(header, text, native) for header, text in zip(headers, texts, strict=True)]
        if self._is_own_output:
            columns = [self._as_written(column) for column in columns]
        if self._stem:
            columns = [self._named_by_file(column) for column in columns]
        return dict(zip(keys, self._context.apply(columns), strict=True))

    def _as_written(self, column: Column) -> Column:
        """A name that this package wrote is a channel's name, whatever its words might suggest."""
        header = column.header
        if header != snake_case(header) or not header or column.role == Role.INPUT or column.rank == PREFERRED:
            return column
        switches = self._table.attrs["switches"]
        is_switch = isinstance(switches, list) and header in switches
        return Column(header, Role.SUBMETER, header, quantity="state" if is_switch else None, is_native=True)

    def _named_by_file(self, column: Column) -> Column:
        by_file = parse_header(column.header, self._stem, False)
        if column.role in (*MAINS_ROLES, Role.EXPORT) and not column.phase:
            phase = parse_header(
                "", re.sub(r".*(?=phase|\bl[123]$|_l[123]$)", "mains ", self._stem.lower()), False
            ).phase
            column = replace(column, phase=phase)
        is_named = by_file.role == Role.SOLAR or (by_file.role == Role.SUBMETER and names_an_appliance(by_file.name))
        if (
            is_named
            and column.role in MAINS_ROLES
            and (column.rank == GENERIC or self._vendor.name.startswith("Shelly"))
        ):
            return replace(column, role=by_file.role, name=by_file.name, header=f"{self._stem}: {column.header}")
        return column

    def _time_types(self) -> dict[int, pa.DataType | None]:
        cells = self._table.sample[self._times.positions[0]]
        if len(self._times.positions) > 1 or not is_text(cells):
            return dict.fromkeys(self._times.positions)
        is_unix = re.fullmatch(r"\d{9,}(\.\d+)?", cells[0].as_py() or "")
        return {self._times.positions[0]: pa.float64() if is_unix else iso_type(cells.slice(0, 5))}

    def _stamps(self, cells: list[Cells], date_order: str | None) -> Timestamps:
        usual_order = date_order or self._vendor.date_order
        return parse_times(self._times.joined(cells), self._table.source, self._context.date_order, usual_order)

    def _parsed_table(
        self, stamps: Timestamps, times: Ints | range, columns: list[Column], values: list[Values]
    ) -> ParsedTable:
        sample, attrs = self._table.sample[self._times.positions[0]], self._table.attrs
        zones = (self._times.zone, attrs.get("zone"), getattr(sample.type, "tz", None))
        is_utc = stamps.is_naive and self._times.zone == "UTC"
        offsets = stamps.offsets or (tuple(written_offsets(as_text(sample).to_pylist())) if is_text(sample) else ())
        period_s = attrs.get("period_s") if self._is_own_output and len(times) == 1 else None
        return ParsedTable(
            self._table.source,
            times,
            tuple(columns),
            tuple(values),
            self._vendor,
            is_naive=stamps.is_naive and not is_utc,
            zone=next((found for zone in zones if zone and (found := find_zone(str(zone))) and found != "UTC"), None),
            date_order=stamps.date_order,
            offsets=() if self._times.zone == "UTC" else offsets,
            marks_end=self._times.marks_end,
            is_own_output=self._is_own_output,
            period_s=period_s if isinstance(period_s, int) and 0 < period_s < 10**8 else None,
        )

    def read_wide(self, columns: dict[int, Column], date_order: str | None = None) -> list[ParsedTable]:
        """Read a column for each channel. The keys are positions in the table."""
        table = self._table
        used = {at: column for at, column in columns.items() if column.role != Role.IGNORED}
        if not used:
            return []
        if self._units is not None:
            unit = next(filter(None, map(find_unit, as_text(table.sample[self._units]).to_pylist())), None)
            whole_home = {at: column for at, column in used.items() if column.role != Role.SUBMETER} or used
            used |= {at: replace(column, unit=column.unit or unit) for at, column in whole_home.items()}
        types = self._time_types() | {at: self._number_type(at, column) for at, column in used.items()}
        if streamed := self._streamed(used, types):
            return [streamed]
        cells = table.read(types)
        time_cells, cells = cells[: len(self._times.positions)], cells[len(self._times.positions) :]
        check_size(table.source, len(cells[0]), len(cells))
        stamps = self._stamps(time_cells, date_order)
        rows = self._timed_rows(stamps, time_cells)
        del time_cells
        parsed = [self._parse_column(column, cells.pop(0), rows) for column in used.values()]
        kept = [pair for pair in parsed if pair]
        return [self._parsed_table(stamps, stamps.ms[rows], *map(list, zip(*kept, strict=True)))] if kept else []

    def _number_type(self, position: int, column: Column) -> pa.DataType | None:
        cells = self._table.sample[position].slice(0, 5).to_pylist()
        if not all(re.fullmatch(r"[-+\d.eE]*|No CT|nan|NaN|\?", str(cell)) for cell in cells):
            return None
        return pa.float32() if self._is_power(column) else pa.float64()

    def _streamed(self, used: dict[int, Column], types: dict[int, pa.DataType | None]) -> ParsedTable | None:
        table = self._table
        is_parsed = all(types[at] or is_number(table.sample[at]) for at in used)
        time, *others = self._times.positions
        is_timed = not others and (types[time] or not is_text(table.sample[time]))
        if not (is_parsed and is_timed and all(map(self._is_power, used.values()))):
            return None
        with suppress(pa.ArrowInvalid):
            if found := stream_regular(table.source, table.batches(types)):
                stamps = self._stamps([table.sample[time]], None)
                return self._parsed_table(stamps, found[0], list(used.values()), list(found[1]))
        return None

    def _is_power(self, column: Column) -> bool:
        """Whether a column is power, which float32 can hold. A register needs more digits."""
        unit = column.unit or self._context.unit
        return not unit.is_energy if unit else column.is_native or column.quantity == "power"

    def _read_long(self, label: int, value: int, date_order: str | None) -> list[ParsedTable]:
        table = self._table
        extra = [label, value] + ([] if self._units is None else [self._units])
        cells = table.read(self._time_types() | dict.fromkeys(extra))
        time_cells, (labels, values, *units) = cells[: -len(extra)], cells[-len(extra) :]
        stamps = self._stamps(time_cells, date_order)
        timed = np.arange(len(labels))[self._timed_rows(stamps, time_cells)]
        different, places = distinct(as_text(labels).take(timed))
        check_size(table.source, 0, len(different), "too_many_entities")
        order = np.argsort(places, kind="stable")
        groups = np.split(timed[order], np.flatnonzero(np.diff(places[order])) + 1)
        measure = "" if self._names[value] in ("state", "value") else f" {table.names[value]}"
        headers = [f"{name}{measure}" for name in different.to_pylist()]
        if units:
            written = (as_text(units[0].slice(rows[0], 1))[0].as_py() for rows in groups)
            headers = [f"{header} ({unit})" if unit else header for header, unit in zip(headers, written, strict=True)]
        tables = []
        for rows, column in zip(groups, self._described(headers, list(range(len(headers)))).values(), strict=True):
            if column.role != Role.IGNORED and (pair := self._parse_column(column, values.take(rows), slice(None))):
                tables.append(self._parsed_table(stamps, stamps.ms[rows], [pair[0]], [pair[1]]))
        return tables

    def _timed_rows(self, stamps: Timestamps, cells: list[Cells]) -> Any:
        """The rows that have a time. Blank rows, totals and a repeated header have none."""
        if len(stamps.ms) and stamps.ms.min() != NO_TIME:
            return slice(None)
        timed = stamps.ms != NO_TIME
        text = as_text(self._times.joined([column.take(np.flatnonzero(~timed)) for column in cells]))
        header = " ".join(self._table.names[at] for at in self._times.positions)
        bad = [cell for cell in text.to_pylist() if cell not in ("", header)]
        if not timed.any() or len(bad) > max(3, len(timed) // 20):
            raise InputError(
                "unreadable_times", self._table.source, rows=len(bad) or len(timed), examples=listed(bad or [""], 2)
            )
        if bad:
            self._context.notes.append(Message("untimed_rows_skipped", rows=len(bad), examples=listed(bad, 2)))
        return timed

    def _parse_column(self, column: Column, cells: Cells, rows: Any) -> tuple[Column, Values] | None:
        timed = cells if isinstance(rows, slice) else cells.filter(rows)
        numbers = self._table.numbers(timed, column.header)
        if numbers.unreadable:
            example = shortened(as_text(timed.slice(numbers.first_unreadable, 1))[0].as_py())
            if numbers.is_words and column.role in MAINS_ROLES and column.rank > GENERIC:
                raise InputError("mains_not_numbers", self._table.source, column=shortened(column.header), cell=example)
            if numbers.is_words:
                return None
            self._context.notes.append(
                Message("unreadable_cells", count=numbers.unreadable, column=shortened(column.header), cell=example)
            )
        column = replace(column, unit=numbers.unit or column.unit)
        if numbers.is_switch:
            return (replace(column, quantity="state"), numbers.values) if column.role == Role.SUBMETER else None
        with np.errstate(over="ignore"):
            return column, numbers.values.astype(np.float32, copy=False) if self._is_power(column) else numbers.values
