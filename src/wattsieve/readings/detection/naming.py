"""Detects each series' role and unit from its header, its vendor's plan and its file's name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wattsieve.appliances.names import snake_case
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import (
    GENERIC,
    MAINS_ROLES,
    PREFERRED,
    SPECIFIC,
    Column,
    as_whole_home,
    english_words,
    header_unit,
    is_mains_header,
    parse_header,
)
from wattsieve.readings.columns.neighbours import beside_each_other
from wattsieve.readings.columns.roles import names_an_appliance
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.layout import Layout
from wattsieve.readings.parsed import ParsedTable
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.plans.stating import as_stated, entries_for


def is_own_output(table: Table) -> bool:
    """Whether wattsieve wrote a table, so that its names and units need no checks."""
    return "switches" in table.attrs and "zone" in table.attrs


def describe_columns(
    table: Table, layout: Layout, headers: Sequence[str], labels: Sequence[str], is_one_of_several: bool
) -> list[Column]:
    """A description of each series. `labels` are what a plan calls them, which in wide form is their `headers`.

    If the table `is_one_of_several`, its file's name may describe a generic column, as in `kettle.csv`.
    """
    vendor, is_own = layout.vendor, is_own_output(table)
    native = is_own or (not vendor.plan.series and any(map(is_mains_header, headers)))
    stored = entries_for(headers, vendor.plan.series, vendor.prefix(headers))
    columns = []
    for header, label, entry, own in zip(headers, labels, stored, entries_for(labels, layout.plan.series), strict=True):
        text = own.read_as or entry.read_as or (_deciding_words(header, label) if len(layout.values) == 1 else header)
        column = replace(parse_header(header, text, native), label=label)
        column = as_stated(replace(column, rank=max(column.rank, SPECIFIC)) if entry.role else column, entry)
        if is_own:
            column = _as_written(column, table.attrs["switches"])
        if is_one_of_several:
            column = _named_by_file(column, Path(table.source).name.split(".")[0], vendor.name)
        columns.append(column)
    return columns if is_own else beside_each_other(columns, table.names, layout.plan.form.labels or ())


def _deciding_words(header: str, label: str) -> str:
    """A row's label outranks the header of its value: `Generation` under `Consumption (kWh)` is not consumed."""
    if label == header or not re.search(r"consum|import", english_words(header.removeprefix(label))):
        return header
    unit = header_unit(header)
    is_outward = parse_header(label, label, False).role in (Role.SOLAR, Role.EXPORT)
    return f"{label} ({unit.name if unit else 'energy'})" if is_outward else header


def _as_written(column: Column, switches: object) -> Column:
    """A name that this package wrote is a channel's name, whatever its words might suggest."""
    header = column.header
    if header != snake_case(header) or not header or column.role == Role.INPUT or column.rank == PREFERRED:
        return column
    is_switch = isinstance(switches, list) and header in switches
    return Column(header, Role.SUBMETER, header, quantity="state" if is_switch else None, is_native=True)


def _named_by_file(column: Column, stem: str, vendor: str) -> Column:
    if column.role in (*MAINS_ROLES, Role.EXPORT) and not column.phase:
        phase = parse_header("", re.sub(r".*(?=phase|\bl[123]$|_l[123]$)", "mains ", stem.lower()), False).phase
        column = replace(column, phase=phase)
    if column.role in MAINS_ROLES and (column.rank == GENERIC or vendor.startswith("shelly")):
        by_file = parse_header(column.header, stem, False)
        if by_file.role == Role.SOLAR or (by_file.role == Role.SUBMETER and names_an_appliance(by_file.name)):
            return replace(column, role=by_file.role, name=by_file.name, header=f"{stem}: {column.header}")
    return column


def with_only_meter_as_mains(parsed: list[ParsedTable], context: ReadContext) -> list[ParsedTable]:
    """Take the only meter in the files as the mains, unless its header names an appliance."""
    columns = [column for each in parsed for column in each.columns]
    submeters = {column.name: column for column in columns if column.role == Role.SUBMETER}
    if len(submeters) != 1 or context.options.appliances or any(column.role in MAINS_ROLES for column in columns):
        return parsed
    (lone,) = submeters.values()
    if names_an_appliance(lone.name) or lone.is_native or lone.stated.role or lone.quantity == "state":
        return parsed
    headers = [column.header for column in columns if column.role == Role.SUBMETER]
    context.notes.append(Message("only_meter_is_mains", columns=listed(headers)))
    return [
        replace(each, columns=tuple(as_whole_home(c) if c.role == Role.SUBMETER else c for c in each.columns))
        for each in parsed
    ]
