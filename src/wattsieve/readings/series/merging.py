"""Joins parsed tables, sorts their rows, counts repeats once and drops stray times."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.plans.plan import HISTORY, ON_CHANGE
from wattsieve.readings.series.tariffs import with_idle_tariffs
from wattsieve.readings.time.spacing import COARSE_MS, rows_before_waits, usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, format_time

# Repeats that differ by up to these shares are one reading: rounded twice, or if they are few, corrected.
_SAME, _REVISED, _FEW_REPEATS = 0.02, 0.15, 3
_STRAY_GAP_MS = 30 * DAY_MS
_FAR_GAP_MS = 5 * 365 * DAY_MS
_UNSET_CLOCK_MS = 10 * 365 * DAY_MS


def merge(tables: Sequence[ParsedTable], notes: list[str]) -> list[ParsedTable]:
    """Join the tables that have the same columns at the same resolution. Their times then rise strictly."""
    groups: dict[object, list[ParsedTable]] = defaultdict(list)
    for table in _with_export_ends([in_order(table, notes) for table in tables]):
        spacing = 0 if table.is_history or len(tables) == 1 else usual_spacing(table.times)
        columns = tuple((c.key, c.unit, c.quantity, c.sign, c.priority, c.stated.kind) for c in table.columns)
        groups[columns, table.marks_end, round(np.log(spacing + 1.0))].append(table)
    joined = [_joined(group, notes) if len(group) > 1 else group[0] for group in groups.values()]
    return without_strays(with_idle_tariffs(joined), notes)


def _with_export_ends(tables: list[ParsedTable]) -> list[ParsedTable]:
    """Set each change-logged table's `export_end_ms`.

    An entity's rows stop at its last change, so its export is taken to last as long as any table that had begun by
    then.
    """
    firsts, lasts = (np.array([table.times[at] for table in tables]) for at in (0, -1))
    return [
        replace(table, export_end_ms=int(lasts[firsts <= last + HOUR_MS].max())) if table.is_history else table
        for table, last in zip(tables, lasts, strict=True)
    ]


def _joined(tables: list[ParsedTable], notes: list[str]) -> ParsedTable:
    tables = sorted(tables, key=lambda table: int(table.times[0]))
    if tables[0].is_history:
        tables = _with_breaks(tables)
    values = tuple(map(np.concatenate, zip(*(table.values for table in tables), strict=True)))
    source = f"{tables[0].source} and {len(tables) - 1} more"
    whole = replace(tables[0], source=source, times=np.concatenate([table.ms for table in tables]), values=values)
    columns = tuple(
        replace(same[0], entries=tuple(dict.fromkeys(entry for column in same for entry in column.entries)))
        for same in zip(*(table.columns for table in tables), strict=True)
    )
    whole = replace(whole, columns=columns, files=tuple(file for table in tables for file in table.files))
    overlap = sum(len(later.times) for later in tables[1:] if later.times[0] <= tables[0].times[-1])
    return in_order(replace(whole, export_end_ms=max(table.export_end_ms for table in tables)), notes, overlap)


def _with_breaks(tables: list[ParsedTable]) -> list[ParsedTable]:
    """Insert a gap between exports that lie far apart, so that the last value is not held across it."""
    result, reached = tables[:1], int(tables[0].times[-1])
    for table in tables[1:]:
        if table.times[0] - reached > (DAY_MS if result[-1].values[0][-1] == 0 else HOUR_MS):
            times = np.array([reached + min(usual_spacing(result[-1].times) or 1, HOUR_MS)])
            result.append(replace(table, times=times, values=tuple(np.full(1, np.nan, v.dtype) for v in table.values)))
        result.append(table)
        reached = max(reached, int(table.times[-1]))
    return result


def in_order(table: ParsedTable, notes: list[str], overlap: int = 0) -> ParsedTable:
    """Sort the rows. Readings with one time are averaged, unless the last is a later state or a later file's.

    `overlap` is how many rows came from a file that overlaps another.
    """
    times = table.times
    if isinstance(times, range) or (times[1:] > times[:-1]).all():
        return table
    if (times[1:] < times[:-1]).any():
        if not overlap:
            notes.append(Message("rows_sorted"))
        table = table.select(np.argsort(times, kind="stable"))
    repeats = np.flatnonzero(table.ms[1:] == table.ms[:-1])
    if len(repeats) == 0:
        return table
    differences = np.zeros(len(repeats))
    last = np.append(table.ms[1:] != table.ms[:-1], True)
    kept = table.select(last)
    places = np.searchsorted(kept.ms, table.ms[repeats])
    # A burst's first row may repeat the previous reading. That is no conflict, unless the times lack seconds.
    may_burst = not overlap and bool((kept.ms % 60_000).any())
    # Before a longer wait, the last row is the state that lasted.
    waits = kept.ms[np.minimum(places + 1, len(kept.ms) - 1)] - kept.ms[places]
    is_held = (waits > 1.5 * usual_spacing(kept.times)) | (table.logging in (ON_CHANGE, HISTORY))
    for column, values, result in zip(table.columns, table.values, kept.values, strict=True):
        earlier = values[repeats]
        is_stale = may_burst & (earlier == result[np.maximum(places - 1, 0)])
        with np.errstate(all="ignore"):
            differences = np.fmax(differences, np.abs(1 - result[places] / earlier) * ~is_stale)
        fills = np.isnan(result[places]) & ~np.isnan(earlier)
        result[places[fills]] = earlier[fills]
        if not (overlap or column.quantity == "state" or column.says_register):
            _average_in(result, places, np.where(is_stale | is_held, np.nan, earlier))
    clashes = differences > _SAME
    if clashes.sum() > max(_FEW_REPEATS, len(times) // 1000) or differences.max() > _REVISED:
        _refuse_clashes(table, table.ms[repeats[clashes]], overlap)
    code = "repeated_times_differ" if clashes.any() else "repeated_times"
    notes.append(Message(code, PurePath(table.source).name, rows=len(repeats), differing=int(clashes.sum())))
    return kept


def _average_in(values: Values, places: Ints, others: Values) -> None:
    """Make each of `values` the mean of itself and those of `others` that have its place and differ from it."""
    differs = np.isfinite(others + values[places]) & (others != values[places])
    rows, groups, counts = np.unique(places[differs], return_inverse=True, return_counts=True)
    values[rows] = (values[rows] + np.bincount(groups, others[differs], len(rows))) / (counts + 1)


def _refuse_clashes(table: ParsedTable, times: Ints, overlap: int) -> None:
    """Stop, unless the rows at these `times` may be further samples of one power, or a later file's revisions."""
    clashes = len(times)
    spacing = usual_spacing(np.unique(table.ms)) if clashes else 0
    # Whole seconds cannot tell apart the rows of a meter that reports faster than that.
    if clashes < 10 or clashes < 0.25 * (overlap or len(table.times)) or spacing <= 2000:
        is_energy = any(column.is_energy for column in table.columns) and table.energy != "register"
        is_interval = spacing >= COARSE_MS or (is_energy and spacing >= 60_000)
        if is_interval and not (overlap or table.is_history):
            raise InputError("repeated_intervals_differ", table.source, rows=clashes, time=format_time(int(times[0])))
        return
    if overlap:
        raise InputError("files_disagree", table.source, times=clashes)
    raise InputError("repeated_times_conflict", table.source, rows=clashes)


