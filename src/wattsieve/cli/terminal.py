"""Escapes control characters in output, so that a file, column or tariff name cannot send codes to the terminal."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# ASCII and Latin-1 controls, Unicode's line breaks, and the marks that reorder the rest of a line.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str, keep: str = "") -> str:
    r"""`text` with each control character spelt out, as in `\x1b`, except for those in `keep`."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


class _TextOnly:
    """A stream that spells out control characters, except for line feeds and tabs."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def write(self, text: str) -> int:
        self.stream.write(visible(text, keep="\n\t"))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def unfiltered(stream: TextIO | _TextOnly) -> TextIO:
    """The stream under `text_only`, for Rich's own codes. Pass users' text through `visible` first."""
    return stream.stream if isinstance(stream, _TextOnly) else stream


@contextmanager
def text_only() -> Iterator[None]:
    """Inside the block, stdout and stderr spell out control characters and whatever they cannot encode."""
    stdout, stderr = (stream and cast(TextIO, _TextOnly(unfiltered(stream))) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield
