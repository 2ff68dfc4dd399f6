"""Tables of cells, from text, Parquet, a workbook or pandas. Nothing here knows of electricity."""

import csv
import io
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import MISSING_WORDS, Cells, is_text, shortened
from wattsieve.readings.containers.layout import HEAD_ROWS, Row, cell_kind, find_header, find_separator, split_rows
from wattsieve.readings.containers.numbers import Numbers, decimal_mark, parse_numbers
from wattsieve.readings.containers.workbooks import workbook_rows
from wattsieve.readings.limits import check_size

PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}

_HEAD_CHARACTERS = 1 << 18
_LARGE_BYTES = 1 << 20
_STREAMED_BYTES = 1 << 28
_STREAMED_ROWS = 1 << 18
_PROBES = 24
_BATCH_ROWS = 1 << 16
_NULLS = sorted({spelt for word in MISSING_WORDS for spelt in (word, word.upper(), word.title())} | {"No CT", "NaN"})


class Table(ABC):
    """A table of cells, with the headers in `names`.

    `sample` holds a few cells of each column, and `read` fetches whole columns. `source` names it in messages, and
    `attrs` are a DataFrame's.
    """

    source: str
    names: list[str]
    sample: list[Cells]
    separator = ","
    attrs: Mapping[str, Any] = {}

    @abstractmethod
    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions. A type is only a hint that lets text be parsed as it is read."""

    def batches(self, types: Mapping[int, pa.DataType | None]) -> Iterator[list[Cells]]:
        """As `read`, a piece at a time, if the table is long enough to need it. May raise `ArrowInvalid` part-way."""
        return iter(())

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark that the sampled cells show, if any."""
        text = [cells.cast(pa.string()) for cells in self.sample if is_text(cells)]
        return decimal_mark(pa.concat_arrays(text)) if text else None

    def numbers(self, cells: Cells, header: str) -> Numbers:
        """Parse the cells of the column `header` with this table's decimal mark."""
        mark = self.decimal_mark if is_text(cells) else None
        return parse_numbers(cells, f"{self.source}, column {shortened(header)}", mark, self.separator)


@contextmanager
def reading_errors(source: object) -> Iterator[None]:
    """Turn the failures of a file that is missing or damaged into a message."""
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, ValueError, pa.ArrowException, csv.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n")[0][:200]
        raise InputError("unreadable_file", source, error=cause) from error


def open_table(path: Path) -> Table:
    """Open a file by its suffix. Anything unknown is taken as text."""
    suffix = path.suffix.lower()
    with reading_errors(path):
        if not path.is_file():
            raise InputError("not_a_file" if path.exists() else "no_such_file", path)
        if suffix == ".zip":
            raise InputError("zip_archive", path)
        if suffix in PARQUET_SUFFIXES:
            return ParquetTable(path)
        return _workbook_table(path) if suffix in WORKBOOK_SUFFIXES else TextTable(path)


def _spread(count: int) -> Any:
    """Positions of the first rows and of rows all through a table."""
    return np.union1d(np.arange(min(count, 20)), np.linspace(0, count - 1, min(count, 100), dtype=np.int64))


def _text_columns(rows: Sequence[Row], positions: Sequence[int]) -> list[pa.Array]:
    return [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in positions]


def _require_rows(source: str, count: int, columns: int) -> None:
    check_size(source, count, columns)
    if count == 0 or columns == 0:
        raise InputError("no_data_rows", source)


