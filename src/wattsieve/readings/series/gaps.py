"""Which empty spans are so long that the grid leaves them out."""

from collections.abc import Iterator, Sequence

import numpy as np

from wattsieve.core.arrays import Ints, true_runs
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.time.times import DAY_MS, YEAR_MS

_BLOCK_ROWS = 1 << 20
# Segments stay this far apart, so that they still are on any slower grid that an engine uses.
_SHORTEST_SKIP_MS, _SHORTEST_SKIP_ROWS = 2 * DAY_MS, 1_000
# A gap of days or weeks is ordinary, and keeps its empty rows.
_ORDINARY_GAP_MS = 62 * DAY_MS
# Empty rows dominate the cost once they are this many times the readings.
_DOMINANT = 5
_CHEAP_ROWS = 50_000
_MOST_EMPTY_ROWS = 10_000_000


def without_long_gaps(rows: range, group: Sequence[PowerSeries]) -> list[range]:
    """The segments of a grid, in Unix milliseconds, that remain once its costly empty spans are taken out.

    Those are gaps of over a year, and gaps of months that far outnumber the readings. If many shorter gaps would
    still fill the grid, they go too.
    """
    spans = np.concatenate([np.empty((0, 2), np.int64), *(spans for series in group for spans in _read_spans(series))])
    spans = spans[np.argsort(spans[:, 0])] - rows.start
    firsts, ends = spans[:, 0] // rows.step, np.maximum.accumulate(-(-spans[:, 1] // rows.step))
    gaps = np.clip(np.column_stack([np.append(0, ends), np.append(firsts, len(rows))]), 0, len(rows))
    lengths = gaps[:, 1] - gaps[:, 0]
    can_skip = lengths >= max(_SHORTEST_SKIP_MS / rows.step, _SHORTEST_SKIP_ROWS)
    gaps, lengths = gaps[can_skip], lengths[can_skip]
    filled = len(rows) - int(lengths.sum())
    is_skipped = lengths > min(YEAR_MS / rows.step, max(_ORDINARY_GAP_MS / rows.step, _DOMINANT * filled, _CHEAP_ROWS))
    is_skipped |= lengths[~is_skipped].sum() > max(_MOST_EMPTY_ROWS, _DOMINANT * filled)
    bounds = np.array([0, *gaps[is_skipped].ravel(), len(rows)]).reshape(-1, 2)
    return [rows[first:end] for first, end in bounds.tolist() if first < end]


def _read_spans(series: PowerSeries) -> Iterator[Ints]:
    """[start, end) in Unix milliseconds of each run of readings, a block at a time.

    A value logged on change that would be held for months does not count as a reading.
    """
    for first in range(0, len(series.watts), _BLOCK_ROWS):
        edges = series.edges[first : first + _BLOCK_ROWS + 1]
        is_read = ~np.isnan(series.watts[first : first + _BLOCK_ROWS])
        if isinstance(edges, range):
            yield edges.start + edges.step * true_runs(is_read)
        else:
            yield edges[true_runs(is_read & (np.diff(edges) <= _ORDINARY_GAP_MS) if series.is_held else is_read)]
