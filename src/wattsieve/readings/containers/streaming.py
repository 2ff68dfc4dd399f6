"""A long, regular file, streamed straight onto its float32 grid so that its times are never held."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from wattsieve.core.arrays import Floats, Ints
from wattsieve.readings.containers.cells import Cells, to_numpy
from wattsieve.readings.limits import check_size
from wattsieve.readings.time.formats import parse_times
from wattsieve.readings.time.spacing import slower_stretches, usual_spacing
from wattsieve.readings.time.times import NO_TIME, SECOND_MS, YEAR_MS

# Beyond this, empty rows may not outnumber the readings. The general reader can skip them.
_CHEAP_EMPTY_ROWS = 1 << 20


def _continues(times: range, ms: Ints) -> bool:
    """Whether these times carry on from `times` by whole steps, with few rows left out."""
    spacings = np.diff(ms, prepend=times.stop - times.step)
    rows = np.flatnonzero(spacings != times.step)
    odd = spacings[rows]
    if len(odd) > 5 + len(ms) // 20 or ((odd <= 0) | (odd % times.step != 0) | (odd > YEAR_MS)).any():
        return False
    return not slower_stretches(rows, odd).any()


def stream_regular(
    source: str, batches: Iterable[list[Cells]], time_format: str | None = None
) -> tuple[range, list[Floats]] | None:
    """Times in milliseconds and each column on them, or None if the file needs the general reader.

    A batch is its times and then its columns.
    """
    times: range | None = None
    grids: list[Floats] = []
    read = 0
    for cells, *columns in (batch for batch in batches if len(batch[0])):
        ms = parse_times(cells, source, time_format=time_format).ms
        if ms.min() == NO_TIME:
            return None
        if times is None:
            first, step = int(ms[0]), usual_spacing(ms)
            if step <= 0 or step % SECOND_MS or first % SECOND_MS:
                return None
            times, grids = range(first, first, step), [np.empty(0, np.float32) for _ in columns]
        if not _continues(times, ms):
            return None
        filled, times = len(times), range(times.start, int(ms[-1]) + times.step, times.step)
        read += len(ms)
        if len(times) - read > max(read, _CHEAP_EMPTY_ROWS):
            return None
        check_size(source, len(times), len(grids), "too_many_channels")
        rows = slice(filled, None) if len(times) - filled == len(ms) else (ms - times.start) // times.step
        for grid, values in zip(grids, columns, strict=True):
            # Growing in place never holds two copies.
            grid.resize(len(times), refcheck=False)
            grid[filled:] = np.nan
            grid[rows] = to_numpy(values.cast(pa.float32(), safe=False))
    return None if times is None else (times, grids)
