"""The home's time zone, and every sheet's times in UTC."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.readings.choices import Choices
from wattsieve.readings.clocks import usual_spacing
from wattsieve.readings.sheets import Sheet
from wattsieve.readings.times import HOUR_MS, NO_TIME
from wattsieve.readings.zones import (
    EUROPEAN_ZONES,
    has_offsets,
    has_standard_offsets,
    offset_ms,
    repeated_hour_zones,
    wall_to_utc,
    zone_with_offsets,
)


def written(ms: int) -> str:
    return str(np.datetime64(int(ms) // 1000, "s")).replace("T", " ")


def _oldest_first(sheet: Sheet) -> Sheet:
    if isinstance(sheet.times, range):
        return sheet
    steps = np.diff(sheet.times[:1000])
    return sheet.taken(slice(None, None, -1)) if (steps < 0).sum() > (steps > 0).sum() else sheet


def localise(sheets: Sequence[Sheet], choices: Choices) -> tuple[list[Sheet], str]:
    """The sheets in UTC, oldest row first, and the home's zone."""
    sheets = [_oldest_first(sheet) for sheet in sheets]
    if choices.zone:
        _require_fitting_zone(sheets, choices.zone)
    zone = choices.zone or next((sheet.zone for sheet in sheets if sheet.zone), None) or _shown_zone(sheets, choices)
    if zone is None and any(sheet.is_wall for sheet in sheets):
        if not all(sheet.is_wall for sheet in sheets):
            raise InputError(
                f"{choices.source}: some files are in UTC and others name no zone, so they cannot be lined up. "
                "Give the home's zone with --zone, such as --zone Europe/London."
            )
        choices.notes.append("The times name no zone, so they are kept as written and called UTC. --zone sets one.")
    zone = zone or "UTC"
    return [_in_utc(sheet, sheet.zone or zone, choices) if sheet.is_wall else sheet for sheet in sheets], zone


def _has_local_offsets(sheet: Sheet) -> bool:
    return any(offset for _, offset in sheet.offsets)


def _zone_of_offsets(sheets: Sequence[Sheet]) -> str | None:
    """Files in UTC say nothing of the home, unless its zone is on UTC in winter."""
    for some in (sheets, list(filter(_has_local_offsets, sheets))):
        offsets = sorted({pair for sheet in some for pair in sheet.offsets})
        if zone := zone_with_offsets(offsets[:: len(offsets) // 200 + 1] + offsets[-1:], sheets[0].vendor.zone):
            return zone
    return None


def _written_offset(offset: int) -> str:
    hours, minutes = divmod(abs(offset) // 60_000, 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"


def _require_fitting_zone(sheets: Sequence[Sheet], zone: str) -> None:
    """Local offsets and `--zone` both say what the home's clock showed, so they must agree."""
    local = [sheet for sheet in sheets if _has_local_offsets(sheet) and sheet.zone != zone]
    odd = [s for s in local if not has_offsets(zone, s.offsets) and not has_standard_offsets(zone, s.offsets)]
    # Offsets that fit no zone at all leave it to the user.
    if not odd or (shown := _zone_of_offsets(sheets)) is None:
        return
    ms, offset = next(pair for pair in odd[0].offsets if not has_offsets(zone, [pair]))
    raise InputError(
        f"{odd[0].source}: its times have the offset {_written_offset(offset)}, as at {written(ms + offset)}, but "
        f"--zone {zone} is then at {_written_offset(offset_ms(zone, ms))}. Which is the home's clock? If the file's, "
        f"give --zone {odd[0].zone or shown} or no --zone. If the home is in {zone} and the file was exported in "
        f"another zone, add ({zone}) to the time column's header. If the times are the home's and only their offsets "
        "are wrong, remove the offsets."
    )


def _shown_zone(sheets: Sequence[Sheet], choices: Choices) -> str | None:
    zone = _zone_of_offsets(sheets)
    if zone is None and any(map(_has_local_offsets, sheets)):
        raise InputError(
            f"{choices.source}: the times' offsets from UTC fit no one time zone. Give the home's with --zone, such "
            "as --zone Europe/London."
        )
    zone = zone or next(filter(None, (_zone_of_clock_change(sheet) for sheet in sheets if sheet.is_wall)), None)
    if zone and zone != "UTC":
        choices.notes.append(f"The times fit the zone {zone}, so that is the home's. --zone sets another.")
    return zone


def _zone_of_clock_change(sheet: Sheet) -> str | None:
    """A clock that goes back an hour on the night that a zone's does is local time, and needs that zone."""
    if isinstance(sheet.times, range):
        return None
    times, spacing = sheet.times, usual_spacing(sheet.times)
    back = np.flatnonzero(times[1:] <= times[:-1]) + 1
    steps = times[back] - times[back - 1]
    differs = np.any([(values[back] != values[back - 1]) & ~np.isnan(values[back]) for values in sheet.values], axis=0)
    # A row that is merely repeated, or a little late, is no clock change.
    is_change = (steps > -HOUR_MS) & ((steps <= -HOUR_MS / 2) | (differs & (spacing >= HOUR_MS / 4)))
    # In sorted rows, the two passes through the hour take turns.
    hours, repeats = np.unique(times[back[differs & (steps == 0)]] // HOUR_MS, return_counts=True)
    moments = np.union1d(times[back[is_change]], hours[(repeats > 1) & (repeats * spacing >= HOUR_MS / 2)] * HOUR_MS)
    # Many steps back mean rows in no order, or several meters.
    zones = repeated_hour_zones(moments) if 0 < len(moments) <= max(8, len(times) // 1000) else []
    european = [zone for zone in zones if zone in EUROPEAN_ZONES]
    if len(european) == 1:
        return european[0]
    if zones:
        raise InputError(
            f"{sheet.source}: an hour repeats as the clocks go back, so these are local times, but the file names no "
            f"zone. Give it with --zone, such as --zone {zones[0]}."
        )
    return None


def _in_utc(sheet: Sheet, zone: str, choices: Choices) -> Sheet:
    if zone == "UTC":
        return replace(sheet, is_wall=False)
    wall = sheet.ms
    converted = replace(sheet, times=wall_to_utc(wall, zone), is_wall=False)
    skipped = converted.ms == NO_TIME
    if not skipped.any():
        return converted
    example = written(wall[skipped][0])
    # Some suppliers fill the skipped hour with zeros, to give every day the same rows.
    if skipped.all() or (sheet.zone is None and any(np.count_nonzero(v[skipped] > 0) > 1 for v in sheet.values)):
        raise InputError(
            f"{sheet.source}: it has readings at {example}, a time that the clocks skipped in {zone}, so its clock is "
            "not local time. Give the clock's own zone, such as --zone UTC or --zone UTC+1, or call the time column "
            "`time UTC` and keep --zone for the home."
        )
    choices.notes.append(f"Dropped {skipped.sum():,} rows at times that the clocks skipped, such as {example}.")
    return converted.taken(~skipped)
