"""A text file's encoding, separator and rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.layout import HEAD_ROWS, Row, find_separator, split_rows
from wattsieve.readings.plans.plan import ContainerPlan

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
UTF_8 = "utf_8"

# What Excel saves, commonest first. A few words often fit several code pages equally well.
_ENCODINGS = [UTF_8, "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gbk"]
# A date as a formula, which a spreadsheet leaves alone. Enea also puts a zero byte on each side.
_FORMULA_DATE = re.compile(r'=""?\d{1,4}[-./]\d\d?[-./]\d')
_HEAD_CHARACTERS = 1 << 18
_SAMPLE_BYTES = 1 << 20


def find_encoding(content: bytes) -> str:
    """The name of the codec for a text, or for its first lines. Raises `ValueError` if it is not text."""
    is_wide = (
        content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        or content[:1000].count(0) > len(content[:1000]) / 5
    )
    if content.isascii() and not is_wide:
        return UTF_8
    from charset_normalizer import from_bytes

    # Digits read the same in every code page, and would drown the few words that differ. A lone sign is no word.
    lines = b"\n".join(islice((line for line in content.splitlines() if not line.isascii()), HEAD_ROWS))
    words = [word for word in re.findall(rb"[A-Za-z\x80-\xff][^\s\d,;]{3,}", lines) if not word.isascii()]
    sample = content[:4096] if is_wide else b" ".join(dict.fromkeys(words)) or lines
    candidates = [name for name in _ENCODINGS if name.startswith("utf_16") == is_wide]
    found = from_bytes(sample, cp_isolation=candidates, threshold=100, preemptive_behaviour=False)
    fits = [(name != UTF_8, m.chaos > 0.3, candidates.index(name)) for m in found for name in m.could_be_from_charset]
    if not fits:
        raise ValueError("it is not text")
    return candidates[min(fits)[-1]]


def decoded(content: bytes) -> str:
    """A short file's text, without a byte order mark. Raises `ValueError` if it is not text."""
    return content.decode(find_encoding(content)).removeprefix("\ufeff")


class TextFile:
    """A text file, perhaps compressed, that `source` names in messages.

    `head` is its start, and `numbered_rows` are its first rows, each with the number of the line that it ends on.
    """

    def __init__(self, path: Path, source: str, stated: ContainerPlan | None = None) -> None:
        self.path, self.source, self.stated = path, source, stated or ContainerPlan()
        self._compression = COMPRESSIONS.get(path.suffix.lower())
        with self.open_bytes() as file:
            start = file.read(_SAMPLE_BYTES)
        whole_lines = start if len(start) < _SAMPLE_BYTES else start[: start.rfind(b"\n")]
        name = self.stated.encoding
        self.encoding = codecs.lookup(name).name.replace("-", "_") if name else find_encoding(whole_lines)
        with self.open_text() as text:
            self.head = text.read(_HEAD_CHARACTERS)
        self.has_formula_dates = _FORMULA_DATE.search(self.head[:10_000]) is not None
        if self.has_formula_dates:
            self.head = self.head.replace("\0", "")
        if "\0" in self.head[:1000]:
            raise InputError("not_text", source)
        if re.match(r'\s*(\[\s*)?\{\s*"', self.head):
            raise InputError("json_file", source)
        if not re.search(r"[\r\n]", self.head.strip()) and len(re.findall(r";\d{8},\d\d:\d\d,", self.head)) > 1:
            raise InputError("rows_on_one_line", source)
        self.is_xml = re.match(r"\s*<(\?xml|!--|(\w+:)?(feed|entry)\b)", self.head) is not None
        delimited = "" if self.is_xml else self.head
        self.separator = self.stated.separator or find_separator(delimited)
        reader = split_rows(delimited, self.separator)
        self.numbered_rows: list[tuple[Row, int]] = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]

    @property
    def is_seekable(self) -> bool:
        """Whether a line can be found by its bytes, from anywhere in the file."""
        return self._compression is None and not self.encoding.startswith("utf_16")

    def open_bytes(self) -> pa.NativeFile:
        """The file's bytes, decompressed."""
        return pa.input_stream(str(self.path), compression=self._compression)

    def open_text(self) -> io.TextIOWrapper:
        """The file's text, without a byte order mark."""
        encoding = "utf-8-sig" if self.encoding == UTF_8 else self.encoding
        return io.TextIOWrapper(self.open_bytes(), encoding=encoding, errors="replace", newline="")

    def rows(self) -> Iterator[Row]:
        """Every row, one at a time."""
        with self.open_text() as file:
            yield from csv.reader(file, delimiter=self.separator, skipinitialspace=True)

    def rows_without_formulas(self) -> list[Row]:
        """Every row, with `="text"` as `text`."""
        with self.open_text() as file:
            lines = (line.replace("\0", "") for line in file)
            rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
            return [[re.sub(r'^="(.*)"$', r"\1", cell) for cell in row] for row in rows]
