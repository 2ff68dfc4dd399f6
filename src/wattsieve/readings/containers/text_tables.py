"""Delimited text as a table, read by Arrow where its rows are even."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.base import Table, require_rows, text_columns
from wattsieve.readings.containers.cells import MISSING_WORDS, Cells, is_text
from wattsieve.readings.containers.layout import HEAD_ROWS, Row, cell_kind, find_header, split_rows
from wattsieve.readings.containers.text_files import UTF_8, TextFile
from wattsieve.readings.containers.titles import with_stated_facts
from wattsieve.readings.limits import check_size
from wattsieve.readings.plans.plan import ContainerPlan

_LAST_LINE_BYTES = 1 << 18
_LARGE_BYTES = 1 << 20
_STREAMED_BYTES = 1 << 28
_PROBES = 24
_BATCH_ROWS = 1 << 16
_NULLS = sorted({spelt for word in MISSING_WORDS for spelt in (word, word.upper(), word.title())} | {"No CT", "NaN"})


class TextTable(Table):
    """A delimited text file, whose header is found from its first rows."""

    def __init__(self, file: TextFile) -> None:
        self.source, self._file, self._path, self.separator = file.source, file, file.path, file.separator
        head, numbered = file.head, file.numbered_rows
        rows = [row for row, _ in numbered]
        check_size(self.source, 0, max(map(len, rows), default=0))
        self.names, above = find_header(rows, file.stated.header_row)
        header_row = 0 if self.names[:1] == ["column 1"] else above
        self.found = ContainerPlan(separator=file.separator, encoding=file.encoding, header_row=header_row)
        self._lines_above = numbered[above - 1][1] if above and rows else 0
        data = [row for row in rows[above:] if any(cell.strip() for cell in row)]
        require_rows(self.source, len(data), len(self.names))
        self._is_padded = f"{self.separator} " in head
        self._is_quoted = '"' in "".join(head.splitlines()[self._lines_above :])
        if self._file.is_seekable and len(rows) == HEAD_ROWS:
            data = data[:40] + self._probes(len("".join(map("".join, rows))))
            # The rows are not counted yet, so estimate them, a little low.
            row_bytes = 1.1 * sum(len(self.separator.join(row)) + 1 for row in data) / len(data)
            check_size(self.source, round(int(self._path.stat().st_size / row_bytes), -6), 1)
        self.titles = rows[: max(above - 1, 0)]
        self.names = with_stated_facts(self.names, rows[:above], data)
        self.sample = text_columns(data, range(len(self.names)))

    @property
    def _has_plain_numbers(self) -> bool:
        return self.stated.decimal != "," and (self.separator == "," or self.decimal_mark == ".")

    def _probes(self, first_byte: int) -> list[Row]:
        """Rows from all through the file: a season's offset or a column's first value may come late."""
        rows: list[Row] = []
        with self._path.open("rb") as file:
            size, length = self._path.stat().st_size, 80 * len(self.names) + 200
            for position in np.linspace(first_byte, max(size - length, first_byte), _PROBES + 1):
                file.seek(int(position))
                lines = file.read(length).decode(self._file.encoding, errors="replace").splitlines()[1:-1][-1:]
                rows += islice(split_rows("\n".join(lines), self.separator), 1)
        return [row for row in rows if len(row) == len(self.names)]

    def read(self, types: Mapping[int, pa.DataType | None]) -> list[Cells]:
        """The columns at these positions, in the hinted types if every cell fits, and otherwise as text."""
        as_text = dict.fromkeys(types, pa.string())
        typed = {position: kind or pa.string() for position, kind in types.items()}
        if not self._has_plain_numbers:
            typed = {at: pa.string() if pa.types.is_floating(kind) else kind for at, kind in typed.items()}
        if not self._file.is_seekable:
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
        if not self._file.is_seekable or size < _LARGE_BYTES:
            return self._file.open_bytes()
        file = pa.OSFile(str(self._path))
        last = file.read_at(_LAST_LINE_BYTES, size - _LAST_LINE_BYTES).splitlines(keepends=True)[-1]
        is_cut = last == last.rstrip(b"\r\n") and last.count(self.separator.encode()) < len(self.names) - 1
        return file.get_stream(0, size - len(last) * is_cut)

    def _arrow_options(self, types: Mapping[int, pa.DataType], nulls: list[str]) -> tuple[Any, Any, Any]:
        # Looking for quotes takes time, and one that does turn up in a number fails the attempt.
        may_be_quoted = self._is_quoted or pa.string() in types.values() or len(types) < len(self.names)
        return (
            arrow_csv.ReadOptions(
                use_threads=self._path.stat().st_size > _LARGE_BYTES,
                encoding="utf8" if self._file.encoding == UTF_8 else self._file.encoding,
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
        is_plain = all(types.values()) and self._has_plain_numbers
        if is_plain and self._path.stat().st_size > _STREAMED_BYTES:
            options = self._arrow_options(types, self._seen_nulls(types))
            with self._whole_lines() as file, arrow_csv.open_csv(file, *options) as reader:
                yield from (batch.columns for batch in reader)

    def _seen_nulls(self, positions: Iterable[int]) -> list[str]:
        seen = {cell for position in positions for cell in self.sample[position].to_pylist()}
        return ["", *seen.intersection(_NULLS)]

    def _read_ragged_rows(self, positions: list[int]) -> list[Cells]:
        batches, width, count = [], len(self.names), 0
        with self._file.open_text() as file:
            reader = csv.reader(islice(file, self._lines_above, None), delimiter=self.separator, skipinitialspace=True)
            while rows := list(islice(reader, _BATCH_ROWS)):
                rows = [[] if row and row[0].startswith("# ") else row for row in rows]
                for number, row in enumerate(rows, count + self._lines_above + 1):
                    if len(row) > width and any(cell_kind(cell) in ("number", "moment") for cell in row[width:]):
                        raise InputError("row_wider_than_header", self.source, row=number, cells=len(row), width=width)
                count += len(rows)
                check_size(self.source, count, len(positions))
                batches.append(text_columns(rows, positions))
        require_rows(self.source, count, len(positions))
        return [pa.chunked_array(chunks, pa.string()) for chunks in zip(*batches, strict=True)]


def _has_quotes(cells: Cells) -> bool:
    """Arrow leaves the quotes on a cell that starts with a space."""
    return is_text(cells) and any(cell.lstrip().startswith('"') for cell in cells.slice(0, 20).to_pylist())
