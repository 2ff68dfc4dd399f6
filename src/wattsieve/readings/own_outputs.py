"""Recognise what wattsieve wrote, so that it is never taken for measurements."""

import csv
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wattsieve.readings.names import REMAINDER
from wattsieve.readings.recording import Recording, is_input
from wattsieve.readings.tables import PARQUET_SUFFIXES
from wattsieve.runtime.errors import InputError

SPLIT = "a split"
_ESTIMATE = "estimate"
_INTERVAL_COLUMNS = ["appliance", "start", "end"]
# Enough of each table's columns to tell it from any meter's export.
_TABLE_COLUMNS = {
    "a table of activations": {*_INTERVAL_COLUMNS, "minutes", "kwh", "complete", "verdict"},
    "a table of daily totals": {"date", "total_kwh", "known_hours", "missing_hours", "unsplit_hours"},
    "a fleet's summary": {"home", "status", "split_coverage", "mains_kwh"},
    "a fleet's load by hour": {"appliance", "hour", "homes", "fleet_kw"},
}
_HEAD_BYTES = 1 << 14
_BLOCK_ROWS = 1 << 14


def output_kind(path: Path) -> str | None:
    """Which of wattsieve's outputs a file is, in words such as `SPLIT`. None for any other, or a damaged one."""
    with suppress(OSError, ValueError, csv.Error, pa.ArrowException, zipfile.BadZipFile):
        if path.is_file():
            return _parquet_kind(path) if path.suffix.lower() in PARQUET_SUFFIXES else _kind_by_content(path)
    return None


def _parquet_kind(path: Path) -> str | None:
    with pq.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if name != "time"]
        blocks = (batch.to_pandas()[names] for batch in file.iter_batches(_BLOCK_ROWS, columns=names))
        return SPLIT if _is_split(names, blocks) else None


def _kind_by_content(path: Path) -> str | None:
    with pa.input_stream(str(path)) as file:
        head = file.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")
    if head.startswith("PK\3\4"):
        with zipfile.ZipFile(path) as archive:
            return "a model" if "model.json" in archive.namelist() else None
    if path.suffix.lower() in (".html", ".htm") and head.lstrip().startswith("<"):
        return "a web page"
    if head.startswith("This is a simulated household"):
        return "the demo's note"
    # A spreadsheet may have saved the table again, with its own separator.
    names = next(csv.reader([re.sub(r"[;\t]", ",", re.split(r"[\r\n]", head)[0])]), [])
    if names == _INTERVAL_COLUMNS:
        return "a table of marked intervals"
    if names[:1] == ["time"] and _is_split(names[1:], _csv_blocks(path)):
        return SPLIT
    return next((kind for kind, columns in _TABLE_COLUMNS.items() if columns <= set(names)), None)


def _csv_blocks(path: Path) -> Iterator[pd.DataFrame]:
    with pa.input_stream(str(path)) as file:
        yield from pd.read_csv(file, usecols=lambda name: name != "time", dtype=float, chunksize=_BLOCK_ROWS)


def is_split_frame(frame: pd.DataFrame) -> bool:
    """Whether a pandas table is a split, with its times in the index or in a column `time`."""
    watts = frame.loc[:, [name != "time" for name in frame.columns]]
    blocks = (watts.iloc[first : first + _BLOCK_ROWS] for first in range(0, len(watts), _BLOCK_ROWS))
    return _is_split(list(watts.columns), blocks)


@np.errstate(all="ignore")
def _is_split(names: Sequence[object], blocks: Iterable[pd.DataFrame]) -> bool:
    """Whether these columns are `mains`, a model's estimates and their remainder.

    A CSV file has no room for a mark, and measurements may have the same header and add up too. The digits tell them
    apart: estimates fill a float32, where a meter rounds to a milliwatt or more, and a mean of readings fills a
    float64. Only the blocks up to the first estimate are read.
    """
    if len(names) < 3 or (names[0], names[-1]) != ("mains", REMAINDER):
        return False
    has_run = False
    for block in blocks:
        if not all(dtype.kind in "fi" for dtype in block.dtypes):
            return False
        watts = block.to_numpy(np.float64, na_value=np.nan)
        watts = watts[~np.isnan(watts[:, 1:]).all(axis=1)]
        mains, parts = watts[:, 0], watts[:, 1:]
        if not ((parts >= 0).all() and np.allclose(parts.sum(axis=1), mains, rtol=1e-6, atol=1e-5)):
            return False
        values = np.unique(parts)
        shortest = pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()
        if not ((values == values.astype(np.float32)) | np.isclose(values, shortest, rtol=1e-12, atol=0)).all():
            return False
        has_run |= bool(parts[:, :-1].any())
        if has_run and (shortest != shortest.round(3)).any():
            return True
    return not has_run


def as_estimates(split: Recording) -> Recording:
    """The recording of a split, with `origins` that say which of its columns were never measured."""
    origins = (
        replace(origin, role=_ESTIMATE) if origin.channel and not is_input(origin.channel) else origin
        for origin in split.origins
    )
    return replace(split, origins=tuple(origins))


def require_measured(recording: Recording) -> Recording:
    """`recording` itself, unless its appliances are a split's estimates, which nothing may learn from or score by."""
    if any(origin.role == _ESTIMATE for origin in recording.origins):
        raise InputError(
            f"{recording.source}: this is a split, so its appliances are estimates and not submeters. Give the "
            f"measured readings. If these are measured, delete their column '{REMAINDER}'."
        )
    return recording
