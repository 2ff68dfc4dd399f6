"""Parses cells as times: ISO, written dates, Unix time and spreadsheet day numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, as_text, distinct, is_number, matches, shortened, to_numpy
from wattsieve.readings.containers.numbers import parse_numbers
from wattsieve.readings.time.dates import NO_DAY, parse_dates

NO_TIME = np.iinfo(np.int64).min
SECOND_MS = 1_000
HOUR_MS = 3_600_000
DAY_MS = 86_400_000
YEAR_MS = 366 * DAY_MS

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Years 1700 to 2250, inside what pandas can index.
_FARTHEST_MS = 8_800_000_000_000
_SPREADSHEET_EPOCH_DAYS = 25_569
_UNIX_TICKS = {f"unix_{unit}": ticks for unit, ticks in _TICKS_A_SECOND.items()}
# How a plan says that times are written. `dates` is any spelling of a date and a time of day.
FORMATS = ("dates", *_UNIX_TICKS, "spreadsheet")
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "est": -5,
    "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "aest": 10, "aedt": 11,
}  # fmt: skip
_DATE_AND_HOUR = re.compile(r"(.*?)(?:[\s,_@-]+|(?<=\d)t)(?:at )?(\d{1,2})")
_AFTER_HOUR = (
    r"^(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?|60))? ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:uhr)?"
    rf"(?P<zone>{'|'.join(_ZONE_HOURS)})? ?(?:(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?"
    r"(?: ?[(\[].*| utc| ?- ?\d\d?:\d\d)?$"
)
# Clock times that people write with no colon.
_RESPELLINGS = (
    (r"^(\d{8})[t _]?(\d\d)(\d\d)(\d\d)?(z|[-+]\d+)?$", r"\1 \2:\3:\4\5"),
    (r"^([^:]+ \d\d?)[.h](\d\d)(?:\.(\d\d))?$", r"\1:\2:\3"),
    (r"^([^:]+ \d\d?) ?([ap]m)$", r"\1:00\2"),
    (r":($|z|[-+])", r"\1"),
    (r"^([^:]+)$", r"\1 0:00"),
)


@dataclass(frozen=True)
class Timestamps:
    """A parsed column of times: `ms` since 1970, with `NO_TIME` where unreadable.

    If `is_naive`, they are wall-clock times and need a zone. `offsets` pairs a sample of the times with their offsets
    from UTC, both in milliseconds. `format` is how they were written.
    """

    ms: Ints
    is_naive: bool
    date_order: str | None = None
    offsets: tuple[tuple[int, int], ...] = ()
    format: str = "dates"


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
        some = ms[_spread_rows(len(ms))]
        local = pd.DatetimeIndex(some.view("datetime64[ms]"), tz="UTC").tz_convert(cells.type.tz).tz_localize(None)
        return Timestamps(ms, False, offsets=_pairs(some, local.to_numpy().view(np.int64) - some))
    if is_number(cells):
        return _from_numbers(to_numpy(cells.cast(pa.float64(), safe=False)), where, time_format)
    text = as_text(cells)
    if kind := iso_type(text.slice(0, 1)):
        with suppress(pa.ArrowInvalid):
            offsets = written_offsets(text.take(_spread_rows(len(text))).to_pylist())
            return replace(parse_times(text.cast(kind), where), offsets=tuple(offsets))
    probe = text.take(np.arange(0, len(text), len(text) // 200 + 1))
    if matches(probe, r"\d+([.,]\d+)?([eE]\+?\d+)?|\d{1,3}([,.'\pZ]\d{3}){3,}").sum() * 2 > matches(probe, ".+").sum():
        return _from_numbers(parse_numbers(text, where, ".").values, where, time_format)
    return _from_text(text, where, date_order, usual_order)


def format_time(ms: int) -> str:
    """Milliseconds since 1970 as `2024-01-31 18:00:00`, for a message."""
    return str(np.datetime64(int(ms) // 1000, "s")).replace("T", " ")


def _spread_rows(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, 100), dtype=np.int64)


def _pairs(ms: Ints, offsets: Ints | Doubles) -> tuple[tuple[int, int], ...]:
    return tuple((int(at), int(offset)) for at, offset in zip(ms, offsets, strict=True) if at != NO_TIME)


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
    return [pair for pair in found if abs(pair[0]) < _FARTHEST_MS]


def _timestamp_ms(cells: Cells) -> Ints:
    ticks = cells.cast(pa.int64())
    per_second = _TICKS_A_SECOND[cells.type.unit]
    ms = np.empty(len(ticks), np.int64)
    first = 0
    for chunk in getattr(ticks, "chunks", [ticks]):
        values, piece = to_numpy(chunk.fill_null(0) if chunk.null_count else chunk), ms[first : first + len(chunk)]
        if per_second == 1:
            np.multiply(values, SECOND_MS, out=piece)
        else:
            # To the nearest, because times that passed through a float are a hair off.
            np.add(values, per_second // 2000, out=piece)
            piece //= per_second // SECOND_MS
        if chunk.null_count:
            piece[to_numpy(chunk.is_null())] = NO_TIME
        if len(piece) and (piece.min() < -_FARTHEST_MS or piece.max() > _FARTHEST_MS):
            piece[(piece < -_FARTHEST_MS) | (piece > _FARTHEST_MS)] = NO_TIME
        first += len(chunk)
    return ms


def _whole_ms(ms: Doubles) -> Ints:
    readable = np.abs(ms) < _FARTHEST_MS
    whole = np.rint(ms if readable.all() else np.where(readable, ms, 0)).astype(np.int64)
    whole[~readable] = NO_TIME
    return whole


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
            return Timestamps(_whole_ms(ms), True, format=time_format)
        if time_format == "dates":
            digits = np.where(np.abs(numbers) < 1e15, numbers, 0).astype(np.int64)
            return _from_text(pa.array(digits).cast(pa.string()), where, None, None)
        return Timestamps(_whole_ms(numbers * (SECOND_MS / _UNIX_TICKS[time_format])), False, format=time_format)


def _from_text(text: Cells, where: str, date_order: str | None, usual_order: str | None) -> Timestamps:
    """Parse written times. Each is split at its first colon, since both halves have few distinct values to parse."""
    if pc.any(pc.equal(pc.find_substring(text, ":"), -1)).as_py():
        text = pc.replace_substring_regex(pc.utf8_lower(text), "^$", "-")
        for pattern, respelling in _RESPELLINGS:
            text = pc.replace_substring_regex(text, pattern, respelling)
        text = pc.replace_substring_regex(text, "^([^:]*)$", r"\1:")
    halves = pc.split_pattern(text, ":", max_splits=1)
    heads, head_places = distinct(pc.list_element(halves, 0))
    tails, tail_places = distinct(pc.list_element(halves, 1))

    splits = [_DATE_AND_HOUR.fullmatch(head[:80]) for head in _plain(heads).to_pylist()]
    dates, date_places = distinct(pa.array([split[1] if split else "" for split in splits], pa.string()))
    days, shown_order = parse_dates(dates.to_pylist(), len(text), where, date_order, usual_order)
    day_ms = np.where(days == NO_DAY, np.nan, days * float(DAY_MS))[date_places]
    hours = np.array([int(split[2]) if split and int(split[2]) <= 24 else np.nan for split in splits])[head_places]

    rest_ms, half, offset_ms = _after_hour(_plain(tails))
    if half.any():
        half = half[tail_places]
        hours = np.where((half > 0) & (hours <= 12), hours % 12 + 12 * (half - 1), hours)
    ms = _whole_ms(day_ms[head_places] + hours * HOUR_MS + rest_ms[tail_places])
    absolute = ~np.isnan(offset_ms)[tail_places]
    wall = ~absolute & (ms != NO_TIME)
    if wall.any() and (absolute & (ms != NO_TIME)).any():
        raise InputError("mixed_offsets", where, time=shortened(text[int(wall.argmax())].as_py()))
    rows = _spread_rows(len(ms))
    rows = rows[absolute[rows]]
    return Timestamps(ms, bool(wall.any()), shown_order, _pairs(ms[rows], offset_ms[tail_places[rows]]))


def _plain(text: Cells) -> Cells:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(text, "NFKC")), r"\s+", " ")


def _after_hour(tails: Cells) -> tuple[Doubles, Doubles, Doubles]:
    """Milliseconds past the hour less the offset; 1 for AM, 2 for PM or 0; and the offset, or NaN."""
    parts = pc.extract_regex(tails, _AFTER_HOUR)

    def number(name: str) -> Doubles:
        digits = pc.replace_substring(pc.struct_field(parts, name), ",", ".")
        return to_numpy(pc.utf8_lpad(digits, 1, "0").cast(pa.float64()))

    def looked_up(name: str, values: dict[str, int], default: float) -> Doubles:
        words, places = distinct(pc.struct_field(parts, name).fill_null(""))
        return np.array([values.get(word, default) for word in words.to_pylist()], dtype=np.float64)[places]

    sign, named = looked_up("sign", {"+": 1, "-": -1}, 0), looked_up("zone", _ZONE_HOURS, np.nan)
    offset_hours = np.where(sign != 0, sign * (number("hours") + number("minutes") / 60), np.nan_to_num(named))
    ms = (number("minute") * 60 + number("second")) * SECOND_MS - offset_hours * HOUR_MS
    return (
        ms,
        looked_up("half", {"a": 1, "p": 2}, 0),
        np.where((sign != 0) | ~np.isnan(named), offset_hours * HOUR_MS, np.nan),
    )
