"""How long each row's value holds, and so where a series has gaps."""

from dataclasses import replace
from itertools import chain

import numpy as np

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.messages import Message
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.plans.plan import INTERVAL, POWER, SWITCH, Role
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.time.spacing import (
    COARSE_MS,
    JITTERY_COARSE_MS,
    rows_before_waits,
    sampled_spacings,
    slower_stretches,
    usual_spacing,
)
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, SECOND_MS

# A meter that reports every few seconds misses some reports; UK-DALE's authors hold a value for this long.
_MISSED_REPORTS_MS = 120_000


def series_from_rows(series: PowerSeries, table: ParsedTable, spacing_ms: int, notes: list[str]) -> PowerSeries:
    """Give a series that holds one value a row its edges and gaps, and turn energy per interval into watts.

    `spacing_ms` is the row length to use if the table has only one row.
    """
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
    if table.marks_end and table.is_history:
        times, values = _with_means_at_starts(times, values) if series.kind == POWER else (times, values)
    elif table.marks_end:
        times = np.concatenate(
            [[times[0] - usual], np.where(np.diff(times) > 1.5 * usual, times[1:] - usual, times[:-1])]
        )
    if table.is_history:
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


def _with_means_at_starts(times: Ints, values: Values) -> tuple[Ints, Values]:
    """A history with each hourly mean moved from its hour's end to its start. Changes of state stay where they are."""
    on_hour = times % HOUR_MS == 0
    are_means = on_hour[:-1] & on_hour[1:]
    times = times - HOUR_MS * (np.append(are_means, False) | np.append(False, are_means))
    # Where two exports overlap, states may already cover the start of a mean's hour.
    is_new = np.append(True, times[1:] > np.maximum.accumulate(times)[:-1])
    return times[is_new], values[is_new]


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
    return np.append(times[rows[:-1] + 1] - times[rows[:-1]], _last_month_ms(times) or last)


def _last_month_ms(times: Ints) -> int | None:
    """The length of the last row's month, if the rows before it are calendar months."""
    # A local month may begin on the day before in UTC.
    months = (times[-4:] + DAY_MS).astype("datetime64[ms]").astype("datetime64[M]")
    lengths = ((months + 1).astype("datetime64[ms]") - months).astype(np.int64)
    is_monthly = len(times) > 2 and (np.abs(np.diff(times[-4:]) - lengths[:-1]) <= HOUR_MS).all()
    return int(lengths[-1]) if is_monthly else None


def _history_lengths(
    series: PowerSeries, times: Ints, values: Values, usual: int, notes: list[str]
) -> tuple[Ints, Ints, Bools]:
    """As `_row_lengths`, for Home Assistant, which gives its older history as hourly means on the hour."""
    rows = np.arange(len(times))
    spacings, on_hour = _spacings(times, rows, usual), times % HOUR_MS == 0
    before_hour = np.append(on_hour[1:], False)
    hourly = on_hour & (spacings > COARSE_MS) & (before_hour | np.append(False, on_hour[:-1]))
    # Whole-home power above idle changes often, so a long silence there is an outage.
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
    """Row indices, the milliseconds for which each one's value holds, and whether it is a coarse mean.

    The last row is always included. A row that is not included is not coarse, and holds until the next.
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
    """The longest time for which a value may hold. A longer wait for the next row is a gap."""
    if series.is_held and len(times) > 1:
        return max(min(int(20 * np.quantile(sampled_spacings(times)[0], 0.99)), DAY_MS), 3 * usual)
    if series.kind == INTERVAL:
        return usual * 3 // 2
    return max(usual * 5 // 2, _MISSED_REPORTS_MS if table.period_s else min(20 * usual, _MISSED_REPORTS_MS))
