"""A table of energy per interval, from a file that states each reading's start and length."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.containers.base import MemoryTable, Table
from wattsieve.readings.containers.cells import listed, shortened
from wattsieve.readings.limits import check_size

HOUR_S, DAY_S = 3_600, 86_400
MOST_INTERVALS = 20_000_000


@dataclass
class Intervals:
    """Readings as they are collected: `starts` in Unix seconds, `lengths` in seconds, and `values`, NaN if unknown."""

    starts: "array[float]" = field(default_factory=lambda: array("d"))
    lengths: "array[float]" = field(default_factory=lambda: array("d"))
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, start: float, length: float, value: float) -> None:
        """Add one reading. Raises `ValueError` if its time is impossible, or there are too many."""
        if not (0 <= start < 1e10 and 0 < length < 1e8):
            raise ValueError(f"an interval starts at Unix time {start:.0f} and lasts {length:.0f} s")
        if len(self.starts) >= MOST_INTERVALS:
            raise ValueError(f"it has over {MOST_INTERVALS:,} intervals in one series")
        self.starts.append(start)
        self.lengths.append(length)
        self.values.append(value)


def set_aside(source: str, not_electricity: Sequence[str], is_rest_empty: bool) -> list[str]:
    """The note about series that are not electricity, if there are any. Stops if nothing else is left."""
    if is_rest_empty and not_electricity:
        raise InputError("no_electricity_series", source, series=listed(not_electricity))
    if is_rest_empty:
        raise InputError("no_data_rows", source)
    return [Message("series_not_electricity", series=listed(not_electricity))] if not_electricity else []


def interval_table(source: str, series: Sequence[tuple[str, Intervals]], zone: str, notes: list[str]) -> Table:
    """A table of `start`, `end` and a column of kWh for each name. Series that share a name are added up.

    `zone` is the home's, as far as the file says. Intervals of several lengths are added into the longest.
    """
    frames = [(name, _finest(name, readings, notes)) for name, readings in series]
    every = pd.concat([frame for _, frame in frames])
    short = every[every["length"] <= HOUR_S]
    if len(short) and every["length"].nunique() > 1:
        covered = short.groupby("length")["length"].sum()
        period = int(covered.index[covered >= min(DAY_S, covered.max())].max())
        origin = int(short.index[short["length"] == period][0])
        notes.append(Message("intervals_evened", minutes=period / 60))
        frames = [(name, _evened(name, frame, origin, period, notes)) for name, frame in frames]
        every = pd.concat([frame for _, frame in frames])
    lengths = every["length"].groupby(level=0).min()
    check_size(source, len(lengths), len(frames))
    parts = defaultdict(list)
    for name, frame in frames:
        parts[f"{name} (kWh)"].append(frame["value"])
    columns = [pd.concat(each).groupby(level=0) for each in parts.values()]
    # Where one register has no data, as after a change of meter, what the others counted still counts.
    totals = [
        sums.sum().where((sums.count() == sums.size()) | (sums.sum() != 0)).reindex(lengths.index) for sums in columns
    ]
    starts = lengths.index.to_numpy()
    times = [pa.array(seconds * 1000, pa.timestamp("ms", zone)) for seconds in (starts, starts + lengths.to_numpy())]
    return MemoryTable(source, ["start", "end", *parts], [*times, *map(pa.array, totals)], notes)


def _finest(name: str, readings: Intervals, notes: list[str]) -> pd.DataFrame:
    """The readings by start, without the summaries of shorter ones. A later one revises an earlier."""
    starts, lengths = (np.asarray(seconds).astype(np.int64) for seconds in (readings.starts, readings.lengths))
    frame = pd.DataFrame({"start": starts, "length": lengths, "value": np.asarray(readings.values)})
    # A meter that was replaced during a day has no data for the rest of it, which revises nothing.
    frame = frame[frame["value"].notna() | ~frame["start"].isin(frame.dropna()["start"])]
    latest = frame.drop_duplicates(["start", "length"], keep="last").sort_values(["start", "length"])
    if revised := len(frame.drop_duplicates()) - len(latest):
        notes.append(Message("intervals_revised", count=revised, series=shortened(name)))
    kept = latest.drop_duplicates("start")
    # A summary holds the next reading whole.
    ends = kept["start"] + kept["length"]
    kept = kept[~(ends >= ends.shift(-1))]
    if len(kept) < len(latest):
        notes.append(Message("summaries_left_out", count=len(latest) - len(kept), series=shortened(name)))
    return kept.set_index("start")


def _evened(name: str, frame: pd.DataFrame, origin: int, period: int, notes: list[str]) -> pd.DataFrame:
    """The readings' energy in each `period` from `origin`. One that they do not wholly cover is unknown."""
    is_long = frame["length"] > 2 * HOUR_S
    if is_long.any():
        notes.append(Message("summaries_left_out", count=int(is_long.sum()), series=shortened(name)))
    frame = frame[~is_long].dropna()
    if frame.empty:
        return frame
    starts, lengths = frame.index.to_numpy(), frame["length"].to_numpy()
    edges = np.maximum.accumulate(np.column_stack([starts, starts + lengths]).ravel())
    touched = np.concatenate([starts, starts + lengths // 2, starts + lengths - 1])
    rows = np.unique((touched - origin) // period) * period + origin

    def within(amounts: "pd.Series[float]") -> "pd.Series[float]":
        running = np.repeat(np.append(0, amounts.cumsum()), 2)[1:-1]
        return pd.Series(np.interp(rows + period, edges, running) - np.interp(rows, edges, running), rows)

    energy = within(frame["value"]).round(9).where(within(frame["length"]) > 0.99 * period)
    return pd.DataFrame({"length": period, "value": energy})
