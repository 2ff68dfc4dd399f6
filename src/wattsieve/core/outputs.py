"""Safe output files: atomic writes, no overwriting of inputs, and no formulas in spreadsheets."""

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
            raise InputError("output_not_a_file", path)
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
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise InputError("output_unwritable", path, error=cause) from error


def refuse_overwriting(output: Path, inputs: Iterable[Path | None]) -> None:
    """Raise `InputError` if `output` is the same file as any of `inputs`, by any name or link. None is skipped."""
    for source in filter(None, inputs):
        try:
            # As `atomic_output` resolves it: `missing/../week.csv` does not exist, yet leads to `week.csv`.
            is_same = Path(os.path.realpath(output)).samefile(source)
        except OSError:
            continue
        if is_same:
            raise InputError("output_is_input", output)


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
