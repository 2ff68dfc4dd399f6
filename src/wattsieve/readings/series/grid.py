"""The regular time grid that a home's series share, and resampling onto it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message, as_flag
from wattsieve.core.recording import Recording
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.context import ReadContext
from wattsieve.readings.limits import check_size
from wattsieve.readings.parsed import Values
from wattsieve.readings.plans.plan import INTERVAL, REGISTER, SWITCH, Role
from wattsieve.readings.series.gaps import without_long_gaps
from wattsieve.readings.series.means import weighted_means
from wattsieve.readings.series.power_series import PowerSeries, lies_mostly_outside
from wattsieve.readings.time.formats import parse_times
from wattsieve.readings.time.spacing import (
    COARSE_MS,
    as_array,
    round_period_s,
    sampled_spacings,
    typical_spacing,
    usual_spacing,
)
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, NO_TIME, SECOND_MS, format_time
from wattsieve.readings.time.zones import wall_to_utc

_MOST_SPREAD_ROWS = 6_000_000
_FOREVER_MS = 1 << 60


@dataclass(frozen=True)
class Span:
    """Unix milliseconds [start, end) that the user asked for."""

    start: int = -_FOREVER_MS
    end: int = _FOREVER_MS


@dataclass(frozen=True)
class Grid:
    """The rows of a recording: unbroken `segments` of row starts, in Unix milliseconds.

    One empty row stands for the time between two segments.
    """

    segments: Sequence[range]

    def __len__(self) -> int:
        return sum(len(segment) + 1 for segment in self.segments) - 1

    @property
    def step(self) -> int:
        """The length of a row in milliseconds."""
        return self.segments[0].step

    @property
    def blank(self) -> Recording:
        """A recording on this grid, with no channels yet."""
        rows = accumulate(len(segment) + 1 for segment in self.segments)
        skipped = ((later.start - earlier.stop - self.step) // SECOND_MS for earlier, later in pairwise(self.segments))
        skips = tuple(zip(rows, skipped, strict=False))
        return Recording(self.segments[0].start // SECOND_MS, self.step // SECOND_MS, {}, skips=skips)

    def means(self, series: PowerSeries) -> tuple[Floats, Bools | None]:
        """A series' mean watts in each row, and its coarse rows: `onto_grid` over all the segments."""
        if len(self.segments) == 1:
            return onto_grid(series, self.segments[0])
        watts, coarse, first = np.full(len(self), np.nan, np.float32), np.zeros(len(self), dtype=bool), 0
        for segment in self.segments:
            rows = slice(first, first + len(segment))
            watts[rows], is_coarse = onto_grid(series, segment)
            coarse[rows] = False if is_coarse is None else is_coarse
            first = rows.stop + 1
        return watts, coarse if coarse.any() else None


def typed_time_ms(value: object, option: str, zone: str, date_order: str | None) -> int:
    """The Unix milliseconds of an option's date or time, which is in `zone` unless it has an offset."""
    text = str(value).strip()
    text += {4: "-01-01", 7: "-01"}.get(len(text), "") if text[:4].isdigit() else ""
    stamps = parse_times(pa.array([text]), as_flag(option), date_order)
    if stamps.ms[0] == NO_TIME:
        raise InputError("span_bound_not_a_date", flag=as_flag(option), value=value)
    # A time that the clocks skipped means the first one after it.
    moments = wall_to_utc(stamps.ms + np.array([0, HOUR_MS]), zone) if stamps.is_naive else stamps.ms
    return int(moments[0] if moments[0] != NO_TIME else moments[1])


def chosen_span(context: ReadContext, zone: str) -> Span:
    """The span between the `start` and `end` options, which are in `zone` unless they have an offset."""
    bounds = {}
    for name in ("start", "end"):
        if (value := getattr(context.options, name)) is not None:
            bounds[name] = typed_time_ms(value, name, zone, context.date_order)
    span = Span(**bounds)
    if span.start >= span.end:
        raise InputError("start_not_before_end")
    return span


def empty_span_error(source: str, first_ms: int, last_ms: int) -> InputError:
    """The error for a chosen span that misses the readings, which run from `first_ms` to `last_ms`."""
    return InputError("no_readings_in_span", source, first=format_time(first_ms), last=format_time(last_ms))


