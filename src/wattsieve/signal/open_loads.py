"""Open loads: rises in the mains that no fall has yet matched. Nothing here looks ahead."""

from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Int32s, Ints
from wattsieve.core.kernels import exact_kernel

# A change is noise up to so many watts, plus a hundredth of the reading.
_NOISE_WATTS = 12
# Averaging smears one step over up to so many rows.
_STEP_ROWS = 3
# A fall matches a load that differs by at most this share, after a few watts. Each newer load adds a little to that.
_TOLERANCE, _SLACK_WATTS, _PASSING_COST = 0.25, 8, 0.01
# A load has ended if the mains stands less than this share of it above its low.
_ROOM_NEEDED = 0.6
_MOST_LOADS = 16
# The columns of the open loads, and of each band's last closed load.
_START, _SIZE, _PEAK = range(3)
_END, _LENGTH = 0, 2


class OpenLoads(NamedTuple):
    """Bands × rows. Times are in rows, and sizes are 0 where there is no such load.

    The `size`, `age` and `inrush` are of the band's newest open load. The rest are of the last one that closed.
    """

    size: Int32s
    age: Int32s
    inrush: Int32s
    closed_size: Int32s
    closed_length: Int32s
    since_closed: Int32s


def open_loads(watts: Int32s, excess: Int32s, rows: Ints, bands: Ints, inrush_rows: int, longest: int) -> OpenLoads:
    """The loads at each of `rows`, which ascend. `bands` holds each band's least watts, and ascends too.

    `excess` is the mains above its recent low. A load may shrink in its first `inrush_rows`, and is forgotten after
    `longest` rows.
    """
    return OpenLoads(*_track(watts, excess, rows, bands, inrush_rows, longest))


@exact_kernel
def _track(watts: Int32s, excess: Int32s, rows: Ints, bands: Ints, inrush_rows: int, longest: int) -> Int32s:
    found = np.zeros((6, len(bands), len(rows)), np.int32)
    loads, closed = np.zeros((_MOST_LOADS + 1, 3), np.int64), np.full((len(bands), 3), -longest, np.int64)
    loads_now, closed_now = loads.copy(), closed.copy()
    count, step, start, done = 0, 0, 0, 0
    for place, wanted in enumerate(rows):
        for row in range(done + 1, wanted + 1):
            change = watts[row] - watts[row - 1]
            change *= abs(change) > _NOISE_WATTS + watts[row] // 100
            if step and (change * step <= 0 or row - start == _STEP_ROWS):
                count = _switch(loads, count, step, start, bands[0], inrush_rows)
                count, step = _close(loads, count, closed, bands, row - 1, excess[row - 1], inrush_rows, longest), 0
            start, step = start if step else row, step + change
        done = wanted
        # The step may yet grow, so it is tried on a copy.
        _copy(loads, loads_now, count)
        _copy(closed, closed_now, len(bands))
        count_now = _switch(loads_now, count, step, start, bands[0], inrush_rows)
        for load in range(_close(loads_now, count_now, closed_now, bands, done, excess[done], inrush_rows, longest)):
            size = loads_now[load, _SIZE]
            band = _band(bands, size)
            found[0, band, place], found[1, band, place] = size, done - loads_now[load, _START] + 1
            found[2, band, place] = loads_now[load, _PEAK] - size
        for band in range(len(bands)):
            found[5, band, place] = since = min(done - closed_now[band, _END], longest)
            if since < longest:
                found[3, band, place], found[4, band, place] = closed_now[band, _SIZE], closed_now[band, _LENGTH]
    return found


@exact_kernel
def _copy(source: Ints, target: Ints, count: int) -> None:
    # Several times as fast as assigning a slice.
    for row in range(count):
        for column in range(3):
            target[row, column] = source[row, column]


@exact_kernel
def _band(bands: Ints, size: int) -> int:
    band = len(bands) - 1
    while bands[band] > size:
        band -= 1
    return band


@exact_kernel
def _switch(loads: Ints, count: int, step: int, start: int, least: int, inrush_rows: int) -> int:
    """Open a load for a rise. For a fall, shrink a load, or mark it as ended with a peak of 0. Returns the count."""
    if step >= least:
        loads[count, _START], loads[count, _SIZE], loads[count, _PEAK] = start, step, step
        if count == _MOST_LOADS:
            loads[np.argmin(loads[:, _SIZE]), _PEAK] = 0
        return count + 1
    if step >= 0 or not count:
        return count
    fall, newest, match, best, larger = -step, count - 1, -1, _TOLERANCE, -1
    for load in range(newest, -1, -1):
        size = loads[load, _SIZE]
        cost = max(abs(size - fall) - _SLACK_WATTS, 0) / size + _PASSING_COST * (newest - load)
        if cost < best:
            match, best = load, cost
        if larger < 0 and size > fall:
            larger = load
    if larger == newest != match and start - loads[newest, _START] <= inrush_rows:
        loads[newest, _SIZE] -= fall
    elif match >= 0:
        loads[match, _PEAK] = 0
    elif larger >= 0 and fall >= max(least, loads[larger, _SIZE] // 4):
        loads[larger, _SIZE] -= fall
    return count


@exact_kernel
def _close(
    loads: Ints, count: int, closed: Ints, bands: Ints, row: int, excess: int, inrush_rows: int, longest: int
) -> int:
    """Move the loads that have ended by `row` to `closed`, and return how many stay open."""
    kept = 0
    for load in range(count):
        start, size, peak = loads[load, _START], loads[load, _SIZE], loads[load, _PEAK]
        if size < bands[0] or row - start > longest:
            continue
        if peak and excess >= _ROOM_NEEDED * size:
            loads[kept, _START], loads[kept, _SIZE], loads[kept, _PEAK] = start, size, peak
            kept += 1
        elif row - start > inrush_rows:
            band = _band(bands, size)
            closed[band, _END], closed[band, _SIZE], closed[band, _LENGTH] = row, size, row - start
    return kept


def last_lower(watts: Int32s, rows: Ints, drops: Ints, longest: int) -> tuple[Int32s, Int32s]:
    """Drops × `rows`: how many rows ago the mains was last lower by more than each drop, and by how much.

    They are `longest` and 0 if it has not been in so many rows. `rows` and `drops` ascend.
    """
    ages, rises = _last_lower(watts, rows, drops, longest)
    return ages, rises


@exact_kernel
def _last_lower(watts: Int32s, rows: Ints, drops: Ints, longest: int) -> Int32s:
    """A stack keeps each row that is lower than all after it."""
    found, stack = np.zeros((2, len(drops), len(rows)), np.int32), np.empty(len(watts), np.int64)
    found[0], count, done = longest, 0, 0
    for place, wanted in enumerate(rows):
        for row in range(done, wanted + 1):
            while count and watts[stack[count - 1]] >= watts[row]:
                count -= 1
            stack[count] = row
            count += 1
        done, lower = wanted + 1, count - 1
        for number, drop in enumerate(drops):
            while lower >= 0 and watts[wanted] - watts[stack[lower]] <= drop:
                lower -= 1
            if lower >= 0 and wanted - stack[lower] < longest:
                found[0, number, place] = wanted - stack[lower]
                found[1, number, place] = watts[wanted] - watts[stack[lower]]
    return found
