"""Converts a parsed table's columns of power, energy or on/off to power series."""

from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import Column
from wattsieve.readings.columns.units import IDLE_W, Unit
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.limits import check_size
from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.plans.plan import INTERVAL, PERIODIC, POWER, REGISTER, ROW_END
from wattsieve.readings.series.cleaning import without_spikes
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.series.registers import register_watts
from wattsieve.readings.series.row_lengths import series_from_rows
from wattsieve.readings.time.spacing import (
    JITTERY_COARSE_MS,
    regular_grid,
    rows_before_waits,
    usual_spacing,
)
from wattsieve.readings.time.times import SECOND_MS, YEAR_MS


def to_power_series(
    table: ParsedTable, column: Column, kind: str, unit: Unit, values: Values, spacing_ms: int, notes: list[str]
) -> PowerSeries | None:
    """A column of a known kind and unit as watts without spikes, or None if that leaves no steps.

    `spacing_ms` is the row length of a one-row table.
    """
    # Power comes out the same whether or not its unit was known when it was parsed.
    values = values.astype(np.float32, copy=False) if kind == POWER else values
    scaled = values if unit.scale == 1 else values * unit.scale
    step_ms = table.times.step if isinstance(table.times, range) else table.step_ms
    series = PowerSeries(table.source, column, kind, unit, table.times, scaled)
    series = replace(series, period_s=table.period_s, step_ms=step_ms, export_end_ms=table.export_end_ms)
    if kind == REGISTER:
        series = _from_register(series, table, notes)
    else:
        series = replace(series, is_held=table.logging != PERIODIC and kind != INTERVAL)
        series = series_from_rows(series, table, spacing_ms, notes)
    return without_spikes(series, notes) if len(series.watts) else None


def on_regular_grid(table: ParsedTable, spacing_ms: int) -> ParsedTable:
    """The table with its missing rows as gaps, if its times lie on a regular grid."""
    if isinstance(table.times, range) or table.logging != PERIODIC or table.silent_is_off:
        return table
    first, step = int(table.times[0]), (table.period_s or 0) * SECOND_MS or spacing_ms
    grid = range(first, first + step, step) if len(table.times) == 1 and step else regular_grid(table.times)
    if grid is None or (table.period_s and len(grid) > len(table.times)):
        return table
    if len(grid) == len(table.times):
        return replace(table, times=grid)
    if len(grid) > 2 * len(table.times):
        late = rows_before_waits(table.times, grid.step)
        times = np.insert(table.times, late + 1, table.times[late] + grid.step)
        with_gaps = tuple(np.insert(values, late + 1, np.nan) for values in table.values)
        return replace(table, times=times, values=with_gaps, step_ms=grid.step)
    check_size(table.source, len(grid), len(table.values), "too_many_channels")
    rows = (table.times - grid.start) // grid.step
    spread = tuple(np.full(len(grid), np.nan, values.dtype) for values in table.values)
    for target, values in zip(spread, table.values, strict=True):
        target[rows] = values
    return replace(table, times=grid, values=spread)


def _from_register(series: PowerSeries, table: ParsedTable, notes: list[str]) -> PowerSeries:
    """Turn a series that still holds a register's watt-hours into mean watts between its readings."""
    name, spacing = shortened(series.column.header), usual_spacing(table.times)
    times = table.ms + spacing if table.registers == ROW_END else table.ms
    edges, watts, glitches, resets = register_watts(times, series.watts, spacing)
    if glitches:
        notes.append(Message("register_glitches_ignored", count=glitches, column=name))
    if resets:
        notes.append(Message("register_resets", column=name, count=resets))
    edges, watts = _without_idle_years(edges, watts, spacing)
    lengths = np.diff(edges)
    if not table.is_history and (lengths[~np.isnan(watts)] > 1.5 * spacing).any():
        notes.append(Message("register_gaps_spread"))
    return replace(
        series, edges=edges, watts=watts, coarse=(lengths > JITTERY_COARSE_MS) & (np.abs(watts) > 4 * IDLE_W)
    )


def _without_idle_years(edges: Ints, watts: Values, spacing_ms: int) -> tuple[Ints, Values]:
    """Make a gap of any step in which a register counts next to nothing for over a year.

    Its clock was reset, or it was switched off. What it did count is put straight after the earlier reading, at its
    usual mean power.
    """
    lengths = np.diff(edges)
    is_idle = (lengths > YEAR_MS) & (np.abs(watts) < 4 * IDLE_W)
    is_usual = ~is_idle & ~np.isnan(watts)
    if not (is_idle.any() and is_usual.any()):
        return edges, watts
    rows, pace = np.flatnonzero(is_idle), np.average(np.abs(watts[is_usual]), weights=lengths[is_usual])
    energy = watts[rows] * lengths[rows]
    steps = np.ceil(np.abs(energy) / max(pace, 8 * IDLE_W) / spacing_ms).clip(1).astype(np.int64)
    lasting = np.minimum(steps * spacing_ms, lengths[rows] - 1)
    watts[rows] = energy / lasting
    return np.insert(edges, rows + 1, edges[rows] + lasting), np.insert(watts, rows + 1, np.nan)