def _native_period_s(group: Sequence[PowerSeries]) -> int:
    """The period at which a meter's readings were taken, in whole seconds."""
    if group[0].period_s:
        return group[0].period_s
    # Home Assistant may keep only one day at full resolution, so that is enough. Other meters need three fine days.
    fine_days = (0.9 if group[0].is_held else 3) * len({series.column.key for series in group})
    spacing = typical_spacing([sampled_spacings(series.edges, series.watts) for series in group], fine_days * DAY_MS)
    spacing = spacing or int(group[0].edges[1] - group[0].edges[0])
    is_regular = any(series.step_ms == spacing for series in group)
    period_s = spacing // SECOND_MS if is_regular else round_period_s(spacing)
    # A log of changes may have few rows, but some close together show that it is sampled often.
    if period_s * SECOND_MS > COARSE_MS and all(series.is_held and not np.any(series.coarse) for series in group):
        spacings = np.concatenate([sampled_spacings(series.edges)[0] for series in group])
        return 60 if np.count_nonzero(spacings <= COARSE_MS) > 0.1 * len(spacings) else period_s
    return max(period_s, 1)


def _are_local_days(edges: Ints | range, period: int, origin: int) -> bool:
    """Whether readings last whole days, and begin on rows of `period` from `origin` but for an hour of summer time."""
    if period % DAY_MS or (np.diff(as_array(edges)) < DAY_MS - HOUR_MS).any():
        return False
    return bool(np.isin((as_array(edges) - origin + HOUR_MS) % period, [0, HOUR_MS, 2 * HOUR_MS]).all())


