"""Files anywhere that fsspec reaches, handed to code that knows only local paths."""

import posixpath
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import fsspec
from fsspec.implementations.local import LocalFileSystem

from wattsieve.runtime.errors import InputError
from wattsieve.runtime.outputs import atomic_output

_SCRATCH_NAME = re.compile(r"\.[0-9a-f]{12}\.part(\.\w+)?")


@dataclass(frozen=True)
class Location:
    """A file or a folder. It prints as its path alone, because a URL may hold a password."""

    filesystem: fsspec.AbstractFileSystem
    path: str

    @classmethod
    def parse(cls, url: str) -> "Location":
        if "://" not in url:
            return cls(LocalFileSystem(), Path(url).expanduser().resolve().as_posix())
        with storage_errors(re.sub(r"//[^/]*@", "//", url)):
            filesystem, path = fsspec.url_to_fs(url)
        return cls.parse(path) if isinstance(filesystem, LocalFileSystem) else cls(filesystem, path)

    def __str__(self) -> str:
        return self.path or "/"

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, posixpath.join(self.path, name))

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, LocalFileSystem)

    def holds(self, other: "Location") -> bool:
        """Whether `other` is this folder or lies within it."""
        inside = posixpath.join(other.path, "").startswith(posixpath.join(self.path, ""))
        return inside and self.filesystem == other.filesystem

    def entries(self) -> list[str]:
        """The names in this folder."""
        paths = (path.rstrip("/") for path in self.filesystem.ls(self.path, detail=False))
        # An object store may list a folder's own marker.
        return [posixpath.basename(path) for path in paths if path != self.path.rstrip("/")]

    def make_folder(self) -> None:
        self.filesystem.makedirs(self.path, exist_ok=True)

    def remove(self) -> None:
        if self.filesystem.exists(self.path):
            self.filesystem.rm_file(self.path)

    def remove_scratch(self) -> None:
        """Clear this folder of what killed writers left half written."""
        for name in filter(_SCRATCH_NAME.fullmatch, self.entries()):
            (self / name).remove()

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """Yield this file or folder as a local path: itself, or else a temporary copy."""
        if self.is_local:
            yield Path(self.path)
            return
        with TemporaryDirectory(prefix="wattsieve-") as folder:
            copy = Path(folder, posixpath.basename(self.path))
            for path in self.filesystem.find(self.path) or [self.path]:
                target = (copy / posixpath.relpath(f"/{path.lstrip('/')}", f"/{self.path.lstrip('/')}")).resolve()
                if not target.is_relative_to(Path(folder).resolve()):
                    raise InputError(f"{path}: this name leads out of its folder. Rename the file.")
                target.parent.mkdir(parents=True, exist_ok=True)
                self.filesystem.get_file(path, str(target))
            yield copy

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield a local path for a writer that is itself atomic. The file is here once the block ends."""
        if self.is_local:
            yield Path(self.path)
            return
        with TemporaryDirectory(prefix="wattsieve-") as folder:
            copy = Path(folder, posixpath.basename(self.path))
            yield copy
            scratch = posixpath.join(posixpath.dirname(self.path), f".{secrets.token_hex(6)}.part")
            with storage_errors(str(self)):
                self.filesystem.put_file(str(copy), scratch)
                self.filesystem.mv(scratch, self.path)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path, which replaces this file once the block has written it."""
        with self.staging() as path, atomic_output(path) as scratch:
            yield scratch


@contextmanager
def storage_errors(place: str) -> Iterator[None]:
    """Report a failure to reach `place` as bad input. Each storage library has exceptions of its own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        raise InputError(
            f"{place}: cannot use this place ({cause}). Check the path, its permissions, and for a URL that "
            "fsspec's package for that storage is installed."
        ) from error
