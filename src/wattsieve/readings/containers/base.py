"""The table of cells that every kind of file is opened into."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import Cells, is_text, shortened
from wattsieve.readings.containers.layout import Row
from wattsieve.readings.containers.numbers import Numbers, decimal_mark, parse_numbers
from wattsieve.readings.limits import check_size
from wattsieve.readings.plans.plan import ContainerPlan


class Table(ABC):
    """A table of cells, with the headers in `names`.

    `sample` holds a few cells of each column, and `read` fetches whole columns. `source` names it in messages, and
    `attrs` are a DataFrame's. `titles` are the rows above the header. `notes` say what opening the file set aside.

    What a file states elsewhere than in its header is put where a plain table has it: units and directions in `names`,
    the zone in the time column's name or type, and intervals as a start and an end.
    """

    source: str
    names: list[str]
    sample: list[Cells]
    separator = ","
    attrs: Mapping[str, Any] = {}
    titles: Sequence[Row] = ()
    notes: Sequence[str] = ()
    # `start` or `end`, if the container fixes which end of its row a time is.
    stamp: str | None = None
    stated = ContainerPlan()
    found = ContainerPlan()

    @property
    def container(self) -> ContainerPlan:
        """How the file's bytes became cells: as its plan `stated`, and otherwise as was `found`."""
        # One vendor's next download may well have another title row, or its first letter outside ASCII.
        unproven = frozenset({"encoding", "header_row", "decimal"})
        return self.stated.over(replace(self.found, decimal=self.decimal_mark, unproven=unproven))

    @abstractmethod
    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions. A type is only a hint that lets text be parsed as it is read."""

    def batches(self, types: Mapping[int, pa.DataType | None]) -> Iterator[list[Cells]]:
        """As `read`, a piece at a time, if the table is long enough to need it. May raise `ArrowInvalid` part-way."""
        return iter(())

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark that the plan states or the sampled cells show, if any."""
        if self.stated.decimal:
            return self.stated.decimal
        text = [cells.cast(pa.string()) for cells in self.sample if is_text(cells)]
        return decimal_mark(pa.concat_arrays(text)) if text else None

    def numbers(self, cells: Cells, header: str) -> Numbers:
        """Parse the cells of the column `header` with this table's decimal mark."""
        mark = self.decimal_mark if is_text(cells) else None
        return parse_numbers(
            cells, f"{self.source}, column {shortened(header)}", mark, self.separator, self.stated.decimal
        )


def _spread(count: int) -> Any:
    """Positions of the first rows and of rows all through a table."""
    return np.union1d(np.arange(min(count, 20)), np.linspace(0, count - 1, min(count, 100), dtype=np.int64))


def text_columns(rows: Sequence[Row], positions: Sequence[int]) -> list[pa.Array]:
    """The cells at these positions as columns of text. A short row's missing cells are empty."""
    return [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in positions]


def require_rows(source: str, count: int, columns: int) -> None:
    """Stop if a table of `count` rows is empty or too large."""
    check_size(source, count, columns)
    if count == 0 or columns == 0:
        raise InputError("no_data_rows", source)


class MemoryTable(Table):
    """A table whose columns are all in memory, such as a DataFrame's or a workbook's."""

    def __init__(self, source: str, names: list[str], columns: list[Cells], notes: Sequence[str] = ()) -> None:
        require_rows(source, len(columns[0]) if columns else 0, len(columns))
        self.source, self.names, self._columns, self.notes = source, names, columns, notes
        self.sample = [pa.chunked_array([cells]).take(_spread(len(cells))).combine_chunks() for cells in columns]

    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions, in their own types."""
        return [self._columns[position] for position in types]


def batched_columns(source: str, rows: Iterator[Row], width: int) -> list[Cells]:
    """The rows as `width` columns of text. Only a batch of them is held as Python strings at a time."""
    batches, count = [], 0
    while batch := list(islice(rows, 1 << 16)):
        count += len(batch)
        check_size(source, count, width)
        batches.append(text_columns(batch, range(width)))
    require_rows(source, count, width)
    return [pa.chunked_array(chunks, pa.string()) for chunks in zip(*batches, strict=True)]
