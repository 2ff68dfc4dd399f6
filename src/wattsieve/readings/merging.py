"""Sheets in order: files joined, rows sorted, repeats counted once and stray times dropped."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.readings.clocks import rows_before_waits, usual_spacing
from wattsieve.readings.localising import written
from wattsieve.readings.sheets import Sheet
from wattsieve.readings.times import DAY_MS, HOUR_MS

_STRAY_GAP_MS = 30 * DAY_MS
_FAR_GAP_MS = 5 * 365 * DAY_MS
_UNSET_CLOCK_MS = 10 * 365 * DAY_MS


def merge(sheets: Sequence[Sheet], notes: list[str]) -> list[Sheet]:
    """Join the sheets that have the same columns at the same resolution. Their times then rise strictly."""
    groups: dict[object, list[Sheet]] = defaultdict(list)
    for sheet in _with_export_ends([in_order(sheet, notes) for sheet in sheets]):
        spacing = 0 if sheet.vendor.logs_changes or len(sheets) == 1 else usual_spacing(sheet.times)
        columns = tuple((column.part, column.unit, column.quantity) for column in sheet.columns)
        groups[columns, round(np.log(spacing + 1.0))].append(sheet)
    joined = [_joined(group, notes) if len(group) > 1 else group[0] for group in groups.values()]
    return without_strays(joined, notes)


def _with_export_ends(sheets: list[Sheet]) -> list[Sheet]:
    """An entity's rows stop at its last change. Its export goes on as long as any that was running then."""
    firsts, lasts = (np.array([sheet.times[at] for sheet in sheets]) for at in (0, -1))
    return [
        replace(sheet, export_end_ms=int(lasts[firsts <= last + HOUR_MS].max())) if sheet.vendor.logs_changes else sheet
        for sheet, last in zip(sheets, lasts, strict=True)
    ]


def _joined(sheets: list[Sheet], notes: list[str]) -> Sheet:
    sheets = sorted(sheets, key=lambda sheet: int(sheet.times[0]))
    if sheets[0].vendor.logs_changes:
        sheets = _with_breaks(sheets)
    values = tuple(map(np.concatenate, zip(*(sheet.values for sheet in sheets), strict=True)))
    source = f"{sheets[0].source} and {len(sheets) - 1} more"
    whole = replace(sheets[0], source=source, times=np.concatenate([sheet.ms for sheet in sheets]), values=values)
    overlap = sum(len(later.times) for later in sheets[1:] if later.times[0] <= sheets[0].times[-1])
    return in_order(replace(whole, export_end_ms=max(sheet.export_end_ms for sheet in sheets)), notes, overlap)


def _with_breaks(sheets: list[Sheet]) -> list[Sheet]:
    """A state holds until the next change, but not across the weeks between two exports."""
    result, reached = sheets[:1], int(sheets[0].times[-1])
    for sheet in sheets[1:]:
        if sheet.times[0] - reached > (DAY_MS if result[-1].values[0][-1] == 0 else HOUR_MS):
            times = np.array([reached + min(usual_spacing(result[-1].times) or 1, HOUR_MS)])
            result.append(replace(sheet, times=times, values=tuple(np.full(1, np.nan, v.dtype) for v in sheet.values)))
        result.append(sheet)
        reached = max(reached, int(sheet.times[-1]))
    return result


def in_order(sheet: Sheet, notes: list[str], overlap: int = 0) -> Sheet:
    """Sort the rows. Of rows with one time, each column keeps the last reading.

    `overlap` is how many rows came from a file that overlaps another.
    """
    times = sheet.times
    if isinstance(times, range) or (times[1:] > times[:-1]).all():
        return sheet
    if (times[1:] < times[:-1]).any():
        if not overlap:
            notes.append("Sorted rows that were out of order.")
        sheet = sheet.taken(np.argsort(times, kind="stable"))
    repeats = np.flatnonzero(sheet.ms[1:] == sheet.ms[:-1])
    if len(repeats) == 0:
        return sheet
    clashes = np.zeros(len(repeats), dtype=bool)
    last = np.append(sheet.ms[1:] != sheet.ms[:-1], True)
    kept = sheet.taken(last)
    places = np.searchsorted(kept.ms, sheet.ms[repeats])
    # A burst of copies may open with the reading before. Times that have lost their seconds can look the same.
    may_burst = not overlap and bool((kept.ms % 60_000).any())
    for values, result in zip(sheet.values, kept.values, strict=True):
        earlier = values[repeats]
        is_stale = may_burst & (earlier == result[np.maximum(places - 1, 0)])
        with np.errstate(invalid="ignore", over="ignore"):
            clashes |= (np.abs(earlier - result[places]) > 0.02 * np.abs(earlier)) & ~is_stale
        fills = np.isnan(result[places]) & ~np.isnan(earlier)
        result[places[fills]] = earlier[fills]
    _refuse_clashes(sheet, int(clashes.sum()), overlap)
    differing = f", {clashes.sum():,} of them with other values" if clashes.any() else ""
    notes.append(f"Counted once {len(repeats):,} rows that repeat a time{differing}.")
    return kept


def _refuse_clashes(sheet: Sheet, clashes: int, overlap: int) -> None:
    # Whole seconds cannot tell apart the rows of a meter that reports faster than that.
    if clashes < 10 or clashes < 0.25 * (overlap or len(sheet.times)) or usual_spacing(np.unique(sheet.ms)) <= 2000:
        return
    if overlap:
        raise InputError(
            f"{sheet.source}: the files give different readings for the same {clashes:,} times, so they are not one "
            "meter. Give one home's files. If they are phases, end their names in _l1, _l2 and _l3; if one is "
            "export or solar, say so in its column's header."
        )
    raise InputError(
        f"{sheet.source}: {clashes:,} rows repeat a time with a different reading. Either the times have lost their "
        "seconds or their AM and PM, or the table holds several meters. Export it again with full times, or give "
        "each meter its own column."
    )


def _stretches(sheets: Sequence[Sheet]) -> list[list[int]]:
    """[first, last, rows] for each stretch of readings, parted by a month or more of silence."""
    found = []
    for sheet in sheets:
        times = sheet.times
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


def without_strays(sheets: Sequence[Sheet], notes: list[str]) -> list[Sheet]:
    """Drop the few rows that a wrong clock put long before or after the rest."""
    stretches = _stretches(sheets)
    if len(stretches) == 1:
        return list(sheets)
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
        notes.append(f"Dropped {count:,} rows with stray times far from the rest, such as {written(strays[0][0])}.")
    kept = [
        sheet
        if first <= sheet.times[0] and sheet.times[-1] <= last
        else sheet.taken((sheet.ms >= first) & (sheet.ms <= last))
        for sheet in sheets
    ]
    return [sheet for sheet in kept if len(sheet.times)]
