"""One home's readings on a regular UTC grid."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.clock import zone_latitude
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.weather import Weather

# Rows up to this long show single runs of appliances. Longer ones are coarse.
FINE_PERIOD_S = 300
DAY_S = 86_400
# The channel of a split that holds what no appliance explains.
REMAINDER = "other"
USE_NOTE = Message("split_is_of_use")
# The channels that `Recording.consumption` comes from.
USE_CHANNELS = ("mains", "solar", "battery", "mains_use")


def is_input(channel: str) -> bool:
    """Whether a channel describes the whole home, and so is never an appliance."""
    return channel in USE_CHANNELS or channel.startswith("mains_")


def _positive(watts: Floats) -> Floats:
    return np.asarray(np.maximum(watts, np.float32(0)))


@dataclass(frozen=True)
class Origin:
    """How one column of a file was understood. An ignored column has no `channel`."""

    column: str
    role: str
    channel: str | None = None
    unit: str | None = None
    kind: str | None = None


@dataclass(frozen=True)
class SolarEstimate:
    """What is known of a `solar` channel that was estimated from the net meter.

    `peak_kw` is the array's size, as its output on its best clear day. `error` is the expected sum of the rows' errors,
    as a share of the generation, `kwh`; `use_error` is the same as a share of the home's consumption.
    """

    kwh: float
    peak_kw: float
    verdict: str
    error: float
    use_error: float

    @property
    def in_words(self) -> Message:
        """One sentence on the array."""
        return Message("solar_summary", verdict=self.verdict, peak_kw=self.peak_kw, kwh=self.kwh)


@dataclass(frozen=True)
class Recording:
    """One home's readings on a regular UTC grid: channels of equal length, in watts, with NaN for a gap.

    Row `i` is the mean over `period_s` seconds from Unix time `start_s + i * period_s`. `mains` is the net draw from
    the grid, negative while exporting; `solar` is generation; `battery` is what a home battery gives out, negative
    while it charges; `mains_export` is the export where a meter records it apart; `mains_use` is the home's use where a
    meter records it and it is not mains + solar + battery. With a `solar_estimate`, `solar` was not measured.

    In an appliance's channel NaN means unknown, not off. A channel named in `switches` holds 1 and 0 for on and
    off. `notes` say what reading repaired or assumed, and `source` names the files for messages. `coarse_spans` are
    stretches, as Unix times [start, end), whose rows repeat means over several rows and more than 5 minutes: their
    energy is right, but they cannot be split. `origins` says how each column was understood. `weather` has the
    outdoor temperatures, if the user gave any. `sun_latitude` is from a given location, or from an array's seasons.

    Long empty spans take no rows. Each of `skips` is (row, seconds): that much time, in whole periods, is left out
    before that row, and one empty row stands for it. So turn rows into times with `time_of`, and back with `row_at`.
    """

    start_s: int
    period_s: int
    channels: Mapping[str, Floats]
    zone: str = "UTC"
    switches: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    source: str = "the readings"
    coarse_spans: tuple[tuple[int, int], ...] = ()
    origins: tuple[Origin, ...] = ()
    skips: tuple[tuple[int, int], ...] = ()
    solar_estimate: SolarEstimate | None = None
    weather: Weather | None = None
    sun_latitude: float | None = None

    def __len__(self) -> int:
        return len(next(iter(self.channels.values())))

    @property
    def end_s(self) -> int:
        """Unix time at which the last row ends."""
        return self.start_s + len(self) * self.period_s + sum(seconds for _, seconds in self.skips)

    @property
    def seconds(self) -> Ints:
        """Unix time at which each row starts."""
        if self.skips:
            return self.time_of(np.arange(len(self)))
        return np.arange(self.start_s, self.end_s, self.period_s, dtype=np.int64)

    def time_of(self, rows: ArrayLike) -> Ints:
        """Unix time at which each of `rows` starts."""
        rows = np.asarray(rows, np.int64)
        firsts, skipped = np.array([(0, 0), *self.skips]).T
        before = skipped.cumsum()[np.searchsorted(firsts[1:], rows, side="right")]
        return np.asarray(self.start_s + rows * self.period_s + before)

    def row_at(self, seconds: ArrayLike) -> Ints:
        """The row that holds each Unix time; in a skipped span, its empty row. Times outside give rows outside."""
        seconds = np.asarray(seconds, np.int64)
        firsts = np.array([0, *(row for row, _ in self.skips)])
        starts = self.time_of(firsts)
        at = np.searchsorted(starts[1:], seconds, side="right")
        lasts = np.append(firsts[1:] - 1, np.iinfo(np.int64).max)
        return np.asarray(np.minimum(firsts[at] + (seconds - starts[at]) // self.period_s, lasts[at]))

    @property
    def index(self) -> pd.DatetimeIndex:
        """The rows' start times, as a UTC index named `time`."""
        times = self.seconds
        times *= 10**9
        return pd.DatetimeIndex(times, dtype="datetime64[ns, UTC]", name="time", copy=False)

    @property
    def latitude(self) -> float | None:
        """Roughly how far north the home is, by its zone or else by the sun. None if nothing shows its hemisphere."""
        by_zone = zone_latitude(self.zone)
        return self.sun_latitude if by_zone is None else by_zone

    @property
    def temperature(self) -> Floats:
        """Each row's outdoor temperature in °C, or NaN where none is known."""
        if self.weather is None:
            return np.full(len(self), np.nan, np.float32)
        return self.weather.means(self.seconds, self.period_s)

    @property
    def appliances(self) -> list[str]:
        """The names of the channels that are appliances: all but the whole home's and `other`."""
        return [name for name in self.channels if not is_input(name) and name != REMAINDER]

    @property
    def is_coarse(self) -> bool:
        """Whether rows are more than 5 minutes long, and so hide single runs of appliances."""
        return self.period_s > FINE_PERIOD_S

    @property
    def coarse_rows(self) -> Bools:
        """Which rows lie in `coarse_spans`."""
        rows = np.zeros(len(self), dtype=bool)
        if self.coarse_spans:
            bounds = np.clip(self.row_at(np.array(self.coarse_spans) - 1) + 1, 0, len(self))
            for first, end in bounds[bounds[:, 0] < bounds[:, 1]]:
                rows[first:end] = True
        return rows

    def without_coarse_rows(self, watts: Floats) -> Floats:
        """A copy of `watts` with a gap wherever only a coarse mean is known."""
        return np.where(self.coarse_rows, np.float32(np.nan), watts)

    def splittable(self) -> Self:
        """Only the consumption, as the mains, with a gap wherever just a coarse mean is known."""
        return self.with_channels({"mains": self.without_coarse_rows(self.consumption)})

    @property
    def mains(self) -> Floats:
        """Net watts from the grid. Raises `InputError` if no column held them."""
        if "mains" not in self.channels:
            raise InputError("mains_channel_missing", self.source)
        return self.channels["mains"]

    @property
    def has_own_supply(self) -> bool:
        """Whether the channels show that the home's use is not just its draw from the grid."""
        return self.shows_all_use or "battery" in self.channels

    @property
    def shows_all_use(self) -> bool:
        """Whether generation or the use itself is recorded, so that solar can hide no use."""
        return "solar" in self.channels or "mains_use" in self.channels

    @property
    def net_use(self) -> Floats:
        """Watts used, less any generation that is not recorded: mains + solar + battery, or the stated use."""
        watts = sum((self.channels[name] for name in ("solar", "battery") if name in self.channels), self.mains)
        if (stated := self.channels.get("mains_use")) is not None:
            watts = np.where(np.isnan(stated + self.mains), watts, stated)
        return _positive(watts) if self.shows_all_use else watts

    @property
    def consumption(self) -> Floats:
        """Watts that the home used. Unknown while generation that is not recorded exceeds them."""
        watts = self.net_use
        return watts if self.shows_all_use else np.where(watts < 0, np.float32(np.nan), watts)

    @property
    def unrecorded_surplus(self) -> Floats:
        """Watts exported or stored that no recorded generation accounts for."""
        return _positive(-self.net_use) if self.has_own_supply else self.exported

    @property
    def exported(self) -> Floats:
        """Watts sent to the grid."""
        if "mains_export" in self.channels:
            return self.channels["mains_export"]
        return _positive(-self.mains)

    @property
    def imported(self) -> Floats:
        """Watts drawn from the grid."""
        return _positive(self.mains + self.exported)

    @property
    def days_read(self) -> float:
        """The time in which the consumption is known, in days."""
        return int(np.count_nonzero(~np.isnan(self.consumption))) * self.period_s / DAY_S

    def kwh(self, watts: Floats) -> float:
        """Energy in the rows of `watts` that have a reading."""
        return float(np.nansum(watts, dtype=np.float64)) * self.period_s / 3.6e6

    def rows(self, first: int, end: int) -> Self:
        """A view of rows `first` to `end - 1`, clipped to the recording."""
        first, end = max(first, 0), max(end, 0)
        channels = {name: watts[first:end] for name, watts in self.channels.items()}
        skips = tuple((row - first, seconds) for row, seconds in self.skips if first < row < end)
        return replace(self, start_s=int(self.time_of(first)), channels=channels, skips=skips)

    def between(self, start_s: int, end_s: int) -> Self:
        """A view of the rows that start in [start_s, end_s)."""
        return self.rows(*(self.row_at([start_s - 1, end_s - 1]) + 1).tolist())

    def segments(self) -> list[Self]:
        """Views of the parts between `skips`, each on an unbroken grid."""
        bounds = [0, *(row for row, _ in self.skips), len(self) + 1]
        return [self.rows(first, end - 1) for first, end in pairwise(bounds) if first < end - 1]

    @classmethod
    def joined(cls, segments: Sequence[Self]) -> Self:
        """The inverse of `segments`. They share a grid and channels, are in order, and lie at least a row apart."""
        first, gap = segments[0], np.full(1, np.nan, np.float32)
        if len(segments) == 1:
            return first
        rows = np.cumsum([len(segment) + 1 for segment in segments[:-1]]).tolist()
        seconds = [later.start_s - earlier.end_s - first.period_s for earlier, later in pairwise(segments)]
        channels = {
            name: np.concatenate([piece for segment in segments for piece in (gap, segment.channels[name])][1:])
            for name in first.channels
        }
        return replace(first, channels=channels, skips=tuple(zip(rows, seconds, strict=True)))

    def with_channels(self, channels: Mapping[str, Floats]) -> Self:
        """Other channels on the same grid."""
        return replace(self, channels=channels, switches=self.switches & channels.keys())

    def only(self, names: Container[str]) -> Self:
        """Those of its channels that are among `names`."""
        return self.with_channels({name: watts for name, watts in self.channels.items() if name in names})

    def labels(self, name: str) -> Floats:
        """An appliance's watts for training: NaN where the consumption is unknown, and throughout with no channel."""
        return np.where(np.isnan(self.consumption), np.float32(np.nan), self.channels.get(name, np.float32(np.nan)))

    def coarsened(self, factor: int) -> Self:
        """Means over `factor` rows. Groups count from the Unix epoch, so every block of a recording groups alike."""
        if factor == 1:
            return self
        if self.skips:
            return self.joined([segment.coarsened(factor) for segment in self.segments()])
        lead = self.start_s // self.period_s % factor
        starts = np.maximum(np.arange(-lead, len(self), factor), 0)

        def means(watts: Floats) -> Floats:
            known = ~np.isnan(watts)
            totals = np.add.reduceat(np.where(known, watts, np.float32(0)), starts)
            with np.errstate(invalid="ignore"):
                return np.asarray(totals / np.add.reduceat(known, starts, dtype=np.float32), dtype=np.float32)

        return replace(
            self,
            start_s=self.start_s - lead * self.period_s,
            period_s=self.period_s * factor,
            channels={name: means(watts) for name, watts in self.channels.items()},
        )

    def to_frame(self, copy: bool = True) -> pd.DataFrame:
        """The channels as a table with a UTC `time` index. Zone, period, switches, notes and spans go in `attrs`."""
        frame = pd.DataFrame(dict(self.channels), index=self.index, copy=copy)
        frame.attrs = {"zone": self.zone, "switches": sorted(self.switches), "notes": list(self.notes)}
        frame.attrs |= {"period_s": self.period_s, "coarse_spans": [list(span) for span in self.coarse_spans]}
        return frame
