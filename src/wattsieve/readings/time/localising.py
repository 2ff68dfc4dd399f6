"""Finds the home's time zone, and converts each table's times to UTC."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.context import ReadContext
from wattsieve.readings.parsed import ParsedTable
from wattsieve.readings.time.interval_ends import ends_to_utc, with_stamps
from wattsieve.readings.time.spacing import usual_spacing
from wattsieve.readings.time.times import HOUR_MS, NO_TIME, format_time
from wattsieve.readings.time.zones import (
    EUROPEAN_ZONES,
    has_offsets,
    has_standard_offsets,
    offset_ms,
    repeated_hour_zones,
    wall_to_utc,
    zone_with_offsets,
)


def _oldest_first(table: ParsedTable) -> ParsedTable:
    if isinstance(table.times, range):
        return table
    steps = np.diff(table.times[:1000])
    return table.select(slice(None, None, -1)) if (steps < 0).sum() > (steps > 0).sum() else table


def localise(tables: Sequence[ParsedTable], context: ReadContext) -> tuple[list[ParsedTable], str]:
    """The tables in UTC, oldest row first, and the home's zone."""
    tables = with_stamps([_oldest_first(table) for table in tables], context)
    if context.zone and context.options.zone:
        _require_fitting_zone(tables, context.zone)
    zone = context.zone or next((table.zone for table in tables if table.zone), None) or _shown_zone(tables, context)
    if zone is None and any(table.is_naive for table in tables):
        if not all(table.is_naive for table in tables):
            raise InputError("mixed_utc_and_local", context.source)
        context.notes.append(Message("zone_assumed_utc"))
    # Offsets fit many zones, and another season's may fit none of these.
    is_proven = bool(context.zone or (zone and not any(table.zone or table.offsets for table in tables)))
    zone = zone or "UTC"
    context.draft.set_time([file for table in tables for file in table.files], is_proven, zone=zone)
    context.draft.moves_with_zone = all(table.is_naive and not table.zone for table in tables)
    return [_in_utc(table, table.zone or zone, context) if table.is_naive else table for table in tables], zone


def _has_local_offsets(table: ParsedTable) -> bool:
    return any(offset for _, offset in table.offsets)


def _zone_of_offsets(tables: Sequence[ParsedTable]) -> str | None:
    """The zone that fits the tables' UTC offsets. Tables in UTC count only if the zone is on UTC in winter."""
    for some in (tables, list(filter(_has_local_offsets, tables))):
        offsets = sorted({pair for table in some for pair in table.offsets})
        if zone := zone_with_offsets(offsets[:: len(offsets) // 200 + 1] + offsets[-1:], tables[0].usual_zone):
            return zone
    return None


def _written_offset(offset: int) -> str:
    hours, minutes = divmod(abs(offset) // 60_000, 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"


def _require_fitting_zone(tables: Sequence[ParsedTable], zone: str) -> None:
    """Stop if the files' local offsets contradict the zone that the user gave."""
    local = [table for table in tables if _has_local_offsets(table) and table.zone != zone]
    odd = [s for s in local if not has_offsets(zone, s.offsets) and not has_standard_offsets(zone, s.offsets)]
    # Offsets that fit no zone at all leave it to the user.
    if not odd or (shown := _zone_of_offsets(tables)) is None:
        return
    ms, offset = next(pair for pair in odd[0].offsets if not has_offsets(zone, [pair]))
    raise InputError(
        "zone_contradicts_offsets",
        odd[0].source,
        offset=_written_offset(offset),
        time=format_time(ms + offset),
        zone=zone,
        zone_offset=_written_offset(offset_ms(zone, ms)),
        file_zone=odd[0].zone or shown,
    )


def _shown_zone(tables: Sequence[ParsedTable], context: ReadContext) -> str | None:
    """The zone that the tables' offsets or clock changes show, if any."""
    zone = _zone_of_offsets(tables)
    if zone is None and any(map(_has_local_offsets, tables)):
        raise InputError("offsets_fit_no_zone", context.source)
    zone = zone or next(filter(None, (_zone_of_clock_change(table) for table in tables if table.is_naive)), None)
    if zone and zone != "UTC":
        context.notes.append(Message("zone_inferred", zone=zone))
    return zone


def _zone_of_clock_change(table: ParsedTable) -> str | None:
    """The zone shown by an hour that repeats when the clocks go back. Stops if several zones fit."""
    if isinstance(table.times, range):
        return None
    times, spacing = table.times, usual_spacing(table.times)
    back = np.flatnonzero(times[1:] <= times[:-1]) + 1
    steps = times[back] - times[back - 1]
    differs = np.any([(values[back] != values[back - 1]) & ~np.isnan(values[back]) for values in table.values], axis=0)
    # A row that is merely repeated, or a little late, is no clock change.
    is_change = (steps > -HOUR_MS) & ((steps <= -HOUR_MS / 2) | (differs & (spacing >= HOUR_MS / 4)))
    # In sorted rows, the two passes through the hour take turns.
    hours, repeats = np.unique(times[back[differs & (steps == 0)]] // HOUR_MS, return_counts=True)
    moments = np.union1d(times[back[is_change]], hours[(repeats > 1) & (repeats * spacing >= HOUR_MS / 2)] * HOUR_MS)
    # The end of the extra hour may be written by either clock, or as 25:00, so it does not give the zone away.
    is_vague = table.marks_end and spacing >= HOUR_MS
    if is_vague:
        moments = np.concatenate([moments - hours * HOUR_MS for hours in (0, 1, 23)])
    # Many steps back mean rows in no order, or several meters.
    zones = repeated_hour_zones(moments) if 0 < len(moments) <= max(8, len(times) // 1000) else []
    european = [zone for zone in zones if zone in EUROPEAN_ZONES]
    if len(european) == 1 and not is_vague:
        return european[0]
    if zones:
        raise InputError("local_times_without_zone", table.source, zone=table.usual_zone or zones[0])
    return None


def _in_utc(table: ParsedTable, zone: str, context: ReadContext) -> ParsedTable:
    if zone == "UTC":
        return replace(table, is_naive=False)
    wall = table.ms
    converted = replace(table, times=(ends_to_utc if table.marks_end else wall_to_utc)(wall, zone), is_naive=False)
    skipped = converted.ms == NO_TIME
    if not skipped.any():
        return converted
    example = format_time(wall[skipped][0])
    # Some suppliers fill the skipped hour with zeros, to give every day the same rows.
    if skipped.all() or (table.zone is None and any(np.count_nonzero(v[skipped] > 0) > 1 for v in table.values)):
        raise InputError("readings_in_skipped_hour", table.source, time=example, zone=zone)
    context.notes.append(Message("skipped_hour_dropped", rows=int(skipped.sum()), time=example))
    return converted.select(~skipped)
