"""Parses cells as numbers: decimal commas, thousands marks, units typed beside them, and on/off words."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.readings.columns.units import UNIT_PATTERN, Unit, find_unit
from wattsieve.readings.containers.cells import (
    MISSING_WORDS,
    Cells,
    as_text,
    distinct,
    is_number,
    matches,
    shortened,
    to_numpy,
)

_ON, _OFF = "on|true|yes", "off|false|no"
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_WITH_POINT = r"[-+]?([1-9]\d{0,2}(,\d{3})+(\.\d*)?|\d*\.\d+(e[-+]?\d+)?)"
_WITH_COMMA = r"[-+]?([1-9]\d{0,2}(\.\d{3})+(,\d*)?|\d*,\d+(e[-+]?\d+)?)"


@dataclass(frozen=True)
class Numbers:
    """A parsed column, with NaN for an empty or unreadable cell. `unit` is one that was typed in the cells."""

    values: Doubles
    is_switch: bool = False
    unit: Unit | None = None
    unreadable: int = 0
    first_unreadable: int = -1

    @property
    def is_words(self) -> bool:
        """Whether the column mostly holds something other than numbers."""
        return self.unreadable > 0 and self.unreadable > int(np.count_nonzero(~np.isnan(self.values)))


def decimal_mark(cells: Cells) -> str | None:
    """The decimal mark that most cells prove, if any do. 1,234 proves nothing."""
    bare = _bare(_normalised(cells))
    telling = bare.filter(pa.array(~matches(bare, _EITHER_WAY)))
    points, commas = (int(matches(telling, pattern).sum()) for pattern in (_WITH_POINT, _WITH_COMMA))
    return None if points == commas == 0 else "." if points >= commas else ","


def parse_numbers(
    cells: Cells, where: str, table_mark: str | None = None, separator: str = ",", stated_mark: str | None = None
) -> Numbers:
    """Parse a column that `where` names in errors.

    `table_mark` is the decimal mark that the rest of its table shows, and `separator` is the table's. A
    `stated_mark` settles cells such as 1,234 whatever the others show.
    """
    if pa.types.is_boolean(cells.type):
        return Numbers(to_numpy(cells.cast(pa.float64())), is_switch=True)
    if is_number(cells):
        return Numbers(to_numpy(cells if cells.type == pa.float32() else cells.cast(pa.float64(), safe=False)))
    text = as_text(cells)
    if table_mark == ".":
        with suppress(pa.ArrowInvalid):
            return Numbers(to_numpy(text.cast(pa.float64())))
    different, places = distinct(text)
    words = _normalised(different)
    bare = _bare(words)
    values = _values(bare, stated_mark or _settle_mark(bare, where, table_mark, separator))
    unit = _apply_units(words, values, where)
    on, off = matches(words, _ON), matches(words, _OFF)
    is_switch = bool((on | off).any() and np.isin(values[~np.isnan(values)], (0, 1)).all())
    if is_switch:
        values[on], values[off] = 1, 0
    unreadable = (np.isnan(values) & ~to_numpy(pc.is_in(words, pa.array(MISSING_WORDS, words.type))))[places]
    count = int(unreadable.sum())
    return Numbers(values[places], is_switch, unit, count, int(unreadable.argmax()) if count else -1)


def _normalised(cells: Cells) -> Cells:
    return pc.utf8_lower(pc.replace_substring(pc.utf8_normalize(as_text(cells), "NFKC"), "−", "-"))


def _bare(words: Cells) -> Cells:
    """Without a unit, a currency sign, or spaces between thousands."""
    bare = pc.replace_substring_regex(words, rf"^'|[£$€] ?| ?[£$€]| ?({UNIT_PATTERN})$", "")
    # Accountants write a negative number in brackets, or with its minus last.
    bare = pc.replace_substring_regex(bare, r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", r"-\1\2")
    for _ in range(2):
        bare = pc.replace_substring_regex(bare, r"(\d)[ '’](\d{3})", r"\1\2")
    return bare


def _settle_mark(bare: Cells, where: str, table_mark: str | None, separator: str) -> str:
    doubtful = bare.filter(pa.array(matches(bare, _EITHER_WAY)))
    if len(doubtful) == 0:
        return "."
    if mark := decimal_mark(bare):
        return mark
    example = str(doubtful[0].as_py())
    written, opposite = (".", ",") if "." in example else (",", ".")
    if written == "." and (separator == "," or table_mark == "."):
        return "."
    # Beside 850, 1,234 is a thousand and more: a decimal fraction would sometimes have fewer digits.
    if matches(bare, r"[-+]?[1-9]\d{1,2}").any():
        return opposite
    if table_mark or written == "." or separator == ";":
        return table_mark or written
    raise InputError("ambiguous_decimal_mark", where, cell=shortened(example))


def _values(bare: Cells, mark: str) -> Doubles:
    with_comma = matches(bare, _WITH_COMMA) & (~matches(bare, _EITHER_WAY) | (mark == ","))
    from_comma = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    from_point = pc.if_else(pa.array(matches(bare, _WITH_POINT)), pc.replace_substring(bare, ",", ""), bare)
    plain = pc.if_else(pa.array(with_comma), from_comma, from_point)
    readable = pc.if_else(pa.array(matches(plain, _PLAIN)), plain, pa.scalar(None, plain.type))
    return np.array(to_numpy(readable.cast(pa.float64())), dtype=np.float64)


def _apply_units(words: Cells, values: Doubles, where: str) -> Unit | None:
    """Bring cells such as `900 W` and `1.2 kW` to the first unit among them."""
    spelt = pc.struct_field(pc.extract_regex(words, rf"\d ?(?P<unit>{UNIT_PATTERN})$"), "unit").fill_null("")
    spellings, places = distinct(spelt)
    units = [find_unit(spelling) for spelling in spellings.to_pylist()]
    first = next(filter(None, units), None)
    if first is None:
        return None
    if any(unit and unit.is_energy != first.is_energy for unit in units):
        raise InputError("mixed_units_in_column", where)
    with np.errstate(over="ignore"):
        values *= np.array([(unit or first).scale / first.scale for unit in units])[places]
    return first
