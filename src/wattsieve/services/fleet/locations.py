"""Local and remote files through fsspec, with temporary local copies for code that needs a path."""

import os
import posixpath
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import fsspec
from fsspec.implementations.cached import CachingFileSystem
from fsspec.implementations.local import LocalFileSystem

from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output

_SCRATCH_NAME = re.compile(r"\.[0-9a-f]{12}\.part(\.\w+)?")
# Hadoop marks a folder with an empty object beside it, whose name has this ending.
_HADOOP_MARKER = "_$folder$"


@dataclass(frozen=True)
class Location:
    """A file or a folder. It prints as its path alone, because a URL may hold a password."""

    filesystem: fsspec.AbstractFileSystem
    path: str

    @classmethod
    def parse(cls, url: str) -> "Location":
        """The location of a local path or an fsspec URL. Local paths have `~` and symbolic links resolved."""
        if "://" not in url:
            return cls(LocalFileSystem(), Path(os.path.realpath(Path(url).expanduser())).as_posix())
        with storage_errors(re.sub(r"//[^/]*@", "//", url)):
            filesystem, path = fsspec.url_to_fs(url)
        return cls.parse(path) if isinstance(filesystem, LocalFileSystem) else cls(filesystem, path)

    def __str__(self) -> str:
        return self.path or "/"

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, posixpath.join(self.path, name))

    @property
    def is_local(self) -> bool:
        """Whether it is on this machine's own file system."""
        return isinstance(self.filesystem, LocalFileSystem)

    @property
    def name(self) -> str:
        """The last part of the path."""
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Location":
        """The folder that holds it. The root is its own parent."""
        return Location(self.filesystem, posixpath.dirname(self.path))

    @property
    def parents(self) -> list["Location"]:
        """All the folders above it, nearest first."""
        return [] if self.parent == self else [self.parent, *self.parent.parents]

    @property
    def real(self) -> "Location":
        """The same location with caching layers and links resolved, so that two names for it compare equal."""
        if isinstance(self.filesystem, CachingFileSystem):
            return Location(self.filesystem.fs, self.path).real
        return Location.parse(self.path) if self.is_local else Location(self.filesystem, self.path.rstrip("/"))

    def exists(self) -> bool:
        """Whether a file or a folder is there."""
        return bool(self.filesystem.exists(self.path))

    def is_folder(self) -> bool:
        """Whether it is a folder, or in an object store a prefix of other keys."""
        return bool(self.filesystem.isdir(self.path))

    def entries(self) -> list[str]:
        """The names in this folder now, without the markers that stand for folders in an object store."""
        self.real.filesystem.invalidate_cache()
        paths = {path.rstrip("/") for path in self.filesystem.ls(self.path, detail=False)} - {self.path.rstrip("/")}
        return [posixpath.basename(path) for path in paths if not path.endswith(_HADOOP_MARKER)]

    def _files(self) -> list[str]:
        """The paths of this file, or of all the files under this folder, without the markers of folders."""
        paths = self.filesystem.find(self.path) or [self.path]
        folders = {parent.path for path in paths for parent in Location(self.filesystem, path).parents}
        return [path for path in paths if path not in folders and not path.endswith(("/", _HADOOP_MARKER))]

    def make_folder(self) -> None:
        """Create this folder and any missing parents."""
        self.filesystem.makedirs(self.path, exist_ok=True)

    def remove(self) -> None:
        """Delete this file, if it exists."""
        with suppress(FileNotFoundError):
            if self.exists():
                self.filesystem.rm_file(self.path)

    def remove_scratch(self) -> None:
        """Delete the temporary files that killed runs left in this folder."""
        for name in filter(_SCRATCH_NAME.fullmatch, self.entries()):
            (self / name).remove()

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """Yield this file or folder as a local path: itself, or else a temporary copy."""
        if self.is_local:
            yield Path(self.path)
            return
        with TemporaryDirectory(prefix="wattsieve-") as folder:
            copy, paths = Path(folder, self.name), self._files()
            if not paths:
                copy.mkdir()
            for path in paths:
                target = (copy / posixpath.relpath(f"/{path.lstrip('/')}", f"/{self.path.lstrip('/')}")).resolve()
                if not target.is_relative_to(Path(folder).resolve()):
                    raise InputError("name_leaves_folder", path)
                target.parent.mkdir(parents=True, exist_ok=True)
                self.filesystem.get_file(path, str(target))
            yield copy

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a local scratch path, which replaces this file once the block has written it."""
        if self.is_local:
            with atomic_output(self.path) as path:
                yield path
            return
        with TemporaryDirectory(prefix="wattsieve-") as folder:
            copy = Path(folder, self.name)
            yield copy
            scratch = (self.parent / f".{secrets.token_hex(6)}.part").path
            with storage_errors(str(self)):
                self.filesystem.put_file(str(copy), scratch)
                self.filesystem.mv(scratch, self.path)


@contextmanager
def storage_errors(place: str) -> Iterator[None]:
    """Report a failure to reach `place` as bad input. Each storage library has exceptions of its own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        raise InputError("storage_failed", place, error=cause) from error
