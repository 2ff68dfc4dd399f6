"""Opens any file, or a DataFrame, as a table of cells."""

import csv
import json
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.across import across_table
from wattsieve.readings.containers.archives import archive_of, unpacked
from wattsieve.readings.containers.base import MemoryTable, Table, require_rows, text_columns
from wattsieve.readings.containers.cells import Cells
from wattsieve.readings.containers.eiep import eiep_table
from wattsieve.readings.containers.energy_dashboard import energy_dashboard_table
from wattsieve.readings.containers.green_button import green_button_table
from wattsieve.readings.containers.influx import influx_table
from wattsieve.readings.containers.layout import HEAD_ROWS, Row, find_header
from wattsieve.readings.containers.mixed_units import with_row_units
from wattsieve.readings.containers.nem12 import nem12_table
from wattsieve.readings.containers.recorder import is_database, recorder_table
from wattsieve.readings.containers.stacked import side_by_side
from wattsieve.readings.containers.text_files import COMPRESSIONS, TextFile
from wattsieve.readings.containers.text_tables import TextTable
from wattsieve.readings.containers.titles import with_stated_facts
from wattsieve.readings.containers.undated import undated_table
from wattsieve.readings.containers.volkszaehler import volkszaehler_table
from wattsieve.readings.containers.workbooks import workbook_rows
from wattsieve.readings.plans.plan import ContainerPlan

__all__ = [
    "COMPRESSIONS",
    "PARQUET_SUFFIXES",
    "WORKBOOK_SUFFIXES",
    "Table",
    "frame_table",
    "open_table",
    "pandas_attrs",
    "reading_errors",
]

PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_STREAMED_ROWS = 1 << 18
_BATCH_ROWS = 1 << 16
_MOST_STACKED_BYTES = 1 << 24
# Each looks at a file's first rows, and reads the rest only if the layout is its own.
_LAYOUTS = (
    nem12_table,
    eiep_table,
    influx_table,
    volkszaehler_table,
    energy_dashboard_table,
    across_table,
    undated_table,
)


@contextmanager
def reading_errors(source: object) -> Iterator[None]:
    """Turn the failures of a file that is missing or damaged into a message."""
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, ValueError, pa.ArrowException, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0][:200]
        raise InputError("unreadable_file", source, error=cause) from error


def open_table(path: Path, stated: ContainerPlan | None = None) -> Table:
    """Open a file, or one inside a zip archive, as in `usage.zip/2024/may.csv`. Anything unknown is taken as text.

    What a plan has `stated` about the container is not detected.
    """
    stated = stated or ContainerPlan()
    with reading_errors(path), ExitStack() as scratch:
        if archive_of(path):
            table = _open_file(scratch.enter_context(unpacked(path)), str(path), stated)
            # A table reads its file later, so the unpacked copy lasts as long as the table does.
            weakref.finalize(table, scratch.pop_all().close)
            return table
        if not path.is_file():
            raise InputError("not_a_file" if path.exists() else "no_such_file", path)
        return _open_file(path, str(path), stated)


def _open_file(path: Path, source: str, stated: ContainerPlan) -> Table:
    table = _table_of(path, source, stated)
    table.stated = stated
    return with_row_units(table)


def _table_of(path: Path, source: str, stated: ContainerPlan) -> Table:
    is_plain = stated.header_row is not None
    suffix = path.suffix.lower()
    if suffix == ".zip":
        raise InputError("zip_archive", source)
    if suffix in PARQUET_SUFFIXES:
        return ParquetTable(path, source)
    if suffix in WORKBOOK_SUFFIXES:
        rows = workbook_rows(path)
        reshaped = None if is_plain else _reshaped(source, rows[:HEAD_ROWS], lambda: iter(rows))
        return reshaped or _rows_table(source, rows, stated.header_row)
    if is_database(path):
        return recorder_table(path, source)
    file = TextFile(path, source, stated)
    if file.is_xml:
        return green_button_table(file)
    reshaped = None if is_plain else _reshaped(source, [row for row, _ in file.numbered_rows], file.rows)
    if not reshaped and file.has_formula_dates:
        reshaped = _rows_table(source, file.rows_without_formulas(), stated.header_row)
    if reshaped:
        # The separator is evidence on whether 1.234 has a decimal point.
        reshaped.separator = file.separator
    return reshaped or (TextTable(file) if is_plain else _text_table(file))


