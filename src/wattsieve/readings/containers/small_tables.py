"""A small table that a user wrote, such as prices or marked intervals, read by the rules for meter files."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from wattsieve.appliances.names import snake_case
from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.containers.cells import Cells, as_text, listed, matches, shortened
from wattsieve.readings.containers.tables import Table, open_table, reading_errors
from wattsieve.readings.limits import MOST_SMALL_TABLE_ROWS
from wattsieve.readings.options import checked_date_order
from wattsieve.readings.time.formats import parse_times
from wattsieve.readings.time.times import NO_TIME, SECOND_MS
from wattsieve.readings.time.zones import require_zone, wall_to_utc


class SmallTable:
    """The rows under the header, without blank ones. A cell that cannot be read stops with its row and column."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.source, self.names = table.source, table.names
        columns = table.read(dict.fromkeys(range(len(table.names))))
        if len(columns[0]) > MOST_SMALL_TABLE_ROWS:
            raise InputError("small_table_too_long", self.source, most=MOST_SMALL_TABLE_ROWS)
        filled = np.any([matches(as_text(cells), "(?s).+") for cells in columns], axis=0)
        self._columns = [pa.chunked_array(getattr(cells, "chunks", [cells])).filter(filled) for cells in columns]

    def __len__(self) -> int:
        return len(self._columns[0])

    def find(self, *spellings: str) -> str | None:
        """The column with one of these names, in any case or spacing, or else one that has it among its words."""
        for whole in (True, False):
            for spelling in map(snake_case, spellings):
                for name in self.names:
                    if spelling == snake_case(name) or (not whole and f"_{spelling}_" in f"_{snake_case(name)}_"):
                        return name
        return None

    def require(self, *spellings: str) -> str:
        """As `find`, but stop if there is none."""
        name = self.find(*spellings)
        if name is None:
            found = listed(self.names)
            raise InputError("required_column_missing", self.source, name=spellings[0], columns=found)
        return name

    def text(self, name: str) -> list[str]:
        """The column's cells as trimmed text."""
        return list(as_text(self._cells(name)).to_pylist())

    def numbers(self, name: str) -> Doubles:
        """The column's numbers, with NaN for an empty cell. Currency signs are dropped."""
        numbers = self._table.numbers(self._cells(name), name)
        infinite = np.flatnonzero(np.isinf(numbers.values))
        if numbers.unreadable or len(infinite):
            row = numbers.first_unreadable if numbers.unreadable else int(infinite[0])
            raise self.error(name, row, Message("cell_not_a_number"))
        return np.array(numbers.values, dtype=np.float64)

    def seconds(self, *names: str, zone: str = "UTC", date_order: str | None = None) -> list[Ints]:
        """Unix time for each named column. Times with no offset are in `zone`; the columns share one date order."""
        columns = [self._cells(name) for name in names]
        if len({cells.type for cells in columns}) > 1:
            columns = [as_text(cells).cast(pa.string()) for cells in columns]
        joined = pa.chunked_array([chunk for cells in columns for chunk in cells.chunks], columns[0].type)
        stamps = parse_times(joined, self.source, checked_date_order(date_order))
        results = []
        for name, ms in zip(names, np.split(stamps.ms, len(names)), strict=True):
            self._require_times(name, ms, Message("cell_not_a_time"))
            if stamps.is_naive:
                # A repeated hour is told apart by the rows' order, which may be newest first.
                order = slice(None, None, -1 if np.sign(np.diff(ms)).sum() < 0 else 1)
                ms = wall_to_utc(ms[order], require_zone(zone))[order]
                self._require_times(name, ms, Message("cell_time_skipped", zone=zone))
            results.append(ms // SECOND_MS)
        return results

    def error(self, name: str, row: int, problem: str) -> InputError:
        """An error about one cell. `row` counts from 0, and `problem` is a message that follows the quoted cell."""
        cell = shortened(self.text(name)[row])
        return InputError(
            "bad_table_cell", self.source, row=row + 1, column=shortened(name), cell=cell, problem=problem
        )

    def _require_times(self, name: str, ms: Ints, problem: str) -> None:
        if (ms == NO_TIME).any():
            raise self.error(name, int((ms == NO_TIME).argmax()), problem)

    def _cells(self, name: str) -> Cells:
        return self._columns[self.names.index(name)]


def read_small_table(path: str | os.PathLike[str]) -> SmallTable:
    """Read CSV with any separator, a workbook or Parquet. Title rows above the header are skipped."""
    with reading_errors(path):
        return SmallTable(open_table(Path(path)))
