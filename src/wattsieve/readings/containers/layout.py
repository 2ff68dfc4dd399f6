"""Where a table's header and data are, among title rows, blank rows and rows of units."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest

from wattsieve.readings.columns.units import OTHER_UNITS_PATTERN, UNIT_PATTERN

Row = Sequence[str]

HEAD_ROWS = 120
DATE_PATTERN = (
    r"\d{1,4} ?[-/.年] ?\d{1,2} ?[-/.月] ?\d{1,4}|\d{8}[T _]\d{2}|\d{12,14}[-+]\d{4}"
    r"|\d{1,2}(st|nd|rd|th|er|º|\.)?[- /](de )?[^\W\d]{3,10}\.?[- /,]+(del? )?\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d{1,2}(st|nd|rd|th)?,? \d{4}"
    r"|\d{4}[- /][^\W\d]{3,9}[- /]\d"
)
_MOMENT = re.compile(rf"([^\W\d]{{2,10}}(-feira)?\.?,? )?({DATE_PATTERN})|\d{{1,2}}(:\d\d|:0 [AP]M|h\d\d\b)")
_NUMBER = re.compile(rf"[-+−£$€]*[\d.,][\d.,'\s]*(e[-+]?\d+)?\s*({UNIT_PATTERN})?", re.IGNORECASE)
_OFFSET = r" ?\((utc|gmt)?[-+]\d\d?:?\d*\)"
_UNIT = re.compile(
    rf"[(\[]?({UNIT_PATTERN}|{OTHER_UNITS_PATTERN}|-|(utc|\S+/\S+)({_OFFSET})?|[ymdhs:/. -]{{5,}})[)\]]?", re.I
)


def split_rows(text: str, separator: str) -> "csv._reader":  # type: ignore[name-defined]
    """A CSV reader over `text`."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def find_separator(text: str) -> str:
    """The separator that gives the most rows of equal width. A comma scores lower, since it may be a decimal mark."""
    scores = {}
    for separator in "\t;|,":
        if separator in text:
            widths = Counter(len(row) for row in islice(split_rows(text, separator), HEAD_ROWS) if len(row) > 1)
            scores[separator] = max(widths.values(), default=0) * (0.7 if separator == "," else 1)
    best = max(scores, key=lambda separator: scores[separator], default=" ")
    return best if scores.get(best) else " " if re.search(r"^\d{9,}\S* ", text, re.MULTILINE) else ","


def cell_kind(cell: str) -> str:
    """What a cell holds: `moment` for a date or time, `number`, `text`, or an empty string if it is blank."""
    cell = cell.strip()[:80]
    if not cell:
        return ""
    return (
        "number" if _NUMBER.fullmatch(cell) and not _MOMENT.match(cell) else "moment" if _MOMENT.match(cell) else "text"
    )


def plain_header(cell: str) -> str:
    """A header with its Unicode and whitespace normalised."""
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def find_header(rows: Sequence[Row], header_row: int | None = None) -> tuple[list[str], int]:
    """The column names, and how many rows come before the data. With no header, the names are `column 1`, and so on.

    A plan may state the `header_row`, counting from 1, or 0 for none.
    """
    filled = [(place, row) for place, row in enumerate(rows[:HEAD_ROWS]) if any(cell.strip() for cell in row)]
    filled = filled if header_row else _without_comments(filled)
    places = [place + 1 for place, _ in filled]
    if header_row and header_row not in places:
        raise ValueError(f"the plan's header_row, {header_row}, is empty or is not among the first {HEAD_ROWS} rows")
    if not filled:
        return [], len(rows)
    key = _key_column([row for _, row in filled[-20:]])
    is_data = [key is not None and len(row) > key[0] and cell_kind(row[key[0]]) == key[1] for _, row in filled]
    above_data = [at for at in range(len(filled) - 1) if is_data[at + 1] and not is_data[at]]

    def words(at: int) -> int:
        return sum(cell_kind(cell) == "text" for cell in filled[at][1])

    at = places.index(header_row) if header_row else max(above_data or range(len(filled)), key=words)
    if header_row == 0 or (header_row is None and is_data[0] and (not above_data or words(at) < 2)):
        return [f"column {number}" for number in range(1, len(filled[0][1]) + 1)], filled[0][0]
    last_place, names = filled[at][0], [plain_header(cell) for cell in filled[at][1]]
    if at and words(at - 1) >= max(words(at) - 1, 2) and _is_units(names):
        # The offset beside a zone's name is only the one on the day of the export.
        bare = (re.sub(_OFFSET, "", unit, flags=re.IGNORECASE).strip("()[]") for unit in names)
        units = (f" ({unit})" if unit.strip("-") else "" for unit in bare)
        names = [plain_header(name) + unit for name, unit in zip_longest(filled[at - 1][1], units, fillvalue="")]
    return names, last_place + 1


def _without_comments(filled: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """Numbered rows without those that start with `#`, except a header that is written as a comment."""
    plain = [(place, row) for place, row in filled if not row[0].startswith("#")]
    if len(plain) in (0, len(filled)):
        return filled
    first_place, first = plain[0]
    if all(cell_kind(cell) in ("text", "") for cell in first):
        return plain
    headers = [
        (place, [row[0].lstrip("# ") or row[0], *row[1:]])
        for place, row in filled
        if place < first_place and len(row) >= len(first) > 1 and not row[0].endswith(":")
        if sum(cell_kind(cell) == "text" for cell in row) >= max(2, len(first) - 1)
    ]
    return [*headers[-2:], *plain] if headers and _is_units(headers[-1][1][1:]) else [*headers[-1:], *plain]


def _key_column(rows: Sequence[Row]) -> tuple[int, str] | None:
    """The column, and its kind of cell, that best marks a row as data: times if there are any, or else numbers."""
    columns = [[cell_kind(cell) for cell in column] for column in zip_longest(*rows, fillvalue="")]
    for kind in ("moment", "number"):
        counts = [column.count(kind) for column in columns]
        # One date in a title does not make a column of times.
        if max(counts) >= max(1, max(column.count("number") for column in columns) / 2):
            return counts.index(max(counts)), kind
    return None


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    return all(_UNIT.fullmatch(cell) or cell.lower() in ("unit", "units") for cell in cells)
