"""One column as watts over time: each row's length, its gaps, and its impossible values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.cells import shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.headers import MAINS_ROLES, USER_NAMED, Column, Role
from wattsieve.readings.limits import MOST_WATTS, check_size
from wattsieve.readings.parsing import ParsedTable, Values
from wattsieve.readings.quantities import INTERVAL, POWER, REGISTER, SWITCH, find_quantity
from wattsieve.readings.registers import register_watts
from wattsieve.readings.spacing import (
    COARSE_MS,
    JITTERY_COARSE_MS,
    logs_changes,
    regular_grid,
    rows_before_waits,
    sampled_spacings,
    slower_stretches,
    usual_spacing,
)
from wattsieve.readings.times import DAY_MS, HOUR_MS, SECOND_MS, YEAR_MS
from wattsieve.readings.units import IDLE_W, Unit

# A meter that reports every few seconds misses some reports; UK-DALE's authors hold a value for this long.
_MISSED_REPORTS_MS = 120_000
# No load this large comes and goes within seconds. Over a minute or more, a charger and a water heater can.
_LONE_SPIKE_W, _LONGEST_SPIKE_MS = 40_000, 30_000
# What meters send in place of a reading that failed.
_ERROR_CODES = (65_535, 65_536, 99_999)
_REAL_FLOW_W = 200


@dataclass(frozen=True)
class PowerSeries:
    """`watts[i]` holds from `edges[i]` to `edges[i + 1]`, in Unix milliseconds. NaN is a gap.

    `step_ms` is the spacing of regular rows, or else 0. `coarse` marks the steps that are means over more than
    5 minutes. A series that `is_held` was logged on change, so its last value goes on, at least to `export_end_ms`.
    """

    source: str
    column: Column
    kind: str
    unit: Unit
    edges: Ints | range
    watts: Values
    coarse: Bools | None = None
    is_held: bool = False
    period_s: int | None = None
    step_ms: int = 0
    export_end_ms: int = 0

    @property
    def span(self) -> tuple[int, int]:
        """Unix milliseconds from the first reading to the end of the last."""
        known = ~np.isnan(self.watts)
        return int(self.edges[int(known.argmax())]), int(self.edges[len(known) - int(known[::-1].argmax())])

    @property
    def mean_watts(self) -> float:
        known = ~np.isnan(self.watts)
        lengths = np.ones(len(known)) if isinstance(self.edges, range) else np.diff(self.edges)
        return float(np.average(self.watts[known], weights=lengths[known])) if known.any() else 0.0


def span_of(group: Sequence[PowerSeries]) -> tuple[int, int]:
    """Unix milliseconds from the first reading of any series to the end of the last."""
    starts, ends = zip(*(series.span for series in group), strict=True)
    return min(starts), max(ends)


def lies_mostly_outside(group: Sequence[PowerSeries], others: Sequence[PowerSeries]) -> bool:
    """Whether over half the span of `group` is before or after that of `others`."""
    (start, end), (first, last) = span_of(group), span_of(others)
    return min(end, last) - max(start, first) < (end - start) / 2


def to_power_series(table: ParsedTable, context: ReadContext, spacing_ms: int = 0) -> Iterator[PowerSeries]:
    """A series for each column that has readings. `spacing_ms` is the length of a row that stands alone."""
    is_held = table.vendor.logs_changes or (
        not isinstance(table.times, range) and not table.period_s and logs_changes(table.times, table.values)
    )
    table = table if table.vendor.logs_changes else _on_regular_grid(table, spacing_ms, is_held)
    for column, values in zip(table.columns, table.values, strict=True):
        if not (column.is_native or np.isfinite(values).any()):
            continue
        # Absurd values may overflow on their way to being removed as spikes.
        with np.errstate(over="ignore", invalid="ignore"):
            quantity = find_quantity(table, column, values, context)
            if quantity is None:
                continue
            kind, unit = quantity
            scaled = values if unit.scale == 1 else values * unit.scale
            step_ms = table.times.step if isinstance(table.times, range) else table.step_ms
            series = PowerSeries(table.source, column, kind, unit, table.times, scaled)
            series = replace(series, period_s=table.period_s, step_ms=step_ms, export_end_ms=table.export_end_ms)
            if kind == REGISTER:
                series = _from_register(series, table, context.notes)
            else:
                series = _from_rows(
                    replace(series, is_held=is_held and kind != INTERVAL), table, spacing_ms, context.notes
                )
        if len(series.watts):
            series = _without_spikes(series, context.notes)
            if not _is_left_out_as_two_way(series, context.notes):
                yield _with_corrected_sign(series, context.notes)


def _on_regular_grid(table: ParsedTable, spacing_ms: int, is_held: bool) -> ParsedTable:
    """Regular rows keep their own grid, and a row that is left out is a gap."""
    if isinstance(table.times, range) or is_held or table.silent_is_off:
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
    name, spacing = shortened(series.column.header), usual_spacing(table.times)
    edges, watts, glitches, resets = register_watts(table.ms, series.watts, spacing)
    if glitches:
        notes.append(Message("register_glitches_ignored", count=glitches, column=name))
    if resets:
        notes.append(Message("register_resets", column=name, count=resets))
    edges, watts = _without_idle_years(edges, watts, spacing)
    lengths = np.diff(edges)
    if not table.vendor.logs_changes and (lengths[~np.isnan(watts)] > 1.5 * spacing).any():
        notes.append(Message("register_gaps_spread"))
    return replace(
        series, edges=edges, watts=watts, coarse=(lengths > JITTERY_COARSE_MS) & (np.abs(watts) > 4 * IDLE_W)
    )


def _without_idle_years(edges: Ints, watts: Values, spacing_ms: int) -> tuple[Ints, Values]:
    """A register that counts next to nothing across years had its clock reset, or was switched off.

    What it did count is put straight after the earlier reading, at its usual pace, and the rest is a gap.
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


