"""Channels that take little memory until they are read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import Recording

# A first row, the row after the last, and their compressed watts.
_Piece = tuple[int, int, bytes]


class LazyChannels(Mapping[str, Floats]):
    """Channels that `make` gives anew on each look-up. Take one at a time: a dict of them would hold them all."""

    def __init__(self, names: Collection[str], make: Callable[[str], Floats]) -> None:
        self._names, self._make = names, make

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise KeyError(name)
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def packed(blocks: Iterable[Recording], names: Collection[str], grid: Recording) -> LazyChannels:
    """Some channels of `blocks`, compressed without loss. The blocks fill the `segments` of `grid`.

    An appliance is mostly off, so it takes a small share of the memory that its array would.
    """
    pieces: dict[str, list[_Piece]] = {name: [] for name in names}
    for block in blocks:
        first = int(grid.row_at(block.start_s))
        for name in names:
            content = pa.compress(np.ascontiguousarray(block.channels[name], np.float32), "lz4_raw", asbytes=True)
            pieces[name].append((first, first + len(block), content))
    return LazyChannels(names, partial(_unpacked, pieces, grid))


def _unpacked(pieces: Mapping[str, list[_Piece]], grid: Recording, name: str) -> Floats:
    watts = np.empty(len(grid), np.float32)
    watts[[row - 1 for row, _ in grid.skips]] = np.nan
    for first, end, content in pieces[name]:
        watts[first:end] = np.frombuffer(pa.decompress(content, watts[first:end].nbytes, "lz4_raw"), np.float32)
    return watts
