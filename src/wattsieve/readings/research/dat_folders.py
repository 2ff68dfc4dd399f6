"""UK-DALE and REDD: a folder a house, with `labels.dat` and a file of Unix time and watts for each channel."""

import bisect
import mmap
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import multimode

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.readings.columns.headers import PREFERRED, SPECIFIC, Column, submeter_name
from wattsieve.readings.columns.units import VOLT_AMPERE, WATT
from wattsieve.readings.containers.numbers import parse_numbers
from wattsieve.readings.containers.tables import reading_errors
from wattsieve.readings.context import ReadContext
from wattsieve.readings.parsed import Values
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.research.houses import Channel, choose_house, house_number, read_channels
from wattsieve.readings.series.grid import Span
from wattsieve.readings.time.times import HOUR_MS, SECOND_MS

# REDD's rows are only roughly in order, so the search for a span reaches this far beyond it.
_DISORDER_MS = 6 * HOUR_MS
_LONGEST_LINE = 200
_PIECE_BYTES = 1 << 23
_UKDALE_PERIOD_S, _REDD_PERIOD_S = 6, 3
_LABELS = {"solar": "solar_thermal_pump"}


def house_folders(folder: Path) -> dict[int, Path]:
    """The houses in a folder, which may itself be one. Empty if it is not this kind of data set."""
    found = [folder / "labels.dat"] if (folder / "labels.dat").is_file() else []
    found = found or [*folder.glob("house_*/labels.dat"), *folder.glob("low_freq/house_*/labels.dat")]
    return {house_number(path.resolve().parent.name, r"\D*(\d+)") or 1: path.parent for path in found}


def is_channel_file(path: Path) -> bool:
    """Whether a path is a `channel_N.dat` or `mains.dat` beside a `labels.dat`."""
    is_named = re.fullmatch(r"(channel_\d+|mains)\.dat", path.name) is not None
    return is_named and path.is_file() and path.with_name("labels.dat").is_file()


def read_house_folder(folder: Path, context: ReadContext, only: Collection[str] = ()) -> Recording:
    """Read one house of UK-DALE or REDD.

    `only` names the files to read, without `.dat`. If no mains is among them, the house's own is added.
    """
    house = choose_house(house_folders(folder), context)
    with reading_errors(house / "labels.dat"):
        text = (house / "labels.dat").read_text(encoding="utf-8-sig", errors="replace")
    labels = dict(re.findall(r"^\s*(\d+)[ \t]+(\S.*?)\s*$", text, re.MULTILINE))
    is_redd = list(labels.values()).count("mains") > 1
    channels = []
    for number, label in labels.items():
        path = house / f"channel_{number}.dat"
        if label.lower() in ("mains", "aggregate"):
            column = Column(path.stem, Role.GRID, unit=WATT, phase=number if is_redd else "", rank=SPECIFIC)
            if is_redd and not path.is_file():
                raise InputError("mains_leg_missing", path)
        else:
            column = Column(path.stem, Role.SUBMETER, submeter_name(_LABELS.get(label, label)), WATT)
        if path.is_file():
            channels.append(Channel(column, partial(read_dat, path), silent_is_off=not is_redd))
    if (path := house / "mains.dat").is_file():
        channels.append(Channel(Column("mains", Role.GRID, unit=WATT, rank=PREFERRED), partial(read_dat, path)))
        apparent = Column("mains apparent", Role.INPUT, "mains_apparent", VOLT_AMPERE)
        channels.append(Channel(apparent, partial(read_dat, path, position=2), meter="mains"))
    if only:
        given = {channel.column.role for channel in channels if channel.column.header in only}
        kept_roles = {Role.INPUT} | ({Role.GRID} - given)
        channels = [each for each in channels if each.column.header in only or each.column.role in kept_roles]
    if is_redd:
        return read_channels(channels, context, "America/New_York", _REDD_PERIOD_S)
    recording = read_channels(channels, context, "Europe/London", _UKDALE_PERIOD_S)
    if not any((origin.column, origin.channel) == ("channel_1", "mains") for origin in recording.origins):
        return recording

    return replace(recording, notes=(*recording.notes, Message("ukdale_apparent_mains")))


def _span_bytes(content: mmap.mmap, span: Span) -> tuple[int, int]:
    """[first, end) of the lines in the span and one either side, found by bisection so that the rest is never read."""

    def line_start(position: int) -> int:
        return content.rfind(b"\n", 0, max(position, 0)) + 1

    def ms_at(position: int) -> int:
        start = line_start(position)
        digits = re.match(rb"\s*(\d{1,12})", content[start : start + _LONGEST_LINE])
        return int(digits[1]) * SECOND_MS if digits else Span().end

    positions = range(len(content))
    low = bisect.bisect_left(positions, span.start - _DISORDER_MS, key=ms_at)
    high = bisect.bisect_left(positions, span.end + _DISORDER_MS, key=ms_at)
    is_open_ended = span.end == Span().end
    end = 0 if is_open_ended else content.find(b"\n", high) + 1
    return 0 if span.start == Span().start else line_start(low - 1), end or len(content)


def _pieces(path: Path, span: Span) -> Iterator[str]:
    """The span's text, in pieces of whole lines."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            first, end = _span_bytes(content, span)
        file.seek(first)
        while file.tell() < end:
            yield (file.read(min(_PIECE_BYTES, end - file.tell()) - 1) + file.readline()).decode(errors="replace")


def read_dat(path: Path, span: Span, position: int = 1) -> tuple[Ints, Values]:
    """Unix milliseconds and the value at `position` in each line. A line that was cut short is skipped."""
    ms, watts = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    with reading_errors(path):
        for text in _pieces(path, span):
            width = max(multimode(line.count(" ") + 1 for line in text.lstrip()[:2000].splitlines()), default=0)
            if width <= position:
                continue
            table = arrow_csv.read_csv(
                pa.py_buffer(text.encode()),
                arrow_csv.ReadOptions(column_names=list(map(str, range(width)))),
                arrow_csv.ParseOptions(delimiter=" ", invalid_row_handler=lambda row: "skip"),
                arrow_csv.ConvertOptions(include_columns=["0", str(position)]),
            )
            seconds, values = (parse_numbers(cells, str(path), ".").values for cells in table.columns)
            timed = np.abs(seconds) < 8e9
            ms.append(np.rint(seconds[timed] * SECOND_MS).astype(np.int64))
            watts.append(values[timed].astype(np.float32))
    return np.concatenate(ms), np.concatenate(watts)