def _from_rows(series: PowerSeries, table: ParsedTable, spacing_ms: int, notes: list[str]) -> PowerSeries:
    if step := series.step_ms:
        shift, starts = step * table.marks_end, table.times
        if isinstance(starts, range):
            bounds: Ints | range = range(starts.start - shift, starts[-1] - shift + 2 * step, step)
        else:
            bounds = np.append(starts, starts[-1] + step) - shift
        watts = series.watts * (HOUR_MS / step) if series.kind == INTERVAL else series.watts
        return replace(series, edges=bounds, watts=watts, coarse=~np.isnan(watts) if step > COARSE_MS else None)
    times, values = table.ms, series.watts
    if _is_interleaved(table) and not np.isnan(values).all():
        times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    usual = usual_spacing(times) or spacing_ms or SECOND_MS
    if series.kind == INTERVAL:
        times, values = _without_copies(times, values, usual)
    if table.marks_end:
        times = np.concatenate(
            [[times[0] - usual], np.where(np.diff(times) > 1.5 * usual, times[1:] - usual, times[:-1])]
        )
    if table.vendor.logs_changes:
        rows, lengths, is_coarse = _history_lengths(series, times, values, usual, notes)
    else:
        rows, lengths, is_coarse = _row_lengths(series, table, times, usual)
        if series.is_held:
            notes.append(Message("logged_on_change"))
    ends = times[rows] + lengths
    is_cut = np.append(ends[:-1] < times[rows[:-1] + 1], True)
    edges, gaps = _inserted(times, rows[is_cut] + 1, ends[is_cut]), rows[is_cut][:-1] + 1
    watts = _inserted(values, gaps, np.full(len(gaps), 0 if table.silent_is_off else np.nan, values.dtype))
    if series.kind == INTERVAL:
        watts *= HOUR_MS / np.diff(edges)
    coarse = None
    if is_coarse.any():
        coarse = np.zeros(len(watts), dtype=bool)
        coarse[(rows + np.cumsum(is_cut) - is_cut)[is_coarse]] = True
    return replace(series, edges=edges, watts=watts, coarse=coarse)


