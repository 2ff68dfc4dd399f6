"""Makes one column of times from ranges, from dates and times of day, or from a column for each part."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.readings.containers.cells import Cells, as_text, distinct, is_text

_TIME_OF_DAY = r"\d\d?(?:[:h]\d\d|:0 [ap]m)(?::\d\d(?:[.,]\d+)?)?(?: ?(?:[ap]\.? ?m\.?|uhr|uur|h))?"
_UNTIL = r"(?: ?[-–—~/] ?| (?:to|until|bis|tot|t/m|à|au?|al|alle|às|até|hasta) )"
CLOCK = re.compile(rf"{_TIME_OF_DAY}({_UNTIL}{_TIME_OF_DAY})?", re.IGNORECASE)
_ZONED = rf"{_TIME_OF_DAY}(?:z| ?[-+]\d\d:?\d\d)?"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
# Python and Arrow both read this. The start is its first group, or for a range of days its fourth.
_RANGE = rf"(?i)^(?:(.*?{_ZONED})({_UNTIL})((?:.*[ t])?{_ZONED})|({_DATE}){_UNTIL}{_DATE})$"
# A time of day with no colon: 7, 07-08, 7 AM, 7.15, 0715 or an interval's number.
_BARE_CLOCK = re.compile(r"(\d{1,4})(?:\.0|\.([0-5]\d))?h?(?: ?- ?\d\d?(?:\.\d\d)?h?)?( ?[ap]m)?", re.IGNORECASE)
# A date with nothing after it would pass for midnight.
_NO_CLOCK = "?:??"


def first_cells(cells: Cells) -> list[str]:
    """The text of a column's first cells that are not empty."""
    return [cell[:100] for cell in as_text(cells.slice(0, 60)).to_pylist() if cell]


def holds_ranges(cells: Cells) -> bool:
    """Whether each cell is a start and an end. After a date and a bare hyphen, an offset is what does not vary."""
    text = first_cells(cells) if is_text(cells) else []
    found = [match for cell in text if (match := re.match(_RANGE, cell))]
    if len(found) * 2 <= len(text):
        return False
    may_be_offset = re.fullmatch(r" ?-\d\d:\d\d", f"{found[0][2]}{found[0][3]}") and not CLOCK.fullmatch(found[0][0])
    return not may_be_offset or len({match[3] for match in found}) > 2


def holds_bare_clocks(cells: Cells) -> bool:
    """Whether the cells are times of day with no colon. Durations and tariff periods have too few different values."""
    text = first_cells(cells)
    found = [cell for cell in text if _BARE_CLOCK.fullmatch(cell)]
    return len(found) > 0.9 * len(text) and len(set(found)) > max(min(len(text) // 4, 8), 1)


def _with_colons(clocks: list[str]) -> list[str]:
    """A column's distinct times of day as hours and minutes. An interval's number becomes its end."""
    clocks = [clock.replace(":0 ", ":00 ") for clock in clocks]
    found = [_BARE_CLOCK.fullmatch(clock) for clock in clocks]
    numbers = sorted({int(match[1]) for match in found if match})
    if 2 * sum(map(bool, found)) <= len(clocks):
        return clocks
    # A row of totals may have summed this column too.
    if len(numbers) > 8 and numbers[-1] > 2 * numbers[-2]:
        numbers.pop()
    most = numbers[-1]
    is_hhmm = (most > 25 and all(number % 100 < 60 and number % 5 == 0 for number in numbers)) or most > 300
    # The day on which the clocks change is an hour shorter or longer.
    length = 60 if most <= 25 else next((each for each in (30, 15, 10, 5) if 23 * 60 <= most * each <= 25 * 60), None)

    def spelt(match: re.Match[str] | None, clock: str) -> str:
        if match is None:
            return clock if ":" in clock else _NO_CLOCK
        if is_hhmm:
            return f"{int(match[1]) // 100}:{int(match[1]) % 100:02}"
        if length is None:
            return _NO_CLOCK
        hours, minutes = divmod(int(match[1]) * length + int(match[2] or 0), 60)
        return f"{hours}:{minutes:02}{match[3] or ''}"

    return list(map(spelt, found, clocks))


def joined_times(columns: list[Cells], are_ranges: bool) -> Cells:
    """One column of times, from itself, a date and a time of day, or a year, month, day, hour and minute.

    If the last column's cells `are_ranges`, their starts are taken.
    """
    if are_ranges:
        columns = [*columns[:-1], pc.replace_substring_regex(as_text(columns[-1]), _RANGE, r"\1\4")]
    if len(columns) == 1:
        return columns[0]
    text = [as_text(cells).cast(pa.string()) for cells in columns]
    if len(text) == 5:
        text[3:] = [pc.binary_join_element_wise(text[3], pc.utf8_lpad(text[4], 2, "0"), ":")]
    if len(text) > 2:
        text[:3] = [pc.binary_join_element_wise(*text[:3], "-")]
    if len(text) == 1:
        return text[0]
    dates = pc.replace_substring_regex(text[0], r"[ T]00:00(:00(\.0+)?)?$", "")
    clocks, places = distinct(text[1])
    clocks = pa.array(_with_colons(clocks.to_pylist()), pa.string()).take(places)
    # A spreadsheet may give the date only on each day's first row.
    is_repeat = pc.and_(pc.equal(dates, ""), pc.not_equal(text[1], ""))
    clocks = pc.if_else(pc.and_(pc.equal(dates, ""), pc.equal(text[1], "")), "", clocks)
    dates = pc.fill_null_forward(pc.if_else(is_repeat, None, dates)).fill_null("")
    return pc.binary_join_element_wise(dates, clocks, " ")
