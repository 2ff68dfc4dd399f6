"""Consecutive blocks of a Recording, streamed to CSV or Parquet."""

import csv
import io
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from wattsieve.core.arrays import Floats
from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output, spreadsheet_text
from wattsieve.core.recording import REMAINDER, USE_NOTE, Recording
from wattsieve.core.threads import parallel_stream
from wattsieve.readings.own_outputs import USE_KEY, marked_cells

_CSV_ROWS = 1 << 16
_PARQUET_ROWS = 1 << 20


def check_output_suffix(path: str | os.PathLike[str]) -> None:
    """Stop unless `write_blocks` can write this kind of file."""
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise InputError("unknown_output_suffix", path)


def write_blocks(blocks: Iterable[Recording], path: str | os.PathLike[str]) -> None:
    """Write `time` in UTC, then the channels in watts. A gap is an empty cell. The file is whole or untouched."""
    check_output_suffix(path)
    with atomic_output(path) as scratch:
        remaining = iter(blocks)
        first = next(remaining, None)
        if first is None:
            raise InputError("no_rows_to_write", path)
        write = _write_csv if Path(path).suffix.lower() == ".csv" else _write_parquet
        write(first, itertools.chain([first], remaining), scratch)


def _pieces(blocks: Iterable[Recording], rows: int) -> Iterator[Recording]:
    return (block.rows(first, first + rows) for block in blocks for first in range(0, len(block), rows))


def _nullable(watts: Floats) -> pa.Array:
    values = np.ascontiguousarray(watts, dtype=np.float32)
    known = np.packbits(~np.isnan(values), bitorder="little")
    return pa.Array.from_buffers(pa.float32(), len(values), [pa.py_buffer(known), pa.py_buffer(values)])


def _write_parquet(first: Recording, blocks: Iterable[Recording], path: Path) -> None:
    import pyarrow.parquet as pq

    names = list(first.channels)
    time = pa.field("time", pa.timestamp("ms", "UTC"), nullable=False)
    marks = {USE_KEY: USE_NOTE in first.notes} if USE_NOTE in first.notes or names[-1] == REMAINDER else {}
    # pandas restores this key as the frame's `attrs`.
    attrs = {"PANDAS_ATTRS": json.dumps({"zone": first.zone, "switches": sorted(first.switches), **marks})}
    schema = pa.schema([time, *((name, pa.float32()) for name in names)], attrs)
    encoding = {"time": "DELTA_BINARY_PACKED"}
    with pq.ParquetWriter(
        path, schema, use_dictionary=False, write_statistics=["time"], column_encoding=encoding
    ) as writer:
        for piece in _pieces(blocks, _PARQUET_ROWS):
            columns = [pa.array(piece.seconds * 1000, time.type), *(_nullable(piece.channels[name]) for name in names)]
            writer.write_table(pa.table(columns, schema=schema))


def _write_csv(first: Recording, blocks: Iterable[Recording], path: Path) -> None:
    names = list(first.channels)

    def encode(piece: Recording) -> pa.Buffer:
        # Arrow formats a time with no zone many times faster than one with a zone.
        clock = pa.array(piece.seconds, pa.timestamp("s")).cast(pa.string())
        columns = [pc.binary_join_element_wise(clock, "+00:00", "")]
        # Each float32 gets the fewest digits that read back as the same number.
        columns += [_nullable(piece.channels[name]) for name in names]
        if piece.start_s == first.start_s and names[-1] == REMAINDER:
            columns[1] = marked_cells(columns[1], USE_NOTE in first.notes)
        text = pa.BufferOutputStream()
        options = arrow_csv.WriteOptions(include_header=False, quoting_style="none", batch_size=8192)
        arrow_csv.write_csv(pa.table(columns, names=["time", *names]), text, options)
        return text.getvalue()

    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(["time", *map(spreadsheet_text, names)])
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        for text in parallel_stream(encode, _pieces(blocks, _CSV_ROWS)):
            file.write(text)
