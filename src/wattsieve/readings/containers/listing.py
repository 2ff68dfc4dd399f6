"""Which files a user's paths stand for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.archives import archive_of, members, unpacked
from wattsieve.readings.containers.tables import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, reading_errors
from wattsieve.readings.containers.text_files import COMPRESSIONS
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.own_outputs import LIKELY_SPLIT, SPLIT, SPLIT_OF_USE, UNMARKED_SPLIT, output_kind
from wattsieve.readings.research.dat_folders import house_folders, is_channel_file
from wattsieve.readings.research.nilmtk import HDF5_SUFFIXES

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES, *HDF5_SUFFIXES)
# In the order in which a folder's files are preferred.
_SUFFIX_TIERS = (_TABLE_SUFFIXES, (".xml", ".db"), (".zip",))
# Every ending that a file of readings may have.
ENDINGS = frozenset(COMPRESSIONS).union(*_SUFFIX_TIERS)


@dataclass(frozen=True)
class Listing:
    """The files and data-set folders to read, as `paths`.

    `left_out` says what each skipped output of wattsieve is. `splits` are the kinds of `paths`, if they are splits.
    `passed_over` are the XML files, databases and archives that are not read, since other readings lie beside them.
    """

    paths: list[Path]
    left_out: dict[Path, str]
    splits: set[str | None]
    passed_over: list[Path]


def list_readings(paths: Sequence[Path]) -> Listing:
    """Open folders and zip archives, and leave out wattsieve's outputs. Splits are read only if nothing else is."""
    # A shell's `*` also names the files that SQLite keeps beside a database.
    companions = {Path(f"{path}-{ending}") for path in paths for ending in ("wal", "shm")}
    aside: list[Path] = []
    kinds = {file: _output_kind(file) for path in paths if path not in companions for file in _contents(path, aside)}
    are_splits = None not in kinds.values()
    wanted = (SPLIT, LIKELY_SPLIT, SPLIT_OF_USE, UNMARKED_SPLIT) if are_splits else (None,)
    kept = [file for file, kind in kinds.items() if kind in wanted]
    left_out = {file: kind for file, kind in kinds.items() if kind and kind not in wanted}
    if not kept:
        file, kind = next(iter(left_out.items()))
        raise InputError("output_given_as_readings", file, kind=kind)
    splits = {kinds[file] for file in kept} - {None}
    return Listing(kept, left_out, splits, [file for file in aside if file not in kinds and file not in paths])


def files_read(source: object, options: ReadOptions) -> list[Path]:
    """Every file that reading one home's `source` may open, with its plan and weather, for `refuse_overwriting`."""
    files = [Path(path) for path in (options.plan, options.weather) if isinstance(path, str | os.PathLike)]
    given = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    paths = [Path(path) for path in given if isinstance(path, str | os.PathLike)]
    if not paths:
        return files
    listing = list_readings(paths)
    # A file that is left out on a guess may be measurements after all.
    files += [archive_of(file) or file for file, kind in listing.left_out.items() if kind == LIKELY_SPLIT]
    for path in listing.paths:
        with reading_errors(path):
            houses = house_folders(path.parent if is_channel_file(path) else path).values()
            files += [file for house in houses for file in house.glob("*.dat")] or [archive_of(path) or path]
    return files


def _output_kind(path: Path) -> str | None:
    if not archive_of(path):
        return output_kind(path)
    with reading_errors(path), unpacked(path) as copy:
        return output_kind(copy)


def _contents(path: Path, passed_over: list[Path]) -> list[Path]:
    """The files of readings in a folder or a zip archive. Any other file or a data set's folder stands for itself.

    Files that may hold readings and are not chosen are added to `passed_over`.
    """
    with reading_errors(path):
        if path.suffix.lower() == ".zip" and path.is_file() and not output_kind(path):
            inside = members(path)
            files = _readings_among([file for file in inside if file.suffix.lower() not in HDF5_SUFFIXES], passed_over)
            # Some meter data providers give the one file in an archive no usual ending.
            if not files and len(inside) == 1 and inside[0].suffix.lower() not in (".pdf", *HDF5_SUFFIXES):
                return inside
            if not files:
                raise InputError("archive_without_readings", path)
            return files
        if not path.is_dir() or house_folders(path):
            return [path]
        files = _readings_among([file for file in path.iterdir() if file.is_file()], passed_over)
    if not files:
        raise InputError("folder_without_readings", path)
    return [inner for file in files for inner in _contents(file, passed_over)]


def _readings_among(files: Sequence[Path], passed_over: list[Path]) -> list[Path]:
    """The tables among `files`. XML, databases and archives count only without any: they tend to hold the same."""
    tiers = (sorted(file for file in files if _is_readings_file(file, suffixes)) for suffixes in _SUFFIX_TIERS)
    chosen = next(filter(None, tiers), [])
    passed_over.extend(file for later in tiers for file in later)
    return chosen


def _is_readings_file(path: Path, suffixes: Sequence[str]) -> bool:
    """Whether a file's name looks like readings, and not like notes or an editor's leftovers."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    name = path.name.lower()
    is_aside = name.startswith((".", "~$", "licen", "notes")) or "readme" in name.replace("_", "")
    return inner.suffix.lower() in suffixes and not is_aside
