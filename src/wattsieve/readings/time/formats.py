"""Parses cells as times: ISO, written dates, Unix time and spreadsheet day numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, as_text, is_number, matches, shortened, to_numpy
from wattsieve.readings.containers.numbers import parse_numbers
from wattsieve.readings.time.times import (
    DAY_MS,
    FARTHEST_MS,
    NO_TIME,
    SECOND_MS,
    Timestamps,
    offset_pairs,
    spread_rows,
    whole_ms,
)
from wattsieve.readings.time.written_times import parse_written

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SPREADSHEET_EPOCH_DAYS = 25_569
_UNIX_TICKS = {f"unix_{unit}": ticks for unit, ticks in _TICKS_A_SECOND.items()}
# How a plan says that times are written. `dates` is any spelling of a date and a time of day.
FORMATS = ("dates", *_UNIX_TICKS, "spreadsheet")


def parse_times(
    cells: Cells,
    where: str,
    date_order: str | None = None,
    usual_order: str | None = None,
    time_format: str | None = None,
) -> Timestamps:
    """Parse a column of times in any supported format. `where` names it in errors.

    `date_order` is the user's, and `usual_order` is used if the dates fit either order. `time_format` is one of
    `FORMATS` or a `strptime` pattern, and is detected if it is None.
    """
    if time_format and "%" in time_format and not pa.types.is_temporal(cells.type):
        return _from_pattern(as_text(cells), where, time_format)
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(cells.type):
        ms = _timestamp_ms(cells)
        if cells.type.tz in (None, "UTC"):
            return Timestamps(ms, cells.type.tz is None)
        some = ms[spread_rows(len(ms))]
        local = pd.DatetimeIndex(some.view("datetime64[ms]"), tz="UTC").tz_convert(cells.type.tz).tz_localize(None)
        return Timestamps(ms, False, offsets=offset_pairs(some, local.to_numpy().view(np.int64) - some))
    if is_number(cells):
        return _from_numbers(to_numpy(cells.cast(pa.float64(), safe=False)), where, time_format)
    text = as_text(cells)
    if kind := iso_type(text.slice(0, 1)):
        with suppress(pa.ArrowInvalid):
            offsets = written_offsets(text.take(spread_rows(len(text))).to_pylist())
            return replace(parse_times(text.cast(kind), where), offsets=tuple(offsets))
    probe = text.take(np.arange(0, len(text), len(text) // 200 + 1))
    if matches(probe, r"\d+([.,]\d+)?([eE]\+?\d+)?|\d{1,3}([,.'\pZ]\d{3}){3,}").sum() * 2 > matches(probe, ".+").sum():
        return _from_numbers(parse_numbers(text, where, ".").values, where, time_format)
    return parse_written(text, where, date_order, usual_order)


def iso_type(text: Cells) -> pa.DataType | None:
    """The Arrow type that parses these ISO times by itself, if there is one."""
    if matches(text, r"\d{4}-\d\d-\d\d.*").all():
        for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
            with suppress(pa.ArrowInvalid):
                text.cast(kind)
                return kind
    return None


def written_offsets(text: Sequence[str]) -> list[tuple[int, int]]:
    """(Unix milliseconds, offset from UTC in milliseconds) for each ISO time that ends in an offset."""
    pattern = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)[\d:.]* ?([-+])([01]\d):?([0-5]\d)?")
    found = []
    for match in filter(None, (pattern.fullmatch(cell.strip().replace("Z", "+00")) for cell in text)):
        offset = int(match[2] + "1") * (int(match[3]) * 60 + int(match[4] or 0)) * 60_000
        with suppress(ValueError):
            found.append((int(np.datetime64(match[1], "ms").astype(np.int64)) - offset, offset))
    return [pair for pair in found if abs(pair[0]) < FARTHEST_MS]


def _timestamp_ms(cells: Cells) -> Ints:
    ticks = cells.cast(pa.int64())
    per_second = _TICKS_A_SECOND[cells.type.unit]
    ms = np.empty(len(ticks), np.int64)
    first = 0
    for chunk in getattr(ticks, "chunks", [ticks]):
        values, piece = to_numpy(chunk.fill_null(0) if chunk.null_count else chunk), ms[first : first + len(chunk)]
        if per_second <= SECOND_MS:
            np.multiply(values, SECOND_MS // per_second, out=piece)
        else:
            # To the nearest, because times that passed through a float are a hair off.
            np.add(values, per_second // 2000, out=piece)
            piece //= per_second // SECOND_MS
        if chunk.null_count:
            piece[to_numpy(chunk.is_null())] = NO_TIME
        if len(piece) and (piece.min() < -FARTHEST_MS or piece.max() > FARTHEST_MS):
            piece[(piece < -FARTHEST_MS) | (piece > FARTHEST_MS)] = NO_TIME
        first += len(chunk)
    return ms


def _from_pattern(text: Cells, where: str, pattern: str) -> Timestamps:
    has_offset = "%z" in pattern.lower()
    try:
        times = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=has_offset)
    except (ValueError, re.error) as error:
        raise InputError("plan_format_wrong", where, format=shortened(pattern), error=str(error)) from error
    return Timestamps(_timestamp_ms(pa.array(times)), not has_offset, format=pattern)


def _number_format(numbers: Doubles, where: str) -> str:
    """Which of `FORMATS` gives these numbers a date in living memory."""
    probe = numbers[:: len(numbers) // 10_000 + 1]
    probe = probe[np.isfinite(probe)]
    if len(probe) == 0:
        return "unix_s"
    typical = float(np.sort(probe)[len(probe) // 2])
    if 20_000 <= typical < 80_000:
        return "spreadsheet"
    if any(1990 <= typical / 10**digits < 2100 for digits in (4, 8, 10)):
        return "dates"
    if found := next((name for name, ticks in _UNIX_TICKS.items() if 3e8 <= typical / ticks < 5e9), None):
        return found
    raise InputError("numbers_not_times", where, number=typical)


def _from_numbers(numbers: Doubles, where: str, time_format: str | None) -> Timestamps:
    time_format = time_format or _number_format(numbers, where)
    with np.errstate(over="ignore", invalid="ignore"):
        if time_format == "spreadsheet":
            ms = (numbers - _SPREADSHEET_EPOCH_DAYS) * DAY_MS
            # A day number saved with five decimals is up to half a second off.
            minutes = np.rint(ms / 60_000) * 60_000
            on_minutes = not (np.abs(ms - minutes) > 4_400).any()
            ms = minutes if on_minutes else np.rint(ms / SECOND_MS) * SECOND_MS
            return Timestamps(whole_ms(ms), True, format=time_format)
        if time_format == "dates":
            digits = np.where(np.abs(numbers) < 1e15, numbers, 0).astype(np.int64)
            return parse_written(pa.array(digits).cast(pa.string()), where, None, None)
        return Timestamps(whole_ms(numbers * (SECOND_MS / _UNIX_TICKS[time_format])), False, format=time_format)
