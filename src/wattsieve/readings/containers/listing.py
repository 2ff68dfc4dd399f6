"""Which files a user's paths stand for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.tables import COMPRESSIONS, PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, reading_errors
from wattsieve.readings.own_outputs import LIKELY_SPLIT, SPLIT, output_kind
from wattsieve.readings.research.dat_folders import house_folders, is_channel_file
from wattsieve.readings.research.nilmtk import HDF5_SUFFIXES

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES, *HDF5_SUFFIXES)


@dataclass(frozen=True)
class Listing:
    """The files and data-set folders to read, as `paths`.

    `left_out` says what each skipped output of wattsieve is. `are_splits` is true if `paths` are themselves splits.
    """

    paths: list[Path]
    left_out: dict[Path, str]
    are_splits: bool


def list_readings(paths: Sequence[Path]) -> Listing:
    """Open the folders, and leave out wattsieve's outputs. Splits are read only where there is nothing else."""
    kinds = {file: output_kind(file) for path in paths for file in _contents(path)}
    are_splits = None not in kinds.values()
    wanted = (SPLIT, LIKELY_SPLIT) if are_splits else (None,)
    kept = [file for file, kind in kinds.items() if kind in wanted]
    left_out = {file: kind for file, kind in kinds.items() if kind and kind not in wanted}
    if not kept:
        file, kind = next(iter(left_out.items()))
        raise InputError("output_given_as_readings", file, kind=kind)
    return Listing(kept, left_out, are_splits)


def files_read(source: object) -> list[Path]:
    """Every file that reading one home's `source` may open, for `refuse_overwriting`. A pandas table has none."""
    given = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    paths = [Path(path) for path in given if isinstance(path, str | os.PathLike)]
    if not paths:
        return []
    listing = list_readings(paths)
    # A file that is left out on a guess may be measurements after all.
    files = [file for file, kind in listing.left_out.items() if kind == LIKELY_SPLIT]
    for path in listing.paths:
        with reading_errors(path):
            houses = house_folders(path.parent if is_channel_file(path) else path).values()
            files += [file for house in houses for file in house.glob("*.dat")] or [path]
    return files


def _contents(path: Path) -> list[Path]:
    """A folder's files of readings. A file or a data set's folder stands for itself."""
    with reading_errors(path):
        if not path.is_dir() or house_folders(path):
            return [path]
        files = sorted(filter(_is_readings_file, path.iterdir()))
    if not files:
        raise InputError("folder_without_readings", path)
    return files


def _is_readings_file(path: Path) -> bool:
    """Whether a file in a folder looks like readings, and not like notes or an editor's leftovers."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    name = path.name.lower()
    is_aside = name.startswith((".", "~$", "licen", "notes")) or "readme" in name.replace("_", "")
    return inner.suffix.lower() in _TABLE_SUFFIXES and not is_aside and path.is_file()
