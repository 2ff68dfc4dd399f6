"""One column as watts over time: each row's length, its gaps, and its impossible values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.cells import shortened
from wattsieve.readings.choices import Choices
from wattsieve.readings.clocks import (
    COARSE_MS,
    JITTERY_COARSE_MS,
    lattice,
    logs_changes,
    rows_before_waits,
    sampled_spacings,
    slower_stretches,
    usual_spacing,
)
from wattsieve.readings.headers import CHOSEN, DRAW_ROLES, Column, Role
from wattsieve.readings.limits import MOST_WATTS, check_size
from wattsieve.readings.quantities import INTERVAL, POWER, REGISTER, SWITCH, find_quantity
from wattsieve.readings.registers import register_watts
from wattsieve.readings.sheets import Sheet, Values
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
class Trace:
    """`watts[i]` holds from `edges[i]` to `edges[i + 1]`, in Unix milliseconds. NaN is a gap.

    `step_ms` is the spacing of regular rows, or else 0. `coarse` marks the steps that are means over more than
    5 minutes. A trace that `is_held` was logged on change, so its last value goes on, at least to `export_end_ms`.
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


def span_of(traces: Sequence[Trace]) -> tuple[int, int]:
    """Unix milliseconds from the first reading of any trace to the end of the last."""
    starts, ends = zip(*(trace.span for trace in traces), strict=True)
    return min(starts), max(ends)


def lies_mostly_outside(traces: Sequence[Trace], others: Sequence[Trace]) -> bool:
    """Whether over half the span of `traces` is before or after that of `others`."""
    (start, end), (first, last) = span_of(traces), span_of(others)
    return min(end, last) - max(start, first) < (end - start) / 2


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
            step_ms = sheet.times.step if isinstance(sheet.times, range) else sheet.step_ms
            trace = Trace(sheet.source, column, kind, unit, sheet.times, scaled)
            trace = replace(trace, period_s=sheet.period_s, step_ms=step_ms, export_end_ms=sheet.export_end_ms)
            if kind == REGISTER:
                trace = _from_register(trace, sheet, choices.notes)
            else:
                trace = _from_rows(
                    replace(trace, is_held=is_held and kind != INTERVAL), sheet, spacing_ms, choices.notes
                )
        if len(trace.watts):
            trace = _without_spikes(trace, choices.notes)
            if not _is_left_out_as_two_way(trace, choices.notes):
                yield _right_way_up(trace, choices.notes)


def _on_lattice(sheet: Sheet, spacing_ms: int, is_held: bool) -> Sheet:
    """Regular rows keep their own grid, and a row that is left out is a gap."""
    if isinstance(sheet.times, range) or is_held or sheet.silent_is_off:
        return sheet
    first, step = int(sheet.times[0]), (sheet.period_s or 0) * SECOND_MS or spacing_ms
    grid = range(first, first + step, step) if len(sheet.times) == 1 and step else lattice(sheet.times)
    if grid is None or (sheet.period_s and len(grid) > len(sheet.times)):
        return sheet
    if len(grid) == len(sheet.times):
        return replace(sheet, times=grid)
    if len(grid) > 2 * len(sheet.times):
        late = rows_before_waits(sheet.times, grid.step)
        times = np.insert(sheet.times, late + 1, sheet.times[late] + grid.step)
        with_gaps = tuple(np.insert(values, late + 1, np.nan) for values in sheet.values)
        return replace(sheet, times=times, values=with_gaps, step_ms=grid.step)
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
    edges, watts = _without_idle_years(edges, watts, spacing)
    lengths = np.diff(edges)
    if not sheet.vendor.logs_changes and (lengths[~np.isnan(watts)] > 1.5 * spacing).any():
        notes.append("Where a register has no reading, the energy that it counted meanwhile is spread evenly.")
    return replace(trace, edges=edges, watts=watts, coarse=(lengths > JITTERY_COARSE_MS) & (np.abs(watts) > 4 * IDLE_W))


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


