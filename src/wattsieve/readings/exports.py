"""Meter exports and other tables, from the first cell to a Recording."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.assembly import assemble
from wattsieve.readings.choices import Choices, listed
from wattsieve.readings.clocks import usual_spacing
from wattsieve.readings.dates import AmbiguousDateOrderError
from wattsieve.readings.grid import chosen_span
from wattsieve.readings.headers import DRAW_ROLES, Role, as_whole_home, names_an_appliance
from wattsieve.readings.localising import localise
from wattsieve.readings.merging import merge
from wattsieve.readings.sheets import Sheet, SheetReader
from wattsieve.readings.tables import Table, reading_errors
from wattsieve.readings.times import SECOND_MS
from wattsieve.readings.traces import traces_of


def read_tables(tables: Iterable[Table], choices: Choices, are_several: bool = False) -> Recording:
    """One home's tables, merged by time."""
    sheets: list[Sheet] = []
    undecided = []
    for table in tables:
        with reading_errors(table.source):
            reader = SheetReader(table, choices, are_several)
            try:
                sheets += reader.read()
            except AmbiguousDateOrderError:
                undecided.append(reader)
    shown_order = next((sheet.date_order for sheet in sheets if sheet.date_order), None)
    for reader in undecided:
        sheets += reader.read(shown_order)
    return read_sheets(_with_lone_mains(sheets, choices), choices)


def read_sheets(sheets: Sequence[Sheet], choices: Choices) -> Recording:
    choices.require_named_columns()
    columns = (column for sheet in sheets for column in sheet.columns)
    choices.some_lack_units = any(column.unit is None and column.quantity != "state" for column in columns)
    sheets, zone = localise(sheets, choices) if sheets else ([], "UTC")
    sheets = merge(sheets, choices.notes) if sheets else []
    spacing_ms = 0
    if any(len(sheet.times) == 1 for sheet in sheets):
        spacing_ms = max(usual_spacing(sheet.times) for sheet in sheets) or (choices.period_s or 0) * SECOND_MS
        if not spacing_ms and not sheets[0].period_s:
            raise InputError(f"{choices.source}: one reading shows no period. Give more rows, or --period.")
    traces = [trace for sheet in sheets for trace in traces_of(sheet, choices, spacing_ms)]
    return assemble(traces, choices, zone, chosen_span(choices, zone))


def _with_lone_mains(sheets: list[Sheet], choices: Choices) -> list[Sheet]:
    """A file with a single meter's readings is a whole home's, unless it names an appliance."""
    columns = [column for sheet in sheets for column in sheet.columns]
    submeters = {column.name: column for column in columns if column.role == Role.SUBMETER}
    if len(submeters) != 1 or choices.options.appliances or any(column.role in DRAW_ROLES for column in columns):
        return sheets
    (lone,) = submeters.values()
    if names_an_appliance(lone.name) or lone.is_native or lone.quantity == "state":
        return sheets
    headers = [column.header for column in columns if column.role == Role.SUBMETER]
    choices.notes.append(f"The only meter is {listed(headers)}, so it is taken as the whole home.")
    return [
        replace(sheet, columns=tuple(as_whole_home(c) if c.role == Role.SUBMETER else c for c in sheet.columns))
        for sheet in sheets
    ]
