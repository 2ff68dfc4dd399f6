"""Helpers for a column of Arrow cells, and for quoting a user's text in a message."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# An Arrow Array or ChunkedArray.
Cells = Any

MISSING_WORDS = (
    "", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "-", "--", "?", "no ct", "unavailable", "unknown", "<na>",
)  # fmt: skip


def is_text(cells: Cells) -> bool:
    """Whether the column's type is a string type."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_number(cells: Cells) -> bool:
    """Whether the column's type is integer, floating point or decimal."""
    kind = cells.type
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def as_text(cells: Cells) -> Cells:
    """Any cells as trimmed text, empty for a null or for something that has no text."""
    try:
        text = cells if is_text(cells) else cells.cast(pa.large_string())
    except pa.ArrowException:
        text = pa.nulls(len(cells), pa.string())
    return pc.utf8_trim_whitespace(text.fill_null("") if text.null_count else text)


def distinct(cells: Cells) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct cells, and each row's index among them. Parsing only the distinct ones makes text quick to read."""
    different = pc.unique(cells)
    return different, to_numpy(pc.index_in(cells, different))


def to_numpy(cells: Cells) -> NDArray[Any]:
    """The cells as a NumPy array, which may be a read-only view."""
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def matches(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    """Which cells match the whole of a regular expression."""
    return to_numpy(pc.match_substring_regex(cells, f"^(?:{pattern})$")).astype(bool)


def shortened(text: str) -> str:
    """A user's text, quoted and cut to fit in a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Sequence[str], most: int = 12) -> str:
    """Up to `most` distinct names, quoted and joined with commas, for a message."""
    different = list(dict.fromkeys(names))
    return ", ".join(map(shortened, different[:most])) + (", ..." if len(different) > most else "")