class MemoryTable(Table):
    """A table whose columns are all in memory, from a DataFrame or a workbook."""

    def __init__(self, source: str, names: list[str], columns: list[Cells]) -> None:
        _require_rows(source, len(columns[0]) if columns else 0, len(columns))
        self.source, self.names, self._columns = source, names, columns
        self.sample = [pa.chunked_array([cells]).take(_spread(len(cells))).combine_chunks() for cells in columns]

    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions, in their own types."""
        return [self._columns[position] for position in types]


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


def _workbook_table(path: Path) -> Table:
    rows = workbook_rows(path)
    names, above = find_header(rows)
    return MemoryTable(str(path), names, _text_columns(rows[above:], range(len(names))))


def pandas_attrs(schema: pa.Schema) -> dict[Any, Any]:
    """The DataFrame `attrs` that pandas stored in a Parquet file's schema."""
    attrs = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", b"{}"))
    return attrs if isinstance(attrs, dict) else {}


class ParquetTable(Table):
    """A Parquet file, read by column."""

    def __init__(self, path: Path) -> None:
        self.source = str(path)
        self._file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
        schema = self._file.schema_arrow
        _require_rows(self.source, self._file.metadata.num_rows, len(schema))
        if len(set(schema.names)) < len(schema):
            raise InputError("duplicate_column_names", path)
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


