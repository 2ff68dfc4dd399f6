"""Sliding windows over whole watts. Integers make a row's value exact, wherever the row sits in a block."""

import numpy as np
from numpy.typing import NDArray

from wattsieve.core.arrays import Bools, Floats, Int32s
from wattsieve.core.kernels import exact_kernel

# Watts. Far above any home, and small enough that watts times thousandths fit 32 bits.
LARGEST = 500_000
GAP_REACH_S = 1800
_HOLD_S = 180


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


def lowest(values: Int32s, before: int, after: int) -> Int32s:
    """The minimum from `before` rows back to `after` rows on. The window doubles each pass, so passes are few."""
    width, covered = before + after + 1, 1
    result = np.concatenate([np.full(before, values[0]), values, np.full(after, values[-1])])
    while covered < width:
        step = min(covered, width - covered)
        result = np.minimum(result[:-step], result[step:])
        covered += step
    return result


def highest(values: Int32s, before: int, after: int) -> Int32s:
    """The maximum from `before` rows back to `after` rows on."""
    return -lowest(-values, before, after)


def opening(values: Int32s, width: int) -> Int32s:
    """`values` without the pulses that are narrower than `width` rows."""
    before, after = width // 2, (width - 1) // 2
    return highest(lowest(values, before, after), after, before)


def closing(values: Int32s, width: int) -> Int32s:
    """`values` without the dips that are narrower than `width` rows."""
    return -opening(-values, width)


@exact_kernel
def mean(values: Int32s, before: int, after: int) -> Int32s:
    """The mean from `before` rows back to `after` rows on, rounded towards zero. Rows past the ends count as 0."""
    length = len(values)
    result = np.empty(length, np.int32)
    scale = 1.0 / (before + after + 1)
    total = 0
    for row in range(min(after, length)):
        total += values[row]
    for row in range(length):
        if row + after < length:
            total += values[row + after]
        result[row] = int(total * scale)
        if row >= before:
            total -= values[row - before]
    return result


@exact_kernel
def rows_since(flags: Bools, limit: int) -> Int32s:
    """Rows since the last flagged row, which may be this one, up to `limit`."""
    result = np.empty(len(flags), np.int32)
    count = limit
    for row in range(len(flags)):
        count = 0 if flags[row] else min(count + 1, limit)
        result[row] = count
    return result


def rows_until(flags: Bools, limit: int) -> Int32s:
    """Rows until the next flagged row, which may be this one, up to `limit`."""
    return rows_since(flags[::-1].copy(), limit)[::-1]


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


def nearest(flags: Bools, values: Int32s, limit: int, later: bool) -> tuple[Int32s, Int32s]:
    """Rows to the nearest flagged row on one side, up to `limit`, and `values` there, or 0 if there is none."""
    distance = rows_until(flags, limit) if later else rows_since(flags, limit)
    found = values.take(np.arange(len(flags)) + (distance if later else -distance), mode="clip")
    return distance, found * (distance < limit)


@exact_kernel
def level_since(changes: Int32s, reach: int) -> Int32s:
    """How far the running sum of `changes` stands above its lowest point in the last `reach` rows."""
    length = len(changes)
    sums = np.zeros(length + 1, np.int64)
    queue = np.zeros(length + 1, np.int64)
    result = np.empty(length, np.int32)
    head, tail = 0, 1
    for row in range(1, length + 1):
        sums[row] = sums[row - 1] + changes[row - 1]
        while tail > head and sums[queue[tail - 1]] >= sums[row]:
            tail -= 1
        queue[tail] = row
        tail += 1
        if queue[head] < row - reach:
            head += 1
        result[row - 1] = min(sums[row] - sums[queue[head]], LARGEST)
    return result


@exact_kernel
def mean_between(values: Int32s, breaks: Bools, reach: int) -> Int32s:
    """The mean from the break at or before each row up to the next one, going `reach` rows each way at most."""
    length = len(values)
    sums = np.zeros(length + 1, np.int64)
    for row in range(length):
        sums[row + 1] = sums[row] + values[row]
    result = np.empty(length, np.int32)
    first = 0
    for end in range(1, length + 1):
        if end == length or breaks[end]:
            for row in range(first, end):
                low, high = max(first, row - reach), min(end, row + reach + 1)
                result[row] = int((sums[high] - sums[low]) / (high - low))
            first = end
    return result
