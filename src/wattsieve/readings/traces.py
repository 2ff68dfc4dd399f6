"""One column as watts over time: each row's length, its gaps, and its impossible values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wattsieve.readings.cells import shortened
from wattsieve.readings.choices import Choices
from wattsieve.readings.clocks import (
    COARSE_MS,
    JITTERY_COARSE_MS,
    lattice,
    logs_changes,
    sampled_spacings,
    slower_stretches,
    usual_spacing,
)
from wattsieve.readings.headers import DRAW_ROLES, Column, Role
from wattsieve.readings.limits import MOST_ROWS, MOST_WATTS, check_size
from wattsieve.readings.quantities import INTERVAL, POWER, REGISTER, SWITCH, find_quantity
from wattsieve.readings.registers import register_watts
from wattsieve.readings.sheets import Sheet, Values
from wattsieve.readings.times import DAY_MS, HOUR_MS, SECOND_MS
from wattsieve.readings.units import Unit
from wattsieve.runtime.arrays import Bools, Ints
from wattsieve.runtime.errors import InputError

# A meter that reports every few seconds misses some reports; UK-DALE's authors hold a value for this long.
_MISSED_REPORTS_MS = 120_000
_LONE_SPIKE_W = 40_000
_IDLE_W = 5


@dataclass(frozen=True)
class Trace:
    """`watts[i]` holds from `edges[i]` to `edges[i + 1]`, in Unix milliseconds. NaN is a gap.

    `times` are the rows as they were logged. `coarse` marks the steps that are means over more than 5 minutes. A trace
    that `is_held` was logged on change, so its last value goes on.
    """

    source: str
    column: Column
    kind: str
    unit: Unit
    times: Ints | range
    edges: Ints | range
    watts: Values
    coarse: Bools | None = None
    is_held: bool = False
    period_s: int | None = None

    @property
    def mean_watts(self) -> float:
        known = ~np.isnan(self.watts)
        lengths = np.ones(len(known)) if isinstance(self.edges, range) else np.diff(self.edges)
        return float(np.average(self.watts[known], weights=lengths[known])) if known.any() else 0.0


def traces_of(sheet: Sheet, choices: Choices, spacing_ms: int = 0) -> Iterator[Trace]:
    """A trace for each column that has readings. `spacing_ms` is the length of a row that stands alone."""
    is_held = sheet.vendor.logs_changes or (
        not isinstance(sheet.times, range) and not sheet.period_s and logs_changes(sheet.times, sheet.values)
    )
    sheet = sheet if sheet.vendor.logs_changes else _on_lattice(sheet, spacing_ms, is_held)
    for column, values in zip(sheet.columns, sheet.values, strict=True):
        if not (column.is_native or np.isfinite(values).any()):
            continue
        # Absurd values may overflow on their way to being removed as spikes.
        with np.errstate(over="ignore", invalid="ignore"):
            quantity = find_quantity(sheet, column, values, choices)
            if quantity is None:
                continue
            kind, unit = quantity
            scaled = values if unit.scale == 1 else values * unit.scale
            trace = Trace(sheet.source, column, kind, unit, sheet.times, sheet.times, scaled, period_s=sheet.period_s)
            if kind == REGISTER:
                trace = _from_register(trace, sheet, choices.notes)
            else:
                trace = _from_rows(
                    replace(trace, is_held=is_held and kind != INTERVAL), sheet, spacing_ms, choices.notes
                )
        if len(trace.watts):
            yield _right_way_up(_without_spikes(trace, choices.notes), choices.notes)


def _on_lattice(sheet: Sheet, spacing_ms: int, is_held: bool) -> Sheet:
    """Regular rows keep their own grid, and a row that is left out is a gap."""
    if isinstance(sheet.times, range) or is_held or sheet.silent_is_off:
        return sheet
    first, step = int(sheet.times[0]), (sheet.period_s or 0) * SECOND_MS or spacing_ms
    grid = range(first, first + step, step) if len(sheet.times) == 1 and step else lattice(sheet.times)
    if grid is None or len(grid) > MOST_ROWS or (sheet.period_s and len(grid) > len(sheet.times)):
        return sheet
    if len(grid) == len(sheet.times):
        return replace(sheet, times=grid)
    check_size(sheet.source, len(grid), len(sheet.values), "Choose fewer with --appliances, or split the file.")
    rows = (sheet.times - grid.start) // grid.step
    spread = tuple(np.full(len(grid), np.nan, values.dtype) for values in sheet.values)
    for target, values in zip(spread, sheet.values, strict=True):
        target[rows] = values
    return replace(sheet, times=grid, values=spread)


def _from_register(trace: Trace, sheet: Sheet, notes: list[str]) -> Trace:
    name, spacing = shortened(trace.column.header), usual_spacing(sheet.times)
    edges, watts, glitches, resets = register_watts(sheet.ms, trace.watts, spacing)
    if glitches:
        notes.append(f"Ignored {glitches:,} readings where {name} dips or leaps and then returns.")
    if resets:
        notes.append(f"{name} starts again {resets:,} times, and is counted on across each.")
    lengths = np.diff(edges)
    if not sheet.vendor.logs_changes and (lengths > 1.5 * spacing).any():
        notes.append("Where a register has no reading, the energy that it counted meanwhile is spread evenly.")
    return replace(
        trace, edges=edges, watts=watts, coarse=(lengths > JITTERY_COARSE_MS) & (np.abs(watts) > 4 * _IDLE_W)
    )


def _from_rows(trace: Trace, sheet: Sheet, spacing_ms: int, notes: list[str]) -> Trace:
    if isinstance(sheet.times, range):
        step = sheet.times.step
        start = sheet.times.start - step * sheet.marks_end
        watts = trace.watts * (HOUR_MS / step) if trace.kind == INTERVAL else trace.watts
        coarse = np.ones(len(watts), dtype=bool) if step > COARSE_MS else None
        return replace(trace, edges=range(start, start + step * (len(watts) + 1), step), watts=watts, coarse=coarse)
    times, values = sheet.times, trace.watts
    if _is_interleaved(sheet) and not np.isnan(values).all():
        times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    usual = usual_spacing(times) or spacing_ms or SECOND_MS
    if sheet.marks_end:
        times = np.concatenate(
            [[times[0] - usual], np.where(np.diff(times) > 1.5 * usual, times[1:] - usual, times[:-1])]
        )
    spacings = np.empty_like(times)
    np.subtract(times[1:], times[:-1], out=spacings[:-1])
    spacings[-1] = min(usual, spacings[-2]) if len(times) > 1 else usual
    lengths, coarse = _row_lengths(trace, sheet, times, values, spacings, usual)
    watts = values * (HOUR_MS / lengths) if trace.kind == INTERVAL else values
    if trace.is_held and not sheet.vendor.logs_changes:
        notes.append("Rows seem to be logged only on a change, so each value holds until the next.")
    gaps = np.flatnonzero(lengths[:-1] < spacings[:-1])
    ends = np.append(gaps, len(times) - 1)
    edges = np.insert(times, ends + 1, times[ends] + lengths[ends])
    watts = np.insert(watts, gaps + 1, 0 if sheet.silent_is_off else np.nan)
    return replace(trace, times=times, edges=edges, watts=watts, coarse=np.insert(coarse, gaps + 1, False))


def _is_interleaved(sheet: Sheet) -> bool:
    """Whether several sensors share the table, each row having only those that reported just then."""
    if len(sheet.columns) == 1:
        return False
    missing = np.isnan([values[:10_000] for values in sheet.values])
    return bool(
        missing.any(axis=0).mean() > 0.5 and (missing.mean(axis=1) > 0.02).all() and not missing.all(axis=0).any()
    )


def _row_lengths(
    trace: Trace, sheet: Sheet, times: Ints, values: Values, spacings: Ints, usual: int
) -> tuple[Ints, Bools]:
    """How long each row's value holds, and whether it is a mean over too long to split."""
    if sheet.vendor.logs_changes:
        # Home Assistant gives its older history as hourly means, on the hour.
        on_hour = times % HOUR_MS == 0
        hourly = on_hour & (spacings > COARSE_MS) & (np.append(on_hour[1:], False) | np.append(False, on_hour[:-1]))
        is_silent = (spacings > DAY_MS) & (values != 0) & (trace.column.role != Role.SUBMETER)
        lengths = np.where(is_silent, np.where(hourly, HOUR_MS, min(usual, HOUR_MS)), spacings)
        return lengths, hourly & (trace.kind == POWER)
    is_long = spacings > _longest_row_ms(trace, sheet, times, usual)
    slower = np.zeros_like(is_long) if sheet.period_s else slower_stretches(spacings, spacings > usual * 3 // 2)
    lengths = spacings.copy()
    lengths[is_long & ~slower] = usual
    # The last row of a slower stretch is as long as the others.
    after = np.flatnonzero(slower[:-1] & ~slower[1:]) + 1
    after = after[is_long[after] | (after == len(lengths) - 1)]
    lengths[after] = np.minimum(lengths[after - 1], np.where(is_long[after], spacings[after], lengths[after - 1]))
    slower[after] = True
    is_mean = slower | (usual > COARSE_MS and not trace.is_held)
    return lengths, is_mean & (lengths > JITTERY_COARSE_MS) & (trace.kind != SWITCH)


def _longest_row_ms(trace: Trace, sheet: Sheet, times: Ints, usual: int) -> int:
    """A longer wait for the next row is a gap."""
    if trace.is_held and len(times) > 1:
        return max(min(int(20 * np.quantile(sampled_spacings(times)[0], 0.99)), DAY_MS), 3 * usual)
    if trace.kind == INTERVAL:
        return usual * 3 // 2
    return max(usual * 5 // 2, _MISSED_REPORTS_MS if sheet.period_s else min(20 * usual, _MISSED_REPORTS_MS))


def _extremes(watts: Values) -> tuple[float, float]:
    return float(np.fmin.reduce(watts)), float(np.fmax.reduce(watts))


def _without_spikes(trace: Trace, notes: list[str]) -> Trace:
    lowest, highest = _extremes(trace.watts)
    if not max(-lowest, highest) > _LONE_SPIKE_W:
        return trace
    watts = trace.watts if trace.watts.flags.writeable and trace.watts.flags.owndata else trace.watts.copy()
    rows = np.flatnonzero((watts > _LONE_SPIKE_W) | (watts < -_LONE_SPIKE_W))
    sizes = np.abs(watts[rows])
    beside = np.fmax(np.abs(watts[np.abs(rows - 1) % len(watts)]), np.abs(watts[np.minimum(rows + 1, len(watts) - 1)]))
    rows = rows[(sizes > MOST_WATTS) | (sizes > 10 * beside)]
    name = shortened(trace.column.header)
    if len(rows) > 3 and len(rows) > 0.1 * (np.count_nonzero(watts) - np.count_nonzero(np.isnan(watts))):
        raise InputError(
            f"{trace.source}: read as {trace.kind} in {trace.unit.name}, column {name} is often over "
            f"{MOST_WATTS / 1000:g} kW, more than a home can draw. Give the right unit with --unit."
        )
    if len(rows):
        notes.append(f"Removed {len(rows):,} impossible spikes from {name}.")
        watts[rows] = np.nan
    return replace(trace, watts=watts)


def _right_way_up(trace: Trace, notes: list[str]) -> Trace:
    """Meters differ on the sign of circuits, export and generation. Only the mains and its inputs go both ways."""
    lowest, highest = _extremes(trace.watts)
    role, watts = trace.column.role, trace.watts
    if not lowest < 0 or role == Role.INPUT:
        return trace
    if role in DRAW_ROLES:
        # No home exports through a whole night, so this clamp is on backwards.
        is_reversed = not trace.column.is_native and highest <= 0 and trace.edges[-1] - trace.edges[0] >= DAY_MS
    else:
        is_reversed = bool(np.nansum(watts, dtype=np.float64) < 0) and -lowest > max(highest, 4 * _IDLE_W)
    if is_reversed:
        notes.append("Columns that are negative while they run were turned positive.")
        watts = 0 - watts
    return replace(trace, watts=watts if role in DRAW_ROLES else np.maximum(watts, 0))