def _without_copies(times: Ints, energy: Values, usual: int) -> tuple[Ints, Values]:
    """Where rows come in bursts that repeat one amount of energy, each burst's last value, from its first time."""
    is_close = np.diff(times) < usual / 2
    if 2 * np.count_nonzero(is_close) <= len(is_close) or np.mean(energy[1:] == energy[:-1]) < 0.4:
        return times, energy
    return times[np.append(True, ~is_close)], energy[np.append(~is_close, True)]


def _inserted(values: Values, places: Ints, new: Values) -> Values:
    """`np.insert`, which is several times slower than this where the places are few."""
    if len(places) * 1000 > len(values):
        return np.insert(values, places, new)
    first, *rest = np.split(values, places)
    return np.concatenate([first, *chain.from_iterable(zip(new[:, None], rest, strict=True))])


def _is_interleaved(table: ParsedTable) -> bool:
    """Whether several sensors share the table, each row having only those that reported just then."""
    if len(table.columns) == 1:
        return False
    missing = np.isnan([values[:10_000] for values in table.values])
    return bool(
        missing.any(axis=0).mean() > 0.5 and (missing.mean(axis=1) > 0.02).all() and not missing.all(axis=0).any()
    )


def _spacings(times: Ints, rows: Ints, usual: int) -> Ints:
    """The wait after each of `rows`. They end with the last row, which gets about the wait before it."""
    last = min(usual, int(times[-1] - times[-2])) if len(times) > 1 else usual
    return np.append(times[rows[:-1] + 1] - times[rows[:-1]], last)


def _history_lengths(
    series: PowerSeries, times: Ints, values: Values, usual: int, notes: list[str]
) -> tuple[Ints, Ints, Bools]:
    """As `_row_lengths`, for Home Assistant, which gives its older history as hourly means on the hour."""
    rows = np.arange(len(times))
    spacings, on_hour = _spacings(times, rows, usual), times % HOUR_MS == 0
    before_hour = np.append(on_hour[1:], False)
    hourly = on_hour & (spacings > COARSE_MS) & (before_hour | np.append(False, on_hour[:-1]))
    # A meter's reading that is not idle never stays the same for long.
    is_live = (np.abs(values) > 4 * IDLE_W) & (series.column.role != Role.SUBMETER)
    mean_ms = max(usual, HOUR_MS)
    is_silent = is_live & (spacings > np.where(hourly & before_hour, mean_ms, DAY_MS))
    lengths = np.where(is_silent, np.where(hourly, mean_ms, min(usual, HOUR_MS)), spacings)
    # An entity that seldom changes must not stretch the grid past the others.
    lengths[-1] = min(lengths[-1], mean_ms if hourly[-1] else COARSE_MS)
    stuck = lengths[is_live & (lengths > max(2 * HOUR_MS, 100 * usual))]
    if len(stuck):
        notes.append(
            Message("value_held_for_hours", column=shortened(series.column.header), hours=float(stuck.max() / HOUR_MS))
        )
    return rows, lengths, hourly & (series.kind == POWER)


