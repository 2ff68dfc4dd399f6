"""Windows that are computed only in the rows asked for. The trees read few of a fast meter's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from wattsieve.core.arrays import Bools, Int32s, Ints
from wattsieve.core.kernels import exact_kernel, inlined
from wattsieve.signal.windows import LARGEST, looked_up

# A series that is not yet computed. It gives its values in some rows, which are in range and in order, and may repeat.
Lazy = Callable[[Ints], Int32s]


def combined(function: Callable[..., Any], *parts: Lazy | Int32s) -> Lazy:
    """`function` of some series, row by row."""
    return lambda rows: function(*(part(rows) if callable(part) else looked_up(part, rows) for part in parts))


@exact_kernel
def _running_totals(values: Int32s) -> Ints:
    totals, total = np.empty(len(values) + 1, np.int64), 0
    totals[0] = 0
    for row in range(len(values)):
        total += values[row]
        totals[row + 1] = total
    return totals


@exact_kernel
def _mean(totals: Ints, before: int, after: int, rows: Ints) -> Int32s:
    result, scale = np.empty(len(rows), np.int32), 1.0 / (before + after + 1)
    for place in range(len(rows)):
        first, end = max(rows[place] - before, 0), min(rows[place] + after + 1, len(totals) - 1)
        result[place] = int((totals[np.uint64(end)] - totals[np.uint64(first)]) * scale)
    return result


@exact_kernel
def _mean_between(totals: Ints, breaks: Ints, reach: int, rows: Ints) -> Int32s:
    result, passed, start, stop = np.empty(len(rows), np.int32), 0, 0, 0
    for place, row in enumerate(rows):
        while stop <= row:
            start, stop = stop, breaks[passed] if passed < len(breaks) else len(totals) - 1
            passed += 1
        first, end = max(row - reach, start), min(row + reach + 1, stop)
        result[place] = int((totals[np.uint64(end)] - totals[np.uint64(first)]) / (end - first))
    return result


class Means:
    """Means of `values`, rounded towards zero. All of them share one running total, which is made on first use."""

    def __init__(self, values: Int32s) -> None:
        self._values = values
        self._totals: Ints | None = None

    def _running(self) -> Ints:
        # Before Python 3.12, all threads would wait for each other in a cached_property.
        if self._totals is None:
            self._totals = _running_totals(self._values)
        return self._totals

    def over(self, before: int, after: int) -> Lazy:
        """From `before` rows back to `after` rows on. Rows past the ends count as 0."""
        return lambda rows: _mean(self._running(), before, after, rows)

    def between(self, breaks: Ints, reach: int) -> Lazy:
        """From the last of the rows in `breaks` up to the next one, going `reach` rows each way at most."""
        return lambda rows: _mean_between(self._running(), breaks, reach, rows)


@inlined
def _place(number: int, count: int, later: bool) -> Any:
    # To look ahead is to look back with time reversed. Unsigned places spare Numba its test for a negative index.
    return np.uint64(count - 1 - number if later else number)


@inlined
def _time(rows: Ints, number: int, later: bool) -> Any:
    row = rows[_place(number, len(rows), later)]
    return -row if later else row


@exact_kernel
def _nearest(events: Ints, values: Int32s, limit: int, later: bool, unit: int, rows: Ints) -> Int32s:
    """With a `unit` for each row, the distance to the nearest event. With 0, its value."""
    result, passed, last, value = np.empty(len(rows), np.int32), 0, -(2**40), 0
    for number in range(len(rows)):
        now = _time(rows, number, later)
        while passed < len(events) and _time(events, passed, later) <= now:
            last, value = _time(events, passed, later), values[_place(passed, len(events), later)]
            passed += 1
        result[_place(number, len(rows), later)] = (
            unit * min(now - last, limit) if unit else value * (now - last < limit)
        )
    return result


@exact_kernel
def _peak(events: Ints, values: Int32s, reach: int, later: bool, of_sums: bool, rows: Ints) -> Int32s:
    """The highest value in the last `reach` rows, or the highest sum from one of them to now, and 0 at least.

    A queue keeps each event that may yet give the highest.
    """
    marks, expiries = np.empty(len(events), np.int64), np.empty(len(events), np.int64)
    result, head, tail, passed, total = np.empty(len(rows), np.int32), 0, 0, 0, 0
    peak, holds_until = 0, -(2**40)
    for number in range(len(rows)):
        now = _time(rows, number, later)
        if now >= holds_until:
            while passed < len(events) and _time(events, passed, later) <= now:
                value = values[_place(passed, len(events), later)]
                mark = -total if of_sums else value
                while tail > head and marks[tail - 1] <= mark:
                    tail -= 1
                marks[tail], expiries[tail] = mark, _time(events, passed, later) + reach
                tail, passed, total = tail + 1, passed + 1, total + value * of_sums
            while head < tail and expiries[head] <= now:
                head += 1
            peak, holds_until = 0, _time(events, passed, later) if passed < len(events) else 2**40
            if head < tail:
                peak, holds_until = min(max(marks[head] + total, 0), LARGEST), min(holds_until, expiries[head])
        result[_place(number, len(rows), later)] = peak
    return result


@dataclass(frozen=True)
class Events:
    """A series that is 0 but for its `values` in some `rows`, which ascend.

    Each window looks one way from a row, and takes in that row: ahead if `later`, and otherwise back.
    """

    rows: Ints
    values: Int32s

    @classmethod
    def of(cls, series: Int32s, flags: Bools | None = None) -> Self:
        """In the flagged rows of a series, or else in those that are not 0."""
        rows = np.flatnonzero(series != 0 if flags is None else flags)
        return cls(rows, series[rows])

    def where(self, is_kept: Bools) -> Self:
        """Some of the events."""
        return type(self)(self.rows[is_kept], self.values[is_kept])

    def distance(self, limit: int, later: bool, period_s: int) -> Lazy:
        """Seconds to the nearest event, up to `limit` rows."""
        return partial(_nearest, self.rows, self.values, limit, later, period_s)

    def nearest(self, limit: int, later: bool) -> Lazy:
        """The value of the nearest event that is under `limit` rows away, or 0."""
        return partial(_nearest, self.rows, self.values, limit, later, 0)

    def highest(self, reach: int, later: bool) -> Lazy:
        """The highest value up to `reach` rows away, from 0 to `LARGEST`."""
        return partial(_peak, self.rows, self.values, reach + 1, later, False)

    def level(self, reach: int, later: bool) -> Lazy:
        """The highest sum of the values from a row to any that is under `reach` rows away, from 0 to `LARGEST`."""
        return partial(_peak, self.rows, self.values, reach, later, True)


def distances(flags: Bools, limit: int, period_s: int) -> tuple[Lazy, Lazy]:
    """Seconds since the last flagged row, and until the next, up to `limit` rows. In a flagged row both are 0."""
    edges = np.flatnonzero(flags[1:] != flags[:-1])
    ends_run = flags[edges]

    def to(events: Ints, later: bool) -> Lazy:
        distance = Events(events, np.zeros(len(events), np.int32)).distance(limit, later, period_s)
        return lambda rows: distance(rows) * ~flags[rows]

    return to(edges[ends_run], False), to(edges[~ends_run] + 1, True)


@exact_kernel
def _stretches(values: Int32s, reach: int, rows: Ints) -> tuple[Int32s, Ints]:
    """The values within `reach` of any of `rows`, end to end, and the places of those rows among them."""
    kept, places, count, end = np.empty_like(values), np.empty(len(rows), np.int64), 0, 0
    for place, row in enumerate(rows):
        # Copying ahead makes the copies few and long.
        if end < min(row + reach + 1, len(values)):
            first, end = max(row - reach, end), min(row + reach + 64, len(values))
            source, target = values[first:end], kept[count:]
            for step in range(len(source)):
                target[step] = source[step]
            count += len(source)
        places[place] = count - (end - row)
    return kept[:count], places


def local(window: Callable[[Int32s], Int32s], values: Int32s, reach: int) -> Lazy:
    """`window(values)`, for a window that looks `reach` rows each way at most. It runs only near the rows asked for."""

    def at(rows: Ints) -> Int32s:
        kept, places = _stretches(values, reach, rows)
        return looked_up(window(kept), places) if len(rows) else kept

    return at
