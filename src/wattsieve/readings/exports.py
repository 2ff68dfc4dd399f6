"""Reads meter exports and other tables into a `Recording`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.readings.columns.headers import MAINS_ROLES, Role, as_whole_home, names_an_appliance
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.tables import Table, reading_errors
from wattsieve.readings.context import ReadContext
from wattsieve.readings.parsing import ParsedTable, TableParser
from wattsieve.readings.series.assembly import assemble
from wattsieve.readings.series.conversion import to_power_series
from wattsieve.readings.series.grid import chosen_span
from wattsieve.readings.series.merging import merge
from wattsieve.readings.time.dates import AmbiguousDateOrderError
from wattsieve.readings.time.localising import localise
from wattsieve.readings.time.spacing import usual_spacing
from wattsieve.readings.time.times import SECOND_MS


def read_tables(tables: Iterable[Table], context: ReadContext, are_several: bool = False) -> Recording:
    """Read one home's tables, merged by time. If they `are_several` files, a file's name may name its column."""
    parsed: list[ParsedTable] = []
    undecided = []
    for table in tables:
        with reading_errors(table.source):
            parser = TableParser(table, context, are_several)
            try:
                parsed += parser.read()
            except AmbiguousDateOrderError:
                undecided.append(parser)
    shown_order = next((each.date_order for each in parsed if each.date_order), None)
    for parser in undecided:
        parsed += parser.read(shown_order)
    return read_parsed(_with_only_meter_as_mains(parsed, context), context)


def read_parsed(parsed: Sequence[ParsedTable], context: ReadContext) -> Recording:
    """Convert parsed tables to UTC, merge them, and assemble their columns into a recording."""
    context.require_named_columns()
    columns = (column for each in parsed for column in each.columns)
    context.some_lack_units = any(column.unit is None and column.quantity != "state" for column in columns)
    parsed, zone = localise(parsed, context) if parsed else ([], "UTC")
    parsed = merge(parsed, context.notes) if parsed else []
    spacing_ms = 0
    if any(len(each.times) == 1 for each in parsed):
        spacing_ms = max(usual_spacing(each.times) for each in parsed) or (context.period_s or 0) * SECOND_MS
        if not spacing_ms and not parsed[0].period_s:
            raise InputError("single_reading", context.source)
    all_series = [series for each in parsed for series in to_power_series(each, context, spacing_ms)]
    return assemble(all_series, context, zone, chosen_span(context, zone))


def _with_only_meter_as_mains(parsed: list[ParsedTable], context: ReadContext) -> list[ParsedTable]:
    """Take the only meter in the files as the mains, unless its header names an appliance."""
    columns = [column for each in parsed for column in each.columns]
    submeters = {column.name: column for column in columns if column.role == Role.SUBMETER}
    if len(submeters) != 1 or context.options.appliances or any(column.role in MAINS_ROLES for column in columns):
        return parsed
    (lone,) = submeters.values()
    if names_an_appliance(lone.name) or lone.is_native or lone.quantity == "state":
        return parsed
    headers = [column.header for column in columns if column.role == Role.SUBMETER]
    context.notes.append(Message("only_meter_is_mains", columns=listed(headers)))
    return [
        replace(each, columns=tuple(as_whole_home(c) if c.role == Role.SUBMETER else c for c in each.columns))
        for each in parsed
    ]