def _row_lengths(series: PowerSeries, table: ParsedTable, times: Ints, usual: int) -> tuple[Ints, Ints, Bools]:
    """Some rows, how long each one's value holds, and whether it is a mean over too long to split.

    The last row is among them. Every row that is left out is fine, and holds until the next.
    """
    is_slow, late = usual > COARSE_MS and not series.is_held, rows_before_waits(times, usual * 3 // 2)
    rows = np.arange(len(times)) if is_slow else np.union1d(late, np.append(late + 1, len(times) - 1))
    spacings = _spacings(times, rows, usual)
    is_long, is_late = spacings > _longest_row_ms(series, table, times, usual), spacings > usual * 3 // 2
    slower = np.zeros_like(is_long)
    if not table.period_s:
        slower[is_late] = slower_stretches(rows[is_late], spacings[is_late])
    lengths = np.where(is_long & ~slower, usual, spacings)
    # The last row of a slower stretch is as long as the others.
    after = np.flatnonzero(slower[:-1] & ~slower[1:]) + 1
    after = after[is_long[after] | (after == len(lengths) - 1)]
    lengths[after] = np.minimum(lengths[after - 1], np.where(is_long[after], spacings[after], lengths[after - 1]))
    slower[after] = True
    return rows, lengths, (slower | is_slow) & (lengths > JITTERY_COARSE_MS) & (series.kind != SWITCH)


def _longest_row_ms(series: PowerSeries, table: ParsedTable, times: Ints, usual: int) -> int:
    """A longer wait for the next row is a gap."""
    if series.is_held and len(times) > 1:
        return max(min(int(20 * np.quantile(sampled_spacings(times)[0], 0.99)), DAY_MS), 3 * usual)
    if series.kind == INTERVAL:
        return usual * 3 // 2
    return max(usual * 5 // 2, _MISSED_REPORTS_MS if table.period_s else min(20 * usual, _MISSED_REPORTS_MS))


def _extremes(watts: Values) -> tuple[float, float]:
    return float(np.fmin.reduce(watts)), float(np.fmax.reduce(watts))


def _without_spikes(series: PowerSeries, notes: list[str]) -> PowerSeries:
    lowest, highest = _extremes(series.watts)
    if not max(-lowest, highest) > _LONE_SPIKE_W:
        return series
    watts = series.watts if series.watts.flags.writeable and series.watts.flags.owndata else series.watts.copy()
    rows = np.flatnonzero((watts > _LONE_SPIKE_W) | (watts < -_LONE_SPIKE_W))
    sizes = np.abs(watts[rows])
    beside = np.fmax(np.abs(watts[np.abs(rows - 1) % len(watts)]), np.abs(watts[np.minimum(rows + 1, len(watts) - 1)]))
    edges = series.edges
    lengths = edges.step if isinstance(edges, range) else edges[rows + 1] - edges[rows]
    is_lone = (sizes > 10 * beside) & ((lengths <= _LONGEST_SPIKE_MS) | np.isin(sizes, _ERROR_CODES))
    rows = rows[(sizes > MOST_WATTS) | is_lone]
    name = shortened(series.column.header)
    if len(rows) > 3 and len(rows) > 0.1 * (np.count_nonzero(watts) - np.count_nonzero(np.isnan(watts))):
        raise InputError(
            "power_too_high",
            series.source,
            kind=series.kind,
            unit=series.unit.name,
            column=name,
            most_kw=MOST_WATTS / 1000,
        )
    if len(rows):
        notes.append(Message("spikes_removed", count=len(rows), column=name))
        watts[rows] = np.nan
    return replace(series, watts=watts)


def _is_left_out_as_two_way(series: PowerSeries, notes: list[str]) -> bool:
    """Whether an appliance's column often gives power as well as takes it. Generation that does so is refused."""
    column, sample = series.column, series.watts[:: len(series.watts) // 50_000 + 1]
    if column.role not in (Role.SUBMETER, Role.SOLAR) or column.is_native or column.rank == USER_NAMED:
        return False
    if min(np.mean(sample > _REAL_FLOW_W), np.mean(sample < -_REAL_FLOW_W)) < 0.05:
        return False
    if column.role == Role.SOLAR:
        raise InputError("solar_flows_both_ways", series.source, column=shortened(column.header))
    notes.append(Message("two_way_column_left_out", column=shortened(column.header)))
    return True


def _with_corrected_sign(series: PowerSeries, notes: list[str]) -> PowerSeries:
    """Meters differ on the sign of circuits, export and generation. An inverter draws a little at night."""
    lowest, highest = _extremes(series.watts)
    role, watts = series.column.role, series.watts
    if not lowest < 0 or role == Role.INPUT:
        return series
    if role in MAINS_ROLES:
        # No home exports through a whole night, so this clamp is on backwards.
        is_reversed = not series.column.is_native and highest <= 0 and series.edges[-1] - series.edges[0] >= DAY_MS
    else:
        is_reversed = bool(np.nansum(watts, dtype=np.float64) < 0) and -lowest > max(highest, 4 * IDLE_W)
    if is_reversed:
        notes.append(Message("sign_reversed"))
        watts = 0 - watts
    return replace(series, watts=watts if role in (*MAINS_ROLES, Role.SOLAR) else np.maximum(watts, 0))
