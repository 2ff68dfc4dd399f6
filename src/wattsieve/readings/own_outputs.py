"""Recognise what wattsieve wrote, so that it is never taken for measurements."""

import csv
import re
import zipfile
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import REMAINDER, USE_NOTE, Recording
from wattsieve.readings.containers.tables import PARQUET_SUFFIXES, pandas_attrs

SPLIT, LIKELY_SPLIT, SPLIT_OF_USE = "a split", "most likely a split", "a split of a home with solar or a battery"
UNMARKED_SPLIT = "a split by an earlier version"
SPLIT_NOTE, UNMARKED_NOTE = Message("split_read_as_readings"), Message("split_is_unmarked")
USE_KEY = "mains_is_use"
_INTERVAL_COLUMNS = ["appliance", "start", "end"]
# Enough of each table's columns to tell it from any meter's export.
_TABLE_COLUMNS = {
    "a table of activations": {*_INTERVAL_COLUMNS, "minutes", "kwh", "complete", "verdict"},
    "a table of daily totals": {"date", "total_kwh", "known_hours", "missing_hours", "unsplit_hours"},
    "a fleet's summary": {"home", "status", "split_coverage", "mains_kwh"},
    "a fleet's load by hour": {"appliance", "hour", "homes", "fleet_kw"},
}
_HEAD_BYTES = 1 << 14
# How much of a file that may be a split is checked.
_SPLIT_ROWS, _SPLIT_BYTES = 1 << 16, 1 << 22


def output_kind(path: Path) -> str | None:
    """Which of wattsieve's outputs a file is, in words such as `SPLIT`. None for any other, or a damaged one."""
    with suppress(OSError, ValueError, csv.Error, pa.ArrowException, zipfile.BadZipFile):
        if path.is_file():
            return _parquet_kind(path) if path.suffix.lower() in PARQUET_SUFFIXES else _kind_by_content(path)
    return None


def _parquet_kind(path: Path) -> str | None:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        schema = file.schema_arrow
        if not (_has_split_columns(schema.names) and file.metadata.num_rows):
            return None
        head = next(file.iter_batches(_SPLIT_ROWS)).to_pandas()
    head.attrs = pandas_attrs(schema)
    if not is_split_frame(head):
        return None
    return SPLIT_OF_USE if has_use_as_mains(head.attrs) else UNMARKED_SPLIT if is_unmarked(head.attrs) else SPLIT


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
    if names[:1] == ["time"] and _has_split_columns(names) and (kind := _csv_kind(path, names)):
        return kind
    return next((kind for kind, columns in _TABLE_COLUMNS.items() if columns <= set(names)), None)


def marked_cells(watts: pa.Array, is_use: bool) -> pa.Array:
    """Float32 `watts` as text, with an extra trailing 0 on the first number, which marks a CSV file as a split.

    A second 0 says that they are the home's use, and not its draw from the grid.
    """
    cells = watts.cast(pa.string()).to_pylist()
    if (first := pc.index(watts.is_valid(), True).as_py()) >= 0:
        cells[first] = np.format_float_positional(np.float32(cells[first]), trim="0") + "0" * (1 + is_use)
    return pa.array(cells, pa.string())


def _csv_kind(path: Path, names: Sequence[str]) -> str | None:
    """The kind of split, or None, by whether the cells add up and are formatted as `write_blocks` does it.

    Most programs format them otherwise: pandas writes `90.0` for `90`, and spreadsheets drop the offset or round. But
    measurements in whole watts can match, so only the mark from `marked_cells` makes it certain.
    """
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), strings_can_be_null=True)
    with arrow_csv.open_csv(str(path), arrow_csv.ReadOptions(block_size=_SPLIT_BYTES), convert_options=as_text) as file:
        head = next(iter(file), None)
    if head is None:
        return None
    times, *cells = head.columns
    watts = [column.cast(pa.float32()) for column in cells]
    spelt = [column.cast(pa.string()) for column in watts]
    is_split = (
        pc.all(pc.match_substring_regex(times, r"^[\d-]{10} [\d:]{8}\+00:00$")).as_py() is True
        and cells[1:] == spelt[1:]
        and _adds_up(pa.table(watts, names[1:]).to_pandas())
    )
    mains = {LIKELY_SPLIT: spelt[0], SPLIT: marked_cells(watts[0], False), SPLIT_OF_USE: marked_cells(watts[0], True)}
    return next((kind for kind, marked in mains.items() if is_split and cells[0] == marked), None)


def is_split_frame(frame: pd.DataFrame) -> bool:
    """Whether a pandas table came from a split, by its `attrs`, and still holds that split's columns."""
    return _marks_a_split(frame.attrs) and _has_split_columns(list(frame.columns)) and _adds_up(frame)


def _marks_a_split(attrs: Mapping[Hashable, Any]) -> bool:
    """The marks of `disaggregate`, of `write_blocks`, and of `read` on a split."""
    is_written = attrs.keys() - {USE_KEY} == {"zone", "switches"}
    return "verdicts" in attrs or is_written or SPLIT_NOTE in str(attrs.get("notes"))


def has_use_as_mains(attrs: Mapping[Hashable, Any]) -> bool:
    """Whether a split's `attrs` say that it is of a home with solar or a battery."""
    return bool(attrs.get(USE_KEY)) or USE_NOTE in str(attrs.get("notes"))


def is_unmarked(attrs: Mapping[Hashable, Any]) -> bool:
    """Whether a split's `attrs` are those of 0.1.0, which are the same with and without solar or a battery."""
    return not (USE_KEY in attrs or "loads" in attrs or SPLIT_NOTE in str(attrs.get("notes")))


def _has_split_columns(names: Sequence[object]) -> bool:
    names = [name for name in names if name != "time"]
    return len(names) > 2 and (names[0], names[-1]) == ("mains", REMAINDER)


@np.errstate(all="ignore")
def _adds_up(frame: pd.DataFrame) -> bool:
    """Whether each row has no parts, or has all of them, none negative and with the mains as their sum."""
    table = frame.iloc[:_SPLIT_ROWS].drop(columns=["time", "solar"], errors="ignore")
    if not all(dtype.kind in "fi" for dtype in table.dtypes):
        return False
    watts = table.to_numpy(np.float64, na_value=np.nan)
    watts = watts[~np.isnan(watts[:, 1:]).all(axis=1)]
    mains, parts = watts[:, 0], watts[:, 1:]
    return bool((parts >= 0).all() and np.allclose(parts.sum(axis=1), mains, rtol=1e-5, atol=1e-3))


def require_measured(recording: Recording) -> Recording:
    """`recording` itself, unless its appliances are a split's estimates, which nothing may learn from or score by."""
    if SPLIT_NOTE in recording.notes:
        raise InputError("split_given_as_submeters", recording.source, remainder=REMAINDER)
    return recording