def _nearest_row(times: Ints, period: int, origin: int) -> Ints:
    return (times - origin + period // 2) // period * period + origin


def _in_whole_rows(series: PowerSeries, grid: range) -> PowerSeries:
    """Local days moved onto the rows of `grid`, each with its own energy, so that none leaks into its neighbour."""
    edges = _nearest_row(as_array(series.edges), grid.step, grid.start)
    stretch = np.diff(as_array(series.edges)) / np.diff(edges)
    return replace(series, edges=edges, watts=(series.watts * stretch).astype(series.watts.dtype))


def _row_offset_ms(group: Sequence[PowerSeries], period: int) -> int:
    """Where rows start within a period: where most readings fall, if they agree, or else on round times."""
    edges = max((series.edges for series in group), key=len)
    if _are_local_days(edges, period, edges[0]):
        return int(edges[0] % period)
    phases = np.asarray(edges[:: len(edges) // 1000 + 1]) % period // SECOND_MS * SECOND_MS
    different, counts = np.unique(phases, return_counts=True)
    return int(different[counts.argmax()]) if counts.max() > 0.4 * len(phases) else 0


def _leading_meter(meters: Sequence[Sequence[PowerSeries]]) -> Sequence[PowerSeries]:
    """The meter whose period the grid follows: the best, unless it is too coarse to split and another goes on finer."""
    best = meters[0]
    if len(meters) == 1 or _native_period_s(best) * SECOND_MS <= COARSE_MS:
        return best
    return min((best, *(meter for meter in meters[1:] if lies_mostly_outside(meter, best))), key=_native_period_s)


def _affordable_period_s(
    period_s: int, leading: Sequence[PowerSeries], every: Sequence[PowerSeries], span: Span, notes: list[str]
) -> int:
    """`period_s`, lengthened if it would spread coarse readings over too many rows.

    Days at 1 s beside years of a daily register would otherwise take a hundred million rows.
    """

    def coarse_s(series: PowerSeries) -> int:
        if series.coarse is None:
            return 0
        return int(np.diff(as_array(series.edges).clip(span.start, span.end))[series.coarse].sum()) // SECOND_MS

    spread_s = max(map(coarse_s, every))
    most_rows = max(_MOST_SPREAD_ROWS, 5 * max(len(series.watts) for series in leading))
    if period_s >= 60 or spread_s <= most_rows * period_s:
        return period_s
    slower_s = next((s for s in (6, 10, 30) if spread_s <= most_rows * s), 60)
    notes.append(Message("period_lengthened", period_s=slower_s, native_s=period_s))
    return slower_s


def outlasts(series: PowerSeries, first: int, last: int, period: int) -> bool:
    """Whether a series has readings well before or after Unix milliseconds `first` to `last`."""
    (start, end), margin = series.span, max(HOUR_MS, period, usual_spacing(series.edges))
    return (start < first - margin or end > last + margin) and not np.isnan(series.watts).all()


def _whole_span(first: int, last: int, period: int, group: Sequence[PowerSeries]) -> tuple[int, int]:
    """`first` and `last`, widened to cover the other columns, except a slow one that would add too many rows."""
    spans = [
        series.span
        for series in group
        if series.column.role not in (*MAINS_ROLES, Role.INPUT) and outlasts(series, first, last, period)
        if usual_spacing(series.edges) / period <= max(_MOST_SPREAD_ROWS / len(series.watts), 5)
    ]
    starts, ends = zip((first, last), *spans, strict=True)
    return min(starts), max(ends)


def choose_grid(
    meters: Sequence[Sequence[PowerSeries]], context: ReadContext, span: Span, beside: Sequence[PowerSeries]
) -> Grid:
    """The grid that covers all `meters` within `span`. Time in which a series in `beside` has readings is kept."""
    group, every = _leading_meter(meters), [series for meter in meters for series in meter]
    native_s = _native_period_s(group)
    period_s = context.period_s or native_s
    is_exact = all(series.is_held for series in group) and native_s * SECOND_MS <= COARSE_MS
    if period_s < (native_s if all(series.step_ms for series in group) else native_s / 2) and not is_exact:
        raise InputError("period_too_short", context.source, native_s=native_s, period_s=period_s)
    first, last = min(int(series.edges[0]) for series in every), max(int(series.edges[-1]) for series in every)
    if len(meters) > 1 and not context.period_s:
        period_s = _affordable_period_s(period_s, group, every, span, context.notes)
    period = period_s * SECOND_MS
    if context.whole_span:
        first, last = _whole_span(first, last, period, beside)
    phase = _row_offset_ms(group, period) if period_s == native_s else 0
    if all(_are_local_days(series.edges, period, phase) for series in every):
        first, last = _nearest_row(np.array([first, last]), period, phase).tolist()
        # A row may begin an hour before its day does.
        span = Span(span.start - HOUR_MS, span.end - HOUR_MS)
    # A row that is mostly outside the readings would be a gap, unless it holds energy that must be counted.
    slack = 0 if any(_keeps_energy(meter[0], period) for meter in meters) or last - first < period else period // 2
    start = max((first + slack - bool(slack) - phase) // period, -((phase - span.start) // period))
    end = min(-((phase - last + slack - bool(slack)) // period), -((phase - span.end) // period))
    if end <= start:
        raise empty_span_error(context.source, first, last)
    grid = Grid(without_long_gaps(range(start * period + phase, end * period + phase, period), [*every, *beside]))
    if not grid.segments:
        raise InputError("all_readings_empty", context.source)
    check_size(context.source, len(grid), 1, "grid_too_large")
    return grid


def _keeps_energy(series: PowerSeries, period: int) -> bool:
    """Whether a partly known row keeps its measured energy, and not its mean power."""
    return series.kind in (INTERVAL, REGISTER) and period > COARSE_MS


def onto_grid(series: PowerSeries, grid: range) -> tuple[Floats, Bools | None]:
    """Mean watts in each row, NaN where under half of it is known; and which rows come from coarse readings.

    On a grid that is coarse itself, those are the readings that span several rows.
    """
    edges = series.edges
    if isinstance(edges, range) and edges.step == grid.step and (edges.start - grid.start) % grid.step == 0:
        return _shifted(series.watts, (grid.start - edges.start) // grid.step, len(grid)), None
    if series.kind != SWITCH and _are_local_days(edges, grid.step, grid.start):
        series = _in_whole_rows(series, grid)
    edges, watts, coarse = series.edges, series.watts, series.coarse
    if series.is_held and not isinstance(edges, range):
        # Each entity's rows stop at its last change, not at the end of the export.
        if abs(watts[-1]) <= 4 * IDLE_W or series.column.role == Role.SUBMETER:
            edges = np.append(edges[:-1], max(edges[-1] + DAY_MS, series.export_end_ms + HOUR_MS))
        else:
            edges = np.append(edges[:-1], np.clip(series.export_end_ms, edges[-1], edges[-1] + DAY_MS) + HOUR_MS)
    means = weighted_means(edges, watts, grid, _keeps_energy(series, grid.step))
    if series.kind == SWITCH:
        means = np.floor(means + np.float32(0.5))
    if coarse is not None and grid.step > COARSE_MS:
        coarse = coarse & (np.diff(as_array(series.edges)) > 1.5 * grid.step)
    if coarse is None or not coarse.any():
        return means, None
    return means, weighted_means(edges, coarse.astype(np.float32), grid, False) > 0.5


def _shifted(watts: Values, first: int, count: int) -> Floats:
    inside = watts[max(first, 0) : max(first + count, 0)]
    if len(inside) == count:
        return inside.astype(np.float32, copy=not inside.flags.writeable or 2 * count < len(watts))
    result = np.full(count, np.nan, np.float32)
    result[max(-first, 0) : max(-first, 0) + len(inside)] = inside
    return result