def _from_rows(trace: Trace, sheet: Sheet, spacing_ms: int, notes: list[str]) -> Trace:
    if step := trace.step_ms:
        shift, starts = step * sheet.marks_end, sheet.times
        if isinstance(starts, range):
            bounds: Ints | range = range(starts.start - shift, starts[-1] - shift + 2 * step, step)
        else:
            bounds = np.append(starts, starts[-1] + step) - shift
        watts = trace.watts * (HOUR_MS / step) if trace.kind == INTERVAL else trace.watts
        return replace(trace, edges=bounds, watts=watts, coarse=~np.isnan(watts) if step > COARSE_MS else None)
    times, values = sheet.ms, trace.watts
    if _is_interleaved(sheet) and not np.isnan(values).all():
        times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    usual = usual_spacing(times) or spacing_ms or SECOND_MS
    if trace.kind == INTERVAL:
        times, values = _without_copies(times, values, usual)
    if sheet.marks_end:
        times = np.concatenate(
            [[times[0] - usual], np.where(np.diff(times) > 1.5 * usual, times[1:] - usual, times[:-1])]
        )
    if sheet.vendor.logs_changes:
        rows, lengths, is_coarse = _history_lengths(trace, times, values, usual, notes)
    else:
        rows, lengths, is_coarse = _row_lengths(trace, sheet, times, usual)
        if trace.is_held:
            notes.append("Rows seem to be logged only on a change, so each value holds until the next.")
    ends = times[rows] + lengths
    is_cut = np.append(ends[:-1] < times[rows[:-1] + 1], True)
    edges, gaps = _inserted(times, rows[is_cut] + 1, ends[is_cut]), rows[is_cut][:-1] + 1
    watts = _inserted(values, gaps, np.full(len(gaps), 0 if sheet.silent_is_off else np.nan, values.dtype))
    if trace.kind == INTERVAL:
        watts *= HOUR_MS / np.diff(edges)
    coarse = None
    if is_coarse.any():
        coarse = np.zeros(len(watts), dtype=bool)
        coarse[(rows + np.cumsum(is_cut) - is_cut)[is_coarse]] = True
    return replace(trace, edges=edges, watts=watts, coarse=coarse)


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


def _is_interleaved(sheet: Sheet) -> bool:
    """Whether several sensors share the table, each row having only those that reported just then."""
    if len(sheet.columns) == 1:
        return False
    missing = np.isnan([values[:10_000] for values in sheet.values])
    return bool(
        missing.any(axis=0).mean() > 0.5 and (missing.mean(axis=1) > 0.02).all() and not missing.all(axis=0).any()
    )


def _spacings(times: Ints, rows: Ints, usual: int) -> Ints:
    """The wait after each of `rows`. They end with the last row, which gets about the wait before it."""
    last = min(usual, int(times[-1] - times[-2])) if len(times) > 1 else usual
    return np.append(times[rows[:-1] + 1] - times[rows[:-1]], last)


def _history_lengths(
    trace: Trace, times: Ints, values: Values, usual: int, notes: list[str]
) -> tuple[Ints, Ints, Bools]:
    """As `_row_lengths`, for Home Assistant, which gives its older history as hourly means on the hour."""
    rows = np.arange(len(times))
    spacings, on_hour = _spacings(times, rows, usual), times % HOUR_MS == 0
    before_hour = np.append(on_hour[1:], False)
    hourly = on_hour & (spacings > COARSE_MS) & (before_hour | np.append(False, on_hour[:-1]))
    # A meter's reading that is not idle never stays the same for long.
    is_live = (np.abs(values) > 4 * IDLE_W) & (trace.column.role != Role.SUBMETER)
    mean_ms = max(usual, HOUR_MS)
    is_silent = is_live & (spacings > np.where(hourly & before_hour, mean_ms, DAY_MS))
    lengths = np.where(is_silent, np.where(hourly, mean_ms, min(usual, HOUR_MS)), spacings)
    # An entity that seldom changes must not stretch the grid past the others.
    lengths[-1] = min(lengths[-1], mean_ms if hourly[-1] else COARSE_MS)
    stuck = lengths[is_live & (lengths > max(2 * HOUR_MS, 100 * usual))]
    if len(stuck):
        notes.append(
            f"{shortened(trace.column.header)} does not change for up to {stuck.max() / HOUR_MS:.1f} hours, and its "
            "value is held meanwhile. If Home Assistant was not running, that energy is a guess."
        )
    return rows, lengths, hourly & (trace.kind == POWER)


