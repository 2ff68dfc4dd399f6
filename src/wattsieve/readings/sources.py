"""The way in: paths or a pandas table, to a Recording."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from wattsieve.readings.choices import Choices
from wattsieve.readings.exports import read_tables
from wattsieve.readings.headers import header_unit
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.recording import Recording
from wattsieve.readings.research import refit
from wattsieve.readings.research.dat_folders import house_folders, is_channel_file, read_house_folder
from wattsieve.readings.research.nilmtk import HDF5_SUFFIXES, read_nilmtk
from wattsieve.readings.tables import (
    COMPRESSIONS,
    PARQUET_SUFFIXES,
    WORKBOOK_SUFFIXES,
    frame_table,
    open_table,
    reading_errors,
)
from wattsieve.runtime.errors import InputError
from wattsieve.runtime.progress import track

FilePath = str | os.PathLike[str]
Source = FilePath | Sequence[FilePath] | pd.DataFrame | pd.Series | Recording

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES, *HDF5_SUFFIXES)


def read_recording(source: Source, options: ReadOptions | None = None) -> Recording:
    """Read one home. Several files, or a folder of them, are merged by time."""
    options = options or ReadOptions()
    if isinstance(source, Recording):
        if options == ReadOptions():
            return source
        return replace(read_recording(source.to_frame(), options), source=source.source, origins=source.origins)
    if isinstance(source, pd.Series):
        return _read_frame(source.to_frame(_series_header(source.name)), options)
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, options)
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(given, Sequence) or not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("There is nothing to read. Give a path, a list of paths, or a pandas table with times.")
    paths = [Path(path) for path in given]
    name = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
    return _read_paths(paths, Choices(options, name))


def is_readings_file(path: Path) -> bool:
    """Whether a file in a folder looks like readings, and not like notes or an editor's leftovers."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    name = path.name.lower()
    is_aside = name.startswith((".", "~$", "licen", "notes")) or "readme" in name.replace("_", "")
    return inner.suffix.lower() in _TABLE_SUFFIXES and not is_aside and path.is_file()


def _series_header(name: object) -> str:
    """A Series is the mains, whatever it is called. Its name may still give the unit."""
    unit = header_unit(name) if isinstance(name, str) else None
    return f"mains ({unit.name})" if unit else "mains"


def _read_frame(frame: pd.DataFrame, options: ReadOptions) -> Recording:
    table = frame_table(frame)
    recording = read_tables([table], Choices(options, table.source))
    notes = tuple(dict.fromkeys([*map(str, frame.attrs.get("notes", ())), *recording.notes]))
    spans = tuple((int(start), int(end)) for start, end in frame.attrs.get("coarse_spans", ()))
    return replace(recording, notes=notes, coarse_spans=spans + recording.coarse_spans)


def _files_in(folder: Path) -> list[Path]:
    with reading_errors(folder):
        files = sorted(filter(is_readings_file, folder.iterdir()))
    if not files:
        raise InputError(f"{folder}: this folder has no CSV, Parquet, xlsx or HDF5 files. Give the files themselves.")
    return files


def _read_paths(paths: list[Path], choices: Choices) -> Recording:
    with reading_errors(choices.source):
        are_channels = all(map(is_channel_file, paths)) and len({path.parent for path in paths}) == 1
    if are_channels:
        return read_house_folder(paths[0].parent, choices, {path.stem for path in paths})
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112  (Path.is_dir raises on some names)
    data_sets = [folder for folder in folders if house_folders(folder)]
    files = [
        file for path in paths if path not in data_sets for file in (_files_in(path) if path in folders else [path])
    ]
    data_sets += [file for file in files if file.suffix.lower() in HDF5_SUFFIXES]
    if data_sets:
        if len({*data_sets, *files}) > 1:
            raise InputError(f"{data_sets[0]}: a research data set is read by itself. Give it without other files.")
        return (read_house_folder if data_sets[0] in folders else read_nilmtk)(data_sets[0], choices)
    files = list(dict.fromkeys(files))
    first = open_table(files[0])
    if refit.is_refit(first):
        return refit.read_refit([open_table(file) for file in refit.choose_files(files, choices)], choices)
    others = (open_table(file) for file in track(files[1:], "Reading files", len(files) - 1)) if files[1:] else ()
    return read_tables(chain([first], others), choices, are_several=len(files) > 1)
