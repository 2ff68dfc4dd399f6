"""Parses dates with times of day as people write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, distinct, matches, shortened, to_numpy
from wattsieve.readings.time.dates import NO_DAY, parse_dates
from wattsieve.readings.time.times import (
    DAY_MS,
    HOUR_MS,
    NO_TIME,
    SECOND_MS,
    Timestamps,
    offset_pairs,
    spread_rows,
    whole_ms,
)

_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "eet": 2, "eest": 3, "est": -5,
    "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "aest": 10, "aedt": 11,
}  # fmt: skip
_DATE_AND_HOUR = re.compile(r"(.*?)(?:[\s,_@-]+|(?<=\d)t)(?:at )?(\d{1,2})")
_AFTER_HOUR = (
    r"^(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?|60))? ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:uhr|uur|h)?"
    rf"(?P<zone>{'|'.join(_ZONE_HOURS)})? ?(?:(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?"
    r"(?: ?[(\[].*| utc| ?- ?\d\d?:\d\d)?$"
)
_CLOCK_FIRST = r"(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?),? (\d+[-/.]\d+[-/.]\d+)"
# Clock times that people write with no colon.
_RESPELLINGS = (
    (r"^(\d{8})[t _]?(\d\d)(\d\d)(\d\d)?(z|[-+]\d+)?$", r"\1 \2:\3:\4\5"),
    (r"^([^:]+ \d\d?)[.h](\d\d)(?:\.(\d\d))?$", r"\1:\2:\3"),
    (r"^([^:]+ \d\d?) ?([ap]m)$", r"\1:00\2"),
    (r":($|z|[-+])", r"\1"),
    (r"^([^:]+)$", r"\1 0:00"),
)


def parse_written(text: Cells, where: str, date_order: str | None, usual_order: str | None) -> Timestamps:
    """Parse written times. Each is split at its first colon, since both halves have few distinct values to parse."""
    if matches(text.slice(0, 1), _CLOCK_FIRST).any():
        text = pc.replace_substring_regex(text, f"^{_CLOCK_FIRST}$", r"\2 \1")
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
    # The day on which the clocks go back has 25 hours.
    hours = np.array([int(split[2]) if split and int(split[2]) <= 25 else np.nan for split in splits])[head_places]

    rest_ms, half, offset_ms = _after_hour(_plain(tails))
    if half.any():
        half = half[tail_places]
        hours = np.where((half > 0) & (hours <= 12), hours % 12 + 12 * (half - 1), hours)
    ms = whole_ms(day_ms[head_places] + hours * HOUR_MS + rest_ms[tail_places])
    absolute = ~np.isnan(offset_ms)[tail_places]
    wall = ~absolute & (ms != NO_TIME)
    if wall.any() and (absolute & (ms != NO_TIME)).any():
        raise InputError("mixed_offsets", where, time=shortened(text[int(wall.argmax())].as_py()))
    rows = spread_rows(len(ms))
    rows = rows[absolute[rows]]
    offsets = offset_pairs(ms[rows], offset_ms[tail_places[rows]])
    # Some software writes the whole hour after midnight as 24:00 to 24:59, under the new day's date.
    last = rest_ms[tail_places[hours == 24]] % HOUR_MS
    has_hour_24 = len(last) > 0 and not last.any() and not (ms[hours == 0] % HOUR_MS == 0).any()
    return Timestamps(ms, bool(wall.any()), shown_order, offsets, has_hour_24=has_hour_24)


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
