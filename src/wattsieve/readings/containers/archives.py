"""Files inside a zip archive. A path goes on through the archive as through a folder: `usage.zip/2024/may.csv`."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wattsieve.core.errors import InputError

MOST_ARCHIVE_BYTES = 4_000_000_000
MOST_ARCHIVE_FILES = 5_000


def archive_of(path: Path) -> Path | None:
    """The zip archive that `path` lies in, if any."""
    return next((parent for parent in path.parents if parent.suffix.lower() == ".zip" and parent.is_file()), None)


def _entries(path: Path, archive: zipfile.ZipFile) -> dict[Path, zipfile.ZipInfo]:
    entries = archive.infolist()
    if len(entries) > MOST_ARCHIVE_FILES or sum(entry.file_size for entry in entries) > MOST_ARCHIVE_BYTES:
        raise InputError("archive_too_large", path, gigabytes=MOST_ARCHIVE_BYTES // 10**9, files=MOST_ARCHIVE_FILES)
    names = {entry: entry.filename.replace("\\", "/").lstrip("/") for entry in entries if not entry.is_dir()}
    return {path / name: entry for entry, name in names.items() if "__MACOSX" not in name.split("/")}


def members(path: Path) -> list[Path]:
    """The files in an archive, at any depth, without what macOS adds. Stops if they are too many or too large."""
    with zipfile.ZipFile(path) as archive:
        return list(_entries(path, archive))


@contextmanager
def unpacked(member: Path) -> Iterator[Path]:
    """A private, temporary copy of a file that lies in an archive."""
    path = archive_of(member) or member
    with tempfile.TemporaryDirectory(prefix="wattsieve-", ignore_cleanup_errors=True) as folder:
        with zipfile.ZipFile(path) as archive:
            entries = _entries(path, archive)
            if member not in entries:
                raise InputError("no_such_file", member)
            # A database keeps its newest rows in a log beside it.
            for file in {member, Path(f"{member}-wal")} & entries.keys():
                try:
                    with archive.open(entries[file]) as packed, Path(folder, file.name).open("wb") as copy:
                        shutil.copyfileobj(packed, copy)
                except RuntimeError as error:
                    raise InputError("archive_locked", path) from error
        yield Path(folder, member.name)
