"""Parses a table's cells into times and numbers, as its layout says."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.appliances.names import snake_case
from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import (
    GENERIC,
    MAINS_ROLES,
    Column,
)
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.cells import Cells, as_text, distinct, is_number, is_text, listed, shortened
from wattsieve.readings.containers.streaming import stream_regular
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.layout import detect_layout
from wattsieve.readings.detection.naming import describe_columns, is_own_output
from wattsieve.readings.limits import check_size
from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.plans.plan import END, Role
from wattsieve.readings.time.formats import iso_type, parse_times, written_offsets
from wattsieve.readings.time.times import NO_TIME, Timestamps
from wattsieve.readings.time.zones import find_zone


class TableParser:
    """Parses one table. `is_one_of_several` lets a file's name describe a generic column, as in `kettle.csv`."""

    def __init__(self, table: Table, context: ReadContext, is_one_of_several: bool = False) -> None:
        self._table, self._context, self._is_one_of_several = table, context, is_one_of_several
        stated = context.plan_for(table.source)
        context.draft.lay_out(table.source, replace(stated, container=stated.container.over(table.container)))
        self._layout = detect_layout(table, stated)
        self._plan, self._times, self._units = self._layout.plan, self._layout.times, self._layout.units
        context.draft.lay_out(table.source, self._plan)
        context.notes += table.notes
        self._columns: dict[int, Column] | None = None

    def read(self, date_order: str | None = None) -> list[ParsedTable]:
        """Parse the table: one result in wide form, and one for each series in long form.

        `date_order` is the one that the home's other files showed.
        """
        names, layout = self._table.names, self._layout
        if self._columns is None:
            headers = [] if layout.labels else [names[at] for at in layout.values]
            self._columns = dict(zip(layout.values, self._described(headers, headers), strict=False))
            spare = [Column(names[at], Role.IGNORED, reason=reason) for at, reason in layout.spare.items()]
            self._context.pass_over(spare, self._table.source)
        return self._read_long(date_order) if layout.labels else self.read_wide(self._columns, date_order)

    def _described(self, headers: list[str], labels: list[str]) -> list[Column]:
        columns = describe_columns(self._table, self._layout, headers, labels, self._is_one_of_several)
        return self._context.apply(columns, self._table.source)

    def _time_types(self) -> dict[int, pa.DataType | None]:
        cells = self._table.sample[self._times.positions[0]]
        is_plain = len(self._times.positions) == 1 and not self._times.are_ranges
        if not is_plain or not is_text(cells) or "%" in (self._plan.time.format or ""):
            return dict.fromkeys(self._times.positions)
        is_unix = re.fullmatch(r"\d{9,}(\.\d+)?", cells[0].as_py() or "")
        return {self._times.positions[0]: pa.float64() if is_unix else iso_type(cells.slice(0, 5))}

    def _stamps(self, cells: list[Cells], date_order: str | None) -> Timestamps:
        time, source = self._plan.time, self._table.source
        usual_order = date_order or self._layout.vendor.plan.time.date_order
        order = self._context.date_order or time.date_order
        stamps = parse_times(self._times.joined(cells), source, order, usual_order, time.format)
        self._context.draft.set_time([source], format=stamps.format, date_order=stamps.date_order)
        return stamps

    def _parsed_table(
        self, stamps: Timestamps, times: Ints | range, columns: list[Column], values: list[Values]
    ) -> ParsedTable:
        sample, attrs = self._table.sample[self._times.positions[0]], self._table.attrs
        zones = (self._times.zone, attrs.get("zone"), getattr(sample.type, "tz", None), self._own_zone())
        is_utc = stamps.is_naive and self._times.zone == "UTC"
        may_have_offsets = is_text(sample) and not stamps.is_naive
        offsets = stamps.offsets or (tuple(written_offsets(as_text(sample).to_pylist())) if may_have_offsets else ())
        period_s = attrs.get("period_s") if is_own_output(self._table) and len(times) == 1 else None
        return ParsedTable(
            self._table.source,
            times,
            tuple(columns),
            tuple(values),
            files=(self._table.source,),
            logging=self._plan.time.logging,
            energy=self._plan.form.energy,
            usual_zone=self._layout.vendor.plan.time.zone,
            is_naive=stamps.is_naive and not is_utc,
            is_in_local_spelling=len(self._times.positions) > 1 or _is_day_or_month_first(sample),
            zone=next((found for zone in zones if zone and (found := find_zone(str(zone))) and found != "UTC"), None),
            date_order=stamps.date_order,
            offsets=() if self._times.zone == "UTC" else offsets,
            stamp=self._times.stamp or (END if stamps.has_hour_24 else None),
            usual_stamp=self._times.usual_stamp,
            registers=self._plan.time.registers,
            is_own_output=is_own_output(self._table),
            period_s=period_s if isinstance(period_s, int) and 0 < period_s < 10**8 else None,
        )

    def _own_zone(self) -> str | None:
        """The zone in this file's plan, where the home's plans state several."""
        zone = self._plan.time.zone
        return zone if zone and not self._context.options.zone and find_zone(zone) != self._context.zone else None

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
            if found := stream_regular(table.source, table.batches(types), self._plan.time.format):
                stamps = self._stamps([table.sample[time]], None)
                return self._parsed_table(stamps, found[0], list(used.values()), list(found[1]))
        return None

    def _is_power(self, column: Column) -> bool:
        """Whether a column is power, which float32 can hold. A register needs more digits."""
        unit = column.unit or self._context.unit
        return not unit.is_energy if unit else column.is_native or column.quantity == "power"

    def _read_long(self, date_order: str | None) -> list[ParsedTable]:
        table, layout = self._table, self._layout
        units = () if self._units is None else (self._units,)
        types = dict.fromkeys((*layout.labels, *layout.values, *units)) | self._time_types()
        cells = dict(zip(types, table.read(types), strict=True))
        time_cells = [cells[at] for at in self._times.positions]
        stamps = self._stamps(time_cells, date_order)
        timed = np.arange(len(stamps.ms))[self._timed_rows(stamps, time_cells)]
        different, places = distinct(_joined_labels([cells[at] for at in layout.labels]).take(timed))
        different, respelt = distinct(pc.replace_substring(different, "\N{NO-BREAK SPACE}", " "))
        places = respelt[places]
        check_size(table.source, 0, len(different) * len(layout.values), "too_many_entities")
        order = np.argsort(places, kind="stable")
        groups = np.split(timed[order], np.flatnonzero(np.diff(places[order])) + 1)
        headers, labels, parts = [], [], []
        for (name, rows), value in product(zip(different.to_pylist(), groups, strict=True), layout.values):
            measure = "" if snake_case(table.names[value]) in ("state", "value") else f" {table.names[value]}"
            unit = next((as_text(cells[at].slice(rows[0], 1))[0].as_py() for at in units), "")
            headers.append(f"{name}{measure} ({unit})" if unit else f"{name}{measure}")
            labels.append(f"{name} {table.names[value]}" if len(layout.values) > 1 else name)
            parts.append((cells[value], rows))
        tables = []
        for (values, rows), column in zip(parts, self._described(headers, labels), strict=True):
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
                self._context.draft.set_aside(column, "It holds words.", is_proven=False)
                return None
            self._context.notes.append(
                Message("unreadable_cells", count=numbers.unreadable, column=shortened(column.header), cell=example)
            )
        column = replace(column, unit=numbers.unit or column.unit)
        if numbers.is_switch and column.role != Role.SUBMETER:
            self._context.draft.set_aside(column, "It holds only on and off.")
            return None
        if numbers.is_switch:
            return replace(column, quantity="state"), numbers.values
        with np.errstate(over="ignore"):
            return column, numbers.values.astype(np.float32, copy=False) if self._is_power(column) else numbers.values


def _is_day_or_month_first(times: Cells) -> bool:
    return is_text(times) and not re.match(r"\d{4}", times[0].as_py() or "")


def _joined_labels(columns: list[Cells]) -> Cells:
    """Each row's labels, with spaces between them."""
    if len(columns) == 1:
        return as_text(columns[0])
    return pc.binary_join_element_wise(*(as_text(cells).cast(pa.string()) for cells in columns), " ")