class TextTable(Table):
    """A delimited text file, perhaps compressed. Its separator and header are found from its first rows."""

    def __init__(self, path: Path) -> None:
        self.source, self._path = str(path), path
        self._compression = COMPRESSIONS.get(path.suffix.lower())
        with self._text() as file:
            head = file.read(_HEAD_CHARACTERS)
        if "\0" in head[:1000]:
            raise InputError("not_utf8_text", path)
        self.separator = find_separator(head)
        reader = split_rows(head, self.separator)
        numbered = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
        rows = [row for row, _ in numbered]
        check_size(self.source, 0, max(map(len, rows), default=0))
        self.names, above = find_header(rows)
        self._lines_above = numbered[above - 1][1] if above and rows else 0
        data = [row for row in rows[above:] if any(cell.strip() for cell in row)]
        _require_rows(self.source, len(data), len(self.names))
        self._is_padded = f"{self.separator} " in head
        self._is_quoted = '"' in "".join(head.splitlines()[self._lines_above :])
        if self._compression is None and len(rows) == HEAD_ROWS:
            data = data[:40] + self._probes(len("".join(map("".join, rows))))
            # The rows are not counted yet, so estimate them, a little low.
            row_bytes = 1.1 * sum(len(self.separator.join(row)) + 1 for row in data) / len(data)
            check_size(self.source, round(int(path.stat().st_size / row_bytes), -6), 1)
        self.sample = _text_columns(data, range(len(self.names)))

    def _bytes(self) -> pa.NativeFile:
        return pa.input_stream(str(self._path), compression=self._compression)

    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._bytes(), encoding="utf-8-sig", errors="replace", newline="")

    def _probes(self, first_byte: int) -> list[Row]:
        """Rows from all through the file: a season's offset or a column's first value may come late."""
        rows: list[Row] = []
        with self._path.open("rb") as file:
            size, length = self._path.stat().st_size, 80 * len(self.names) + 200
            for position in np.linspace(first_byte, max(size - length, first_byte), _PROBES + 1):
                file.seek(int(position))
                lines = file.read(length).decode(errors="replace").splitlines()[1:-1][-1:]
                rows += islice(split_rows("\n".join(lines), self.separator), 1)
        return [row for row in rows if len(row) == len(self.names)]

    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions, in the hinted types if every cell fits, and otherwise as text."""
        as_text = dict.fromkeys(types, pa.string())
        typed = {position: kind or pa.string() for position, kind in types.items()}
        if self.separator != "," and self.decimal_mark != ".":
            typed = {at: pa.string() if pa.types.is_floating(kind) else kind for at, kind in typed.items()}
        if self._compression:
            # Only the first rows were sampled, so a change of offset shows only in the times' own text.
            typed = {at: pa.string() if getattr(kind, "tz", None) else kind for at, kind in typed.items()}
        # From the quickest way to the most forgiving. Each spelling of a missing value slows the parser.
        attempts = [(typed, self._seen_nulls(types)), (typed, _NULLS), (as_text, [])]
        for attempt, nulls in attempts[-1:] if typed == as_text else attempts:
            with suppress(pa.ArrowInvalid):
                columns = self._read_even_rows(attempt, nulls)
                if not (self._is_padded and any(map(_has_quotes, columns))):
                    return columns
        return self._read_ragged_rows(list(types))

    def _whole_lines(self) -> pa.NativeFile:
        """The file without a last line that was cut short, as in a log that is still being written."""
        size = self._path.stat().st_size
        if self._compression or size < _LARGE_BYTES:
            return self._bytes()
        file = pa.OSFile(str(self._path))
        last = file.read_at(_HEAD_CHARACTERS, size - _HEAD_CHARACTERS).splitlines(keepends=True)[-1]
        is_cut = last == last.rstrip(b"\r\n") and last.count(self.separator.encode()) < len(self.names) - 1
        return file.get_stream(0, size - len(last) * is_cut)

    def _arrow_options(self, types: Mapping[int, pa.DataType], nulls: list[str]) -> tuple[Any, Any, Any]:
        # Looking for quotes takes time, and one that does turn up in a number fails the attempt.
        may_be_quoted = self._is_quoted or pa.string() in types.values() or len(types) < len(self.names)
        return (
            arrow_csv.ReadOptions(
                use_threads=self._path.stat().st_size > _LARGE_BYTES,
                skip_rows=self._lines_above,
                column_names=[str(position) for position in range(len(self.names))],
            ),
            arrow_csv.ParseOptions(delimiter=self.separator, quote_char='"' if may_be_quoted else False),
            arrow_csv.ConvertOptions(
                column_types={str(position): kind for position, kind in types.items()},
                include_columns=[str(position) for position in types],
                null_values=nulls,
            ),
        )

    def _read_even_rows(self, types: Mapping[int, pa.DataType], nulls: list[str]) -> list[Cells]:
        with self._whole_lines() as file:
            return list(arrow_csv.read_csv(file, *self._arrow_options(types, nulls)).columns)

    def batches(self, types: Mapping[int, pa.DataType | None]) -> Iterator[list[Cells]]:
        """The same columns in batches, or nothing unless the file is large and every column has a type."""
        is_plain = all(types.values()) and (self.separator == "," or self.decimal_mark == ".")
        if is_plain and self._path.stat().st_size > _STREAMED_BYTES:
            options = self._arrow_options(types, self._seen_nulls(types))
            with self._whole_lines() as file, arrow_csv.open_csv(file, *options) as reader:
                yield from (batch.columns for batch in reader)

    def _seen_nulls(self, positions: Iterable[int]) -> list[str]:
        seen = {cell for position in positions for cell in self.sample[position].to_pylist()}
        return ["", *seen.intersection(_NULLS)]

    def _read_ragged_rows(self, positions: list[int]) -> list[Cells]:
        batches, width, count = [], len(self.names), 0
        with self._text() as file:
            reader = csv.reader(islice(file, self._lines_above, None), delimiter=self.separator, skipinitialspace=True)
            while rows := list(islice(reader, _BATCH_ROWS)):
                for number, row in enumerate(rows, count + self._lines_above + 1):
                    if len(row) > width and any(cell_kind(cell) in ("number", "moment") for cell in row[width:]):
                        raise InputError("row_wider_than_header", self.source, row=number, cells=len(row), width=width)
                count += len(rows)
                check_size(self.source, count, len(positions))
                batches.append(_text_columns(rows, positions))
        _require_rows(self.source, count, len(positions))
        return [pa.chunked_array(chunks, pa.string()) for chunks in zip(*batches, strict=True)]


def _has_quotes(cells: Cells) -> bool:
    """Arrow leaves the quotes on a cell that starts with a space."""
    return is_text(cells) and any(cell.lstrip().startswith('"') for cell in cells.slice(0, 20).to_pylist())
