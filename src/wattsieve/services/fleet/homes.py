"""Which homes a folder holds."""

import posixpath
from pathlib import Path

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.listing import ENDINGS
from wattsieve.readings.own_outputs import output_kind
from wattsieve.services.fleet.locations import Location, storage_errors


def home_name(entry: str) -> str:
    """A home is named after its folder, or after its file without the ending."""
    stem, ending = posixpath.splitext(entry)
    return home_name(stem) if ending.lower() in ENDINGS else entry


def own_output(path: Path) -> str | None:
    """Which of wattsieve's outputs a file is, or a folder holds with nothing else. None if it may be a home."""
    files = sorted(file for file in path.iterdir() if file.name[0] != ".") if path.is_dir() else [path]
    return output_kind(files[0]) if files and all(map(output_kind, files)) else None


def list_entries(folder: Location) -> list[str]:
    """The files and folders that are homes, in order of the homes' names."""
    with storage_errors(str(folder)):
        is_folder = folder.is_folder()
        # Hidden files, and markers such as Spark's _SUCCESS, are not homes.
        entries = [name for name in folder.entries() if name[0] != "." and name != "_SUCCESS"] if is_folder else []
    if not entries:
        raise InputError("homes_folder_empty" if is_folder else "homes_folder_missing", folder)
    return sorted(entries, key=lambda entry: (home_name(entry), entry))
