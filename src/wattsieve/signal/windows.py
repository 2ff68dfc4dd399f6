"""Sliding windows over whole watts. Integers make a row's value exact, wherever the row sits in a block."""

import numpy as np
from numpy.typing import NDArray

from wattsieve.core.arrays import Bools, Floats, Int32s, Ints
from wattsieve.core.kernels import exact_kernel

# Watts. Far above any home, and small enough that watts times thousandths fit 32 bits.
LARGEST = 500_000
GAP_REACH_S = 1800
_HOLD_S = 180
# Rows that stay in the processor's nearest cache through several passes.
_TILE = 4096


def rows_in(seconds: float, period_s: int) -> int:
    """How many rows of `period_s` last about so many seconds: one at least."""
    return max(1, round(seconds / period_s))


def to_whole(values: NDArray[np.number]) -> Int32s:
    """Rounded to whole numbers, within `LARGEST`."""
    return np.asarray(np.clip(np.rint(values), -LARGEST, LARGEST), np.int32)


def shifted(values: Int32s, rows: int) -> Int32s:
    """The value `rows` later (earlier, if negative), with the ends held."""
    count = min(abs(rows), len(values))
    if rows >= 0:
        return np.concatenate([values[count:], np.full(count, values[-1])])
    return np.concatenate([np.full(count, values[0]), values[: len(values) - count]])


@exact_kernel
def looked_up(values: Int32s, places: Ints) -> Int32s:
    """`values[places]`, three times as fast. `places` must be in range, and not negative."""
    result = np.empty(len(places), np.int32)
    for row in range(len(places)):
        result[row] = values[np.uint64(places[row])]
    return result


@exact_kernel
def _scale(source: Int32s, factor: np.int32, target: Int32s) -> None:
    for row in range(len(source)):
        target[row] = factor * source[row]


@exact_kernel
def _widen(source: Int32s, target: Int32s, covered: int, more: int) -> None:
    """From the minima of `covered` rows, those of `more` rows more, which is three times as many at most."""
    second, third, fourth = source[min(covered, more) :], source[min(2 * covered, more) :], source[more:]
    for row in range(len(target)):
        target[row] = min(min(source[row], second[row]), min(third[row], fourth[row]))


@exact_kernel
def _signed_lowest(values: Int32s, before: int, after: int, sign: np.int32) -> Int32s:
    """With a `sign` of -1, the highest. The window grows fourfold each pass, so passes are few, and they vectorise."""
    length, width = len(values), before + after + 1
    tile = min(max(_TILE, 4 * width), length)
    result, buffers = np.empty_like(values), np.empty((2, tile + width - 1), values.dtype)
    for first in range(0, length, tile):
        lows, seen = result[first : first + tile], values[max(first - before, 0) : first + tile + after]
        size, lead, covered, turn = len(lows) + width - 1, max(before - first, 0), 1, 0
        buffers[0, :lead], buffers[0, lead + len(seen) : size] = sign * values[0], sign * values[-1]
        _scale(seen, sign, buffers[0, lead:])
        while covered < width:
            more = min(3 * covered, width - covered)
            _widen(buffers[turn], buffers[1 - turn, : size - more], covered, more)
            size, covered, turn = size - more, covered + more, 1 - turn
        _scale(buffers[turn, :size], sign, lows)
    return result


def lowest(values: Int32s, before: int, after: int) -> Int32s:
    """The minimum from `before` rows back to `after` rows on."""
    return _signed_lowest(values, before, after, values.dtype.type(1))


def highest(values: Int32s, before: int, after: int) -> Int32s:
    """The maximum from `before` rows back to `after` rows on."""
    return _signed_lowest(values, before, after, values.dtype.type(-1))


def opening(values: Int32s, width: int) -> Int32s:
    """`values` without the pulses that are narrower than `width` rows."""
    before, after = width // 2, (width - 1) // 2
    return highest(lowest(values, before, after), after, before)


def closing(values: Int32s, width: int) -> Int32s:
    """`values` without the dips that are narrower than `width` rows."""
    before, after = width // 2, (width - 1) // 2
    return lowest(highest(values, before, after), after, before)


@exact_kernel
def mean(values: Int32s, before: int, after: int) -> Int32s:
    """The mean from `before` rows back to `after` rows on, rounded towards zero. Rows past the ends count as 0."""
    length, width = len(values), before + after + 1
    padded = np.empty(length + width, values.dtype)
    padded[: before + 1], padded[before + 1 + length :] = 0, 0
    _scale(values, np.int32(1), padded[before + 1 :])
    result, totals = np.empty(length, np.int32), np.empty(_TILE, np.int64)
    total, scale = padded[:width].sum(), 1.0 / width
    for first in range(0, length, _TILE):
        means, leaving, entering = result[first : first + _TILE], padded[first:], padded[first + width :]
        # A loop that only adds is quick, and the second loop vectorises.
        for row in range(len(means)):
            total += entering[row] - leaving[row]
            totals[row] = total
        for row in range(len(means)):
            means[row] = int(totals[row] * scale)
    return result


@exact_kernel
def rows_since(flags: Bools, limit: int) -> Int32s:
    """Rows since the last flagged row, which may be this one, up to `limit`."""
    result, last = np.empty(len(flags), np.int32), -limit
    for row in range(len(flags)):
        last = row if flags[row] else last
        result[row] = min(row - last, limit)
    return result


def gaps_filled(watts: Floats, period_s: int) -> Int32s:
    """Whole watts, with a stand-in for each gap so that the rows beside it still have features.

    A short gap holds the last reading. A longer one takes the lowest reading nearby, so it looks like no appliance.
    """
    is_gap = np.isnan(watts)
    whole = to_whole(np.where(is_gap, np.float32(np.inf), watts))
    if not is_gap.any():
        return whole
    reach, hold = rows_in(GAP_REACH_S, period_s), rows_in(_HOLD_S, period_s)
    gaps = np.flatnonzero(is_gap)
    since = rows_since(~is_gap, hold + 1)[gaps]
    nearby = lowest(whole, reach, reach)[gaps]
    stand_in = np.where(nearby == LARGEST, 0, nearby)
    whole[gaps] = np.where(since <= hold, whole[np.maximum(gaps - since, 0)], stand_in)
    return whole
