"""Times as milliseconds since 1970: their units, and a parsed column of them."""

from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Doubles, Ints

NO_TIME = np.iinfo(np.int64).min
SECOND_MS = 1_000
HOUR_MS = 3_600_000
DAY_MS = 86_400_000
YEAR_MS = 366 * DAY_MS

# Years 1700 to 2250, inside what pandas can index.
FARTHEST_MS = 8_800_000_000_000


@dataclass(frozen=True)
class Timestamps:
    """A parsed column of times: `ms` since 1970, with `NO_TIME` where unreadable.

    If `is_naive`, they are wall-clock times and need a zone. `offsets` pairs a sample of the times with their offsets
    from UTC, both in milliseconds. `format` is how they were written, and `has_hour_24` whether a day
    ends at 24:00 where none starts at 0:00.
    """

    ms: Ints
    is_naive: bool
    date_order: str | None = None
    offsets: tuple[tuple[int, int], ...] = ()
    format: str = "dates"
    has_hour_24: bool = False


def format_time(ms: int) -> str:
    """Milliseconds since 1970 as `2024-01-31 18:00:00`, for a message."""
    return str(np.datetime64(int(ms) // 1000, "s")).replace("T", " ")


def spread_rows(count: int) -> Ints:
    """Up to 100 rows from all through a column of `count`."""
    return np.linspace(0, count - 1, min(count, 100), dtype=np.int64)


def offset_pairs(ms: Ints, offsets: Ints | Doubles) -> tuple[tuple[int, int], ...]:
    """Each readable time with its offset from UTC, as `Timestamps.offsets` holds them."""
    return tuple((int(at), int(offset)) for at, offset in zip(ms, offsets, strict=True) if at != NO_TIME)


def whole_ms(ms: Doubles) -> Ints:
    """Milliseconds as integers, with `NO_TIME` for any that is no time."""
    readable = np.abs(ms) < FARTHEST_MS
    whole = np.rint(ms if readable.all() else np.where(readable, ms, 0)).astype(np.int64)
    whole[~readable] = NO_TIME
    return whole
