"""Writes that either finish or leave the earlier file as it was."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wattsieve.runtime.errors import InputError


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it into place once the block has written it."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: this is a folder or a device, not a file. Name a file to write.")
    scratch = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # A private file stays private when it is replaced.
        scratch.touch(mode=target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"{path}: cannot write it ({cause}). Free some space or choose another place; any earlier file is intact."
        ) from error


def refuse_overwriting(output: Path, inputs: Iterable[Path | None]) -> None:
    """Stop before an output replaces one of the inputs."""
    for source in inputs:
        if source is not None and output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"{output}: this is also an input, and writing would destroy it. Choose another output.")


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
