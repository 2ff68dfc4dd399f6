"""Writes that either finish or leave the earlier file as it was."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wattsieve.core.errors import InputError


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it into place once the block has written it."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is a folder or a device, not a file. Name a file to write.")
        scratch = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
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
    """Stop before an output replaces one of these files, under any name. `files_read` lists those of a home."""
    for source in filter(None, inputs):
        try:
            # As `atomic_output` resolves it: `missing/../week.csv` does not exist, yet leads to `week.csv`.
            is_same = Path(os.path.realpath(output)).samefile(source)
        except OSError:
            continue
        if is_same:
            raise InputError(f"{output}: this is also an input, and writing would destroy it. Choose another output.")


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
