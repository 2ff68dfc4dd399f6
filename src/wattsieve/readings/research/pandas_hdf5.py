"""A DataFrame as pandas stores it in HDF5, in its table or its fixed format, read with h5py."""

import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.readings.limits import check_size
from wattsieve.readings.parsed import Values
from wattsieve.readings.research.inert_pickle import plain_data
from wattsieve.readings.series.grid import Span

_BLOCK_ROWS = 1 << 20


def pickled_attribute(node: Any, name: str) -> Any:
    """The plain data in an attribute that PyTables pickled, or None if there is none."""
    value = node.attrs.get(name)
    if value is None:
        return None
    return plain_data(value.encode(errors="surrogateescape") if isinstance(value, str) else bytes(value))


def member(group: Any, name: str) -> Any:
    """A group's member. Raises KeyError for a link or a data set that could lead to another file."""
    if type(group.get(name, getlink=True)).__name__ != "HardLink":
        raise KeyError(f"no {name} of its own")
    node = group[name]
    if getattr(node, "external", None) or getattr(node, "is_virtual", False):
        raise KeyError(f"{name} is stored in another file")
    return node


@dataclass(frozen=True)
class StoredFrame:
    """A DataFrame in an HDF5 file, read in slices. `columns` gives each label's block, and its position in that."""

    index: Any
    time_type: str
    columns: dict[tuple[str, ...], tuple[Any, int]]

    def ms(self, first: int, end: int) -> Ints:
        """Unix milliseconds of rows `first` to `end - 1`."""
        times = np.asarray(self.index[first:end], np.int64).view(self.time_type)
        return times.astype("datetime64[ms]").view(np.int64)

    def load(self, label: tuple[str, ...], source: str, span: Span) -> tuple[Ints, Values]:
        """Unix milliseconds and a column's values, in the span and a row either side."""
        count, (block, position) = len(self.index), self.columns[label]

        def row_at(ms: int) -> int:
            return bisect.bisect_left(range(count), ms, key=lambda row: int(self.ms(row, row + 1)[0]))

        first, end = max(row_at(span.start) - 1, 0), min(row_at(span.end) + 1, count)
        check_size(source, end - first, 1, "span_too_large")
        ms, values = np.empty(end - first, np.int64), np.empty(end - first, np.float32)
        for start in range(first, end, _BLOCK_ROWS):
            stop = min(start + _BLOCK_ROWS, end)
            place = slice(start - first, stop - first)
            ms[place], values[place] = self.ms(start, stop), block[start:stop].reshape(stop - start, -1)[:, position]
        return ms, values


def stored_frame(group: Any) -> StoredFrame:
    """The frame in a group, with the columns whose labels have several levels, as NILMTK's do."""
    return _fixed_frame(group) if "axis1" in group else _table_frame(member(group, "table"))


def _table_frame(table: Any) -> StoredFrame:
    columns = {
        tuple(label): (table.fields(field), position)
        for field in table.dtype.names
        if field.startswith("values_block")
        for position, label in enumerate(pickled_attribute(table, f"{field}_kind") or [])
        if isinstance(label, list)
    }
    return StoredFrame(table.fields("index"), _time_type(table, "index_kind"), columns)


def _fixed_frame(group: Any) -> StoredFrame:
    index = member(group, "axis1")
    # pandas stores an empty array as one stand-in value and its true shape.
    if "shape" in index.attrs:
        return StoredFrame(np.empty(0), "datetime64[ns]", {})
    columns: dict[tuple[str, ...], tuple[Any, int]] = {}
    for block in range(int(group.attrs["nblocks"])):
        items = f"block{block}_items"
        levels = [
            member(group, f"{items}_level{level}")[:][member(group, f"{items}_label{level}")[:]].astype(str).tolist()
            for level in range(int(group.attrs.get(f"{items}_nlevels", 0)))
        ]
        values = member(group, f"block{block}_values")
        columns |= {label: (values, position) for position, label in enumerate(zip(*levels, strict=True))}
    return StoredFrame(index, _time_type(index, "kind"), columns)


def _time_type(node: Any, attribute: str) -> str:
    kind = node.attrs.get(attribute, "datetime64")
    kind = kind.decode() if isinstance(kind, bytes) else kind
    if not kind.startswith("datetime64"):
        raise KeyError(f"an index is {kind}, not times")
    # Older versions of pandas wrote nanoseconds, and named no unit.
    return "datetime64[ns]" if kind == "datetime64" else str(kind)