def _stretches(tables: Sequence[ParsedTable]) -> list[list[int]]:
    """[first, last, rows] for each stretch of readings, parted by a month or more of silence."""
    found = []
    for table in tables:
        times = table.times
        longest = max(_STRAY_GAP_MS, 20 * usual_spacing(times) if len(times) > 2 else 0)
        cuts = [] if isinstance(times, range) else (rows_before_waits(times, longest) + 1).tolist()
        for first, end in zip([0, *cuts], [*cuts, len(times)], strict=True):
            found.append([int(times[first]), int(times[end - 1]), end - first])
    found.sort()
    stretches = found[:1]
    for first, last, rows in found[1:]:
        if first - stretches[-1][1] > _STRAY_GAP_MS:
            stretches.append([first, last, rows])
        else:
            stretches[-1][1:] = max(last, stretches[-1][1]), stretches[-1][2] + rows
    return stretches


def without_strays(tables: Sequence[ParsedTable], notes: list[str]) -> list[ParsedTable]:
    """Drop the few rows that a wrong clock put long before or after the rest."""
    stretches = _stretches(tables)
    if len(stretches) == 1:
        return list(tables)
    bulk = max(stretches, key=lambda stretch: (stretch[0] > _UNSET_CLOCK_MS, stretch[2]))

    def is_real(first: int, last: int, rows: int) -> bool:
        is_far = max(bulk[0] - last, first - bulk[1]) > _FAR_GAP_MS
        is_unset = first <= _UNSET_CLOCK_MS < bulk[0]
        few = min(100, max(bulk[2] // 5, 1) if is_far else min(3 + bulk[2] // 1000, bulk[2] // 3))
        # Daily or monthly readings are few, but a stray clock's rows are close together.
        return rows > (100 if is_unset else few) or (last - first >= DAY_MS and not is_unset)

    real = [stretch for stretch in stretches if stretch is bulk or is_real(*stretch)]
    first, last = real[0][0], real[-1][1]
    strays = [stretch for stretch in stretches if not first <= stretch[0] <= last]
    if strays:
        count = sum(rows for _, _, rows in strays)
        notes.append(Message("stray_times_dropped", rows=count, time=format_time(strays[0][0])))
    kept = [
        table
        if first <= table.times[0] and table.times[-1] <= last
        else table.select((table.ms >= first) & (table.ms <= last))
        for table in tables
    ]
    return [table for table in kept if len(table.times)]
