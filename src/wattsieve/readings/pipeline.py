"""Detect, plan, apply: the steps from a home's tables to its `Recording`, in order.

Each file is parsed once. So the steps alternate: detection settles part of the plan, that part is applied, and the
result is the evidence for the next part. Detection only fills in what the plan leaves open.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.containers.tables import Table, reading_errors
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.balance import with_balance
from wattsieve.readings.detection.batteries import with_real_batteries
from wattsieve.readings.detection.checks import check_plan
from wattsieve.readings.detection.flows import with_flows
from wattsieve.readings.detection.leftovers import require_electricity, without_unknown
from wattsieve.readings.detection.meters import require_clear_mains
from wattsieve.readings.detection.mislabelled import require_true_power
from wattsieve.readings.detection.naming import with_only_meter_as_mains
from wattsieve.readings.detection.netting import with_netted_import
from wattsieve.readings.detection.priorities import with_priorities
from wattsieve.readings.detection.quantities import find_quantity
from wattsieve.readings.detection.repeats import without_repeated_totals
from wattsieve.readings.detection.scales import with_plausible_units
from wattsieve.readings.detection.signs import with_direction
from wattsieve.readings.detection.sunshine import with_net_meter_checked
from wattsieve.readings.parsed import ParsedTable
from wattsieve.readings.parsing import TableParser
from wattsieve.readings.plans.plan import KINDS, ON_CHANGE, PERIODIC, SWITCH, Role
from wattsieve.readings.series.assembly import assemble, home_grid
from wattsieve.readings.series.cleaning import signed
from wattsieve.readings.series.conversion import on_regular_grid, to_power_series
from wattsieve.readings.series.flow_ends import blank_flows_as_zero
from wattsieve.readings.series.grid import Span, chosen_span
from wattsieve.readings.series.merging import merge
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.time.dates import AmbiguousDateOrderError
from wattsieve.readings.time.localising import localise
from wattsieve.readings.time.spacing import logs_changes, usual_spacing
from wattsieve.readings.time.times import SECOND_MS

_KIND_WORDS = {kind: word for word, kind in KINDS.items()}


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
    return read_parsed(with_only_meter_as_mains(parsed, context), context)


def read_parsed(parsed: Sequence[ParsedTable], context: ReadContext) -> Recording:
    """Convert parsed tables to UTC, merge them, and read their columns."""
    context.require_named_columns()
    columns = (column for each in parsed for column in each.columns)
    context.some_lack_units = any(column.unit is None and column.quantity != "state" for column in columns)
    context.is_own_output |= all(each.is_own_output for each in parsed)
    parsed, zone = localise(parsed, context) if parsed else ([], "UTC")
    parsed = merge(parsed, context.notes) if parsed else []
    spacing_ms = 0
    if any(len(each.times) == 1 for each in parsed):
        spacing_ms = max(usual_spacing(each.times) for each in parsed) or (context.period_s or 0) * SECOND_MS
        if not spacing_ms and not parsed[0].period_s:
            raise InputError("single_reading", context.source)
    group = [series for each in parsed for series in table_series(each, context, spacing_ms)]
    return read_series(group, context, zone, chosen_span(context, zone))


def table_series(table: ParsedTable, context: ReadContext, spacing_ms: int = 0) -> Iterator[PowerSeries]:
    """Settle each column's unit, kind and sign, and give it as watts. `spacing_ms` is the length of a lone row."""
    if table.logging is None:
        is_held = not isinstance(table.times, range) and not table.period_s and logs_changes(table.times, table.values)
        table = replace(table, logging=ON_CHANGE if is_held else PERIODIC)
        context.draft.set_time(table.files, is_proven=False, logging=table.logging)
    table = on_regular_grid(table, spacing_ms)
    for column, values in zip(table.columns, table.values, strict=True):
        if column.role == Role.FLOW:
            values = blank_flows_as_zero(table, values)
        if not (column.is_native or np.isfinite(values).any()):
            context.draft.set_aside(column, "It has no readings.", is_proven=False)
            continue
        # Absurd values may overflow on their way to being removed as spikes.
        with np.errstate(over="ignore", invalid="ignore"):
            quantity = find_quantity(table, column, values, context)
            series = quantity and to_power_series(table, *quantity, values, spacing_ms, context.notes)
        if series and (directed := with_direction(series, context)):
            yield signed(directed)


def read_series(
    group: list[PowerSeries], context: ReadContext, zone: str, span: Span, later: Iterable[list[PowerSeries]] = ()
) -> Recording:
    """Settle what takes several series to tell, check the plan, and assemble a recording in `zone` within `span`.

    `later` yields the series of each further channel, so that a research data set loads one submeter at a time. Each
    list is emptied once used, to free its memory.
    """
    group[:] = with_netted_import(with_real_batteries(group, context))
    require_clear_mains(group, context)
    require_electricity(group, context)
    group[:] = without_unknown(group, context)
    require_true_power(group, context)
    uses = [series for series in group if series.column.role == Role.USE]
    group[:] = with_priorities(group, context)
    grid = home_grid(group, context, span)
    group[:] = with_balance(with_flows(group, grid, context), uses, grid, context)
    uses.clear()
    group[:] = with_plausible_units(with_net_meter_checked(group, grid, context), grid, context)
    group[:] = without_repeated_totals(group, grid, context)
    check_plan(group, grid, context)
    _write_into_plan(group, context)

    def planned(channel: list[PowerSeries]) -> list[PowerSeries]:
        channel[:] = with_priorities(channel, context)
        _write_into_plan(channel, context)
        return channel

    return assemble(group, grid, context, zone, map(planned, later) if later else ())


def _write_into_plan(group: Sequence[PowerSeries], context: ReadContext) -> None:
    for series in group:
        context.draft.settle(
            series.column, None if series.kind == SWITCH else series.unit.name, _KIND_WORDS[series.kind]
        )
