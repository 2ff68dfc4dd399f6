"""A long, regular Parquet file, streamed straight onto its float32 grid so that its times are never held."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from wattsieve.readings.cells import to_numpy
from wattsieve.readings.limits import check_size
from wattsieve.readings.tables import ParquetTable
from wattsieve.readings.times import NO_TIME, SECOND_MS, parse_times
from wattsieve.runtime.arrays import Floats, Ints

BATCH_ROWS = 1 << 18
_LONGEST_GAP_MS = 366 * 86_400_000


def _batches(table: ParquetTable, positions: Sequence[int]) -> Iterator[list[pa.Array]]:
    names = table.stored_names(positions)
    for batch in table.file.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
        yield [batch[name] for name in names]


def _times(table: ParquetTable, position: int) -> Iterator[Ints]:
    return (parse_times(cells, table.source).ms for (cells,) in _batches(table, [position]))


def _lattice(table: ParquetTable, position: int) -> range | None:
    """The grid, if the times rise by whole steps and few rows are left out."""
    first = last = step = holes = 0
    for ms in _times(table, position):
        if not step and len(ms) > 1:
            step = int(np.median(np.diff(ms)))
            first, last = int(ms[0]), int(ms[0]) - step
        if step <= 0 or step % SECOND_MS or first % SECOND_MS or ms.min() == NO_TIME:
            return None
        spacing = np.diff(ms, prepend=last)
        odd = spacing[spacing != step]
        if ((odd <= 0) | (odd % step != 0) | (odd > _LONGEST_GAP_MS)).any():
            return None
        holes, last = holes + len(odd), int(ms[-1])
    return range(first, last + step, step) if holes * 20 < table.file.metadata.num_rows else None


def stream_regular(table: ParquetTable, time: int, positions: Sequence[int]) -> tuple[range, list[Floats]] | None:
    """Times in milliseconds and each column on them, or None if the file needs the general reader."""
    times = _lattice(table, time)
    if times is None:
        return None
    check_size(table.source, len(times), len(positions), "Choose fewer with --appliances, or split the file.")
    grids = [np.full(len(times), np.nan, np.float32) for _ in positions]
    has_holes = len(times) > table.file.metadata.num_rows
    row_times, first = _times(table, time), 0
    for columns in _batches(table, positions):
        end = first + len(columns[0])
        rows = (next(row_times) - times.start) // times.step if has_holes else slice(first, end)
        for grid, cells in zip(grids, columns, strict=True):
            grid[rows] = to_numpy(cells.cast(pa.float32(), safe=False))
        first = end
    return times, grids
