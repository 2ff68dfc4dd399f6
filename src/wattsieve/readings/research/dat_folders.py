"""UK-DALE and REDD: a folder a house, with `labels.dat` and a file of Unix time and watts for each channel."""

import bisect
import mmap
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from wattsieve.readings.choices import Choices
from wattsieve.readings.grid import Span
from wattsieve.readings.headers import CHIEF, CLEAR, Column, Role, submeter_name
from wattsieve.readings.numbers import parse_numbers
from wattsieve.readings.recording import Recording
from wattsieve.readings.research.houses import Channel, choose_house, house_number, read_channels
from wattsieve.readings.sheets import Values
from wattsieve.readings.tables import reading_errors
from wattsieve.readings.times import HOUR_MS, SECOND_MS
from wattsieve.readings.units import WATT
from wattsieve.runtime.arrays import Ints
from wattsieve.runtime.errors import InputError

# REDD's rows are only roughly in order, so the search for a span reaches this far beyond it.
_DISORDER_MS = 6 * HOUR_MS
_LONGEST_LINE = 200
_UKDALE_PERIOD_S, _REDD_PERIOD_S = 6, 3
_LABELS = {"solar": "solar_thermal_pump"}


def house_folders(folder: Path) -> dict[int, Path]:
    """The houses in a folder, which may itself be one. Empty if it is not this kind of data set."""
    found = [folder / "labels.dat"] if (folder / "labels.dat").is_file() else []
    found = found or [*folder.glob("house_*/labels.dat"), *folder.glob("low_freq/house_*/labels.dat")]
    return {house_number(path.resolve().parent.name, r"\D*(\d+)") or 1: path.parent for path in found}


def read_house_folder(folder: Path, choices: Choices) -> Recording:
    house = choose_house(house_folders(folder), choices)
    with reading_errors(house / "labels.dat"):
        text = (house / "labels.dat").read_text(encoding="utf-8-sig", errors="replace")
    labels = dict(re.findall(r"^\s*(\d+)[ \t]+(\S.*?)\s*$", text, re.MULTILINE))
    is_redd = list(labels.values()).count("mains") > 1
    channels = []
    for number, label in labels.items():
        path = house / f"channel_{number}.dat"
        if label.lower() in ("mains", "aggregate"):
            column = Column(path.stem, Role.MAINS, unit=WATT, phase=number if is_redd else "", rank=CLEAR)
            if is_redd and not path.is_file():
                raise InputError(f"{path}: this leg of the mains is missing. Unpack the data set again.")
        else:
            column = Column(path.stem, Role.SUBMETER, submeter_name(_LABELS.get(label, label)), WATT)
        if path.is_file():
            channels.append(Channel(column, partial(read_dat, path), silent_is_off=not is_redd))
    if (house / "mains.dat").is_file():
        channels.append(
            Channel(Column("mains", Role.MAINS, unit=WATT, rank=CHIEF), partial(read_dat, house / "mains.dat"))
        )
    if is_redd:
        return read_channels(channels, choices, "America/New_York", _REDD_PERIOD_S)
    recording = read_channels(channels, choices, "Europe/London", _UKDALE_PERIOD_S)
    if any(origin.column == "channel_1" and origin.channel == "mains" for origin in recording.origins):
        note = "The mains is channel 1, which in UK-DALE is apparent power: a little above what a bill counts."
        return replace(recording, notes=(*recording.notes, note))
    return recording


def _span_bytes(content: mmap.mmap, span: Span) -> bytes:
    """The lines in the span and one either side, found by bisection so that the rest is never read."""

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
    return content[0 if span.start == Span().start else line_start(low - 1) : end or len(content)]


def read_dat(path: Path, span: Span) -> tuple[Ints, Values]:
    """Unix milliseconds and the first value of each line. A line that was cut short is skipped."""
    with reading_errors(path):
        lines = b""
        if path.stat().st_size:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                lines = _span_bytes(content, span)
        if not lines or lines.isspace():
            return np.empty(0, np.int64), np.empty(0, np.float32)
        table = arrow_csv.read_csv(
            pa.py_buffer(lines if lines.isascii() else lines.decode("ascii", "ignore").encode()),
            arrow_csv.ReadOptions(autogenerate_column_names=True),
            arrow_csv.ParseOptions(delimiter=" ", invalid_row_handler=lambda row: "skip"),
            arrow_csv.ConvertOptions(include_columns=["f0", "f1"]),
        )
        seconds = parse_numbers(table["f0"], str(path), ".").values
        watts = parse_numbers(table["f1"], str(path), ".").values.astype(np.float32)
    timed = np.abs(seconds) < 8e9
    return np.rint(seconds[timed] * SECOND_MS).astype(np.int64), watts[timed]