def _row_lengths(trace: Trace, sheet: Sheet, times: Ints, usual: int) -> tuple[Ints, Ints, Bools]:
    """Some rows, how long each one's value holds, and whether it is a mean over too long to split.

    The last row is among them. Every row that is left out is fine, and holds until the next.
    """
    is_slow, late = usual > COARSE_MS and not trace.is_held, rows_before_waits(times, usual * 3 // 2)
    rows = np.arange(len(times)) if is_slow else np.union1d(late, np.append(late + 1, len(times) - 1))
    spacings = _spacings(times, rows, usual)
    is_long, is_late = spacings > _longest_row_ms(trace, sheet, times, usual), spacings > usual * 3 // 2
    slower = np.zeros_like(is_long)
    if not sheet.period_s:
        slower[is_late] = slower_stretches(rows[is_late], spacings[is_late])
    lengths = np.where(is_long & ~slower, usual, spacings)
    # The last row of a slower stretch is as long as the others.
    after = np.flatnonzero(slower[:-1] & ~slower[1:]) + 1
    after = after[is_long[after] | (after == len(lengths) - 1)]
    lengths[after] = np.minimum(lengths[after - 1], np.where(is_long[after], spacings[after], lengths[after - 1]))
    slower[after] = True
    return rows, lengths, (slower | is_slow) & (lengths > JITTERY_COARSE_MS) & (trace.kind != SWITCH)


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
    edges = trace.edges
    lengths = edges.step if isinstance(edges, range) else edges[rows + 1] - edges[rows]
    is_lone = (sizes > 10 * beside) & ((lengths <= _LONGEST_SPIKE_MS) | np.isin(sizes, _ERROR_CODES))
    rows = rows[(sizes > MOST_WATTS) | is_lone]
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


def _is_left_out_as_two_way(trace: Trace, notes: list[str]) -> bool:
    """Whether an appliance's column often gives power as well as takes it. Generation that does so is refused."""
    column, sample = trace.column, trace.watts[:: len(trace.watts) // 50_000 + 1]
    if column.role not in (Role.SUBMETER, Role.SOLAR) or column.is_native or column.rank == CHOSEN:
        return False
    if min(np.mean(sample > _REAL_FLOW_W), np.mean(sample < -_REAL_FLOW_W)) < 0.05:
        return False
    if column.role == Role.SOLAR:
        raise InputError(
            f"{trace.source}: column {shortened(column.header)} is named like generation, but it flows both ways. "
            "Name it with --mains if it is the grid meter or with --solar if it is generation, or drop it with "
            "--rename COLUMN="
        )
    notes.append(
        f"Left out {shortened(column.header)}, which flows both ways. If it is a battery, charging counts as the "
        "home's use, and the use that it supplies is hidden. If it is the grid meter, name it with --mains."
    )
    return True


def _right_way_up(trace: Trace, notes: list[str]) -> Trace:
    """Meters differ on the sign of circuits, export and generation. An inverter draws a little at night."""
    lowest, highest = _extremes(trace.watts)
    role, watts = trace.column.role, trace.watts
    if not lowest < 0 or role == Role.INPUT:
        return trace
    if role in DRAW_ROLES:
        # No home exports through a whole night, so this clamp is on backwards.
        is_reversed = not trace.column.is_native and highest <= 0 and trace.edges[-1] - trace.edges[0] >= DAY_MS
    else:
        is_reversed = bool(np.nansum(watts, dtype=np.float64) < 0) and -lowest > max(highest, 4 * IDLE_W)
    if is_reversed:
        notes.append("Columns that are negative while they run were turned positive.")
        watts = 0 - watts
    return replace(trace, watts=watts if role in (*DRAW_ROLES, Role.SOLAR) else np.maximum(watts, 0))