def _text_table(file: TextFile) -> Table:
    table = TextTable(file)
    # Blocks have titles. Looking for them in any other file would slow the reading of long logs.
    if not table.titles or not table.found.header_row or file.path.stat().st_size > _MOST_STACKED_BYTES:
        return table
    return side_by_side(table, file.numbered_rows[table.found.header_row - 1][0], file.rows()) or table


def _reshaped(source: str, head: Sequence[Row], rows: Callable[[], Iterator[Row]]) -> Table | None:
    """The table of a file that does not have one header above a row for each time. None if it does."""
    filled = [[cell.strip() for cell in row] for row in head if any(row)]
    return next(filter(None, (layout(source, filled, rows()) for layout in _LAYOUTS)), None) if filled else None


def _rows_table(source: str, rows: Sequence[Row], header_row: int | None) -> Table:
    names, above = find_header(rows, header_row)
    names = with_stated_facts(names, rows[:above], rows[above :: len(rows) // HEAD_ROWS + 1])
    table = MemoryTable(source, names, text_columns(rows[above:], range(len(names))))
    table.found = ContainerPlan(header_row=0 if names[:1] == ["column 1"] else above)
    table.titles = rows[: max(above - 1, 0)]
    return table


def _decoded(cells: Cells) -> Cells:
    if pa.types.is_dictionary(cells.type):
        return cells.cast(cells.type.value_type)
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def frame_table(frame: pd.DataFrame) -> Table:
    """A DataFrame's columns, after its index unless that only numbers the rows."""
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    series: list[Any] = [frame.iloc[:, position] for position in range(frame.shape[1])]
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    if not isinstance(index, pd.RangeIndex) or index.start > 10**8:
        names = [str(name or "") for name in index.names] + names
        series = [index.get_level_values(level) for level in range(index.nlevels)] + series

    def cells(values: Any) -> Cells:
        with suppress(pa.ArrowException, TypeError, OverflowError):
            converted = pa.array(values, from_pandas=True)
            return _decoded(converted.combine_chunks() if isinstance(converted, pa.ChunkedArray) else converted)
        return pa.array([str(value) for value in values], pa.string())

    table = MemoryTable("the table", names, [cells(values) for values in series])
    table.attrs = {str(key): value for key, value in frame.attrs.items()}
    return table


def pandas_attrs(schema: pa.Schema) -> dict[Any, Any]:
    """The DataFrame `attrs` that pandas stored in a Parquet file's schema."""
    attrs = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", b"{}"))
    return attrs if isinstance(attrs, dict) else {}


class ParquetTable(Table):
    """A Parquet file, read by column."""

    def __init__(self, path: Path, source: str) -> None:
        # Imported late, here and elsewhere: it loads Arrow's cloud clients, 14 MB that `live` would hold for good.
        import pyarrow.parquet as pq

        self.source = source
        self._file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
        schema = self._file.schema_arrow
        require_rows(self.source, self._file.metadata.num_rows, len(schema))
        if len(set(schema.names)) < len(schema):
            raise InputError("duplicate_column_names", source)
        self.names = ["" if name.startswith("__index_level_") else name for name in schema.names]
        self.sample = [_decoded(cells) for cells in next(self._file.iter_batches(HEAD_ROWS, use_threads=False)).columns]
        self.attrs = pandas_attrs(schema)

    def _stored_names(self, positions: Iterable[int]) -> list[str]:
        return [self._file.schema_arrow.names[position] for position in positions]

    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions, in their stored types."""
        names = self._stored_names(types)
        table = self._file.read(names, use_threads=self._file.metadata.num_rows > _BATCH_ROWS)
        return [_decoded(table[name]) for name in names]

    def batches(self, types: Mapping[int, pa.DataType | None]) -> Iterator[list[Cells]]:
        """The same columns in batches, or nothing if the file is short."""
        if self._file.metadata.num_rows > _STREAMED_ROWS:
            names = self._stored_names(types)
            for batch in self._file.iter_batches(_STREAMED_ROWS, columns=names, use_threads=False):
                yield [_decoded(batch[name]) for name in names]
