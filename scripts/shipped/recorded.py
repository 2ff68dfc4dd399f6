"""Recorded devices and background loads, as whole days at 6 s. docs/data-credits.md credits the recordings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from public_homes import data_folder
from scipy import ndimage

from shipped.drawing import CHORES, DAY, DAYS, HOUR, MINUTE, WAKING, Draw
from wattsieve.appliances.catalogue import kind_of, shipped_names
from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Floats
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.sources import read_recording
from wattsieve.signal.runs import find_runs
from wattsieve.training.remix.separation import separate_home

OTHER = "other"
# Hours ahead of UTC, where that is not about 0. AMPds is stamped in local time.
_HOURS_AHEAD = {"redd": -4, "emporia": -5, "rhced": -5, "uci": 1, "eco": 1}
_AMERICAN = ("redd", "emporia", "rhced", "ampds")
_LOOKALIKES = ("coffee_maker", "hair_dryer", "iron", "stove", "toaster", "vacuum_cleaner", "furnace", "well_pump")
_HEATING_MONTHS, _COOLING_MONTHS = (11, 12, 1, 2, 3), (6, 7, 8)
# Plugs whose traces are plainly not what the data set's list says, or hold only a part of the machine.
_MISLABELLED = {
    "refit13": ["freezer"],
    "refit15": ["washing_machine", "dishwasher"],
    "refit21": ["kettle"],
    "redd1": ["washer_dryer"],
}
_SUMS_OF_TWO = {"fridge": ("refit4", "refit16", "refit18"), "freezer": ("refit1", "refit6", "refit10")}
# These heat or cool all day, so their traces are borrowed as days and not as runs.
_THERMOSTATS = ("fridge", "heating", "cooling", "water_heater", "furnace")
_MOST_DAYS = 100
_MOTOR_WATTS, _HEATING_WATTS = 260, 700


def data_set(home: str) -> str:
    return home.rstrip("0123456789")


def is_american(home: str) -> bool:
    return data_set(home) in _AMERICAN


@dataclass(frozen=True)
class Device:
    """One machine's `pieces` at 6 s: its runs, or its whole days if it `has_thermostat`."""

    kind: str
    home: str
    period_s: int
    pieces: list[Floats]
    has_thermostat: bool

    @classmethod
    def of(cls, name: str, kind: str, home: str, period_s: int, watts: Floats) -> Self | None:
        """From a submeter's watts at 6 s. None if it never runs as its kind does."""
        watts = np.maximum(np.nan_to_num(watts) - np.float32(standby_watts(watts[::7])), 0)
        if kind in _THERMOSTATS or name in _THERMOSTATS:
            days = np.resize(watts, (max(len(watts) // DAY, 1), DAY))
            most_duty = 0.8 if kind == "fridge" else 1
            pieces = [day for day in days if 0.06 < (day > 30).mean() <= most_duty]
            return cls(kind, home, period_s, pieces, True) if pieces and len(watts) > DAY / 4 else None
        record = kind_of(kind)
        pause = 10 * MINUTE if record.behaviour == "programme" else 6 * MINUTE
        runs = [watts[first:end] for first, end in find_runs(watts >= learn_threshold(watts), pause)]
        shortest, longest = record.run_minutes
        whole = [
            one for one in runs if one.max() >= record.least_peak_watts and shortest <= len(one) / MINUTE <= longest
        ]
        return cls(kind, home, period_s, whole, False) if whole else None

    def week(self, d: Draw) -> Floats:
        """A week of a machine like it, with another heater, motor and pace."""
        if self.has_thermostat:
            first, pace = d.count(0, len(self.pieces) - 1), d.about(1, 0.22 if self.kind == "fridge" else 0.12)
            days = np.concatenate([self.pieces[(first + day) % len(self.pieces)] for day in range(-1, DAYS + 1)])
            # Each day is stretched around its noon, which keeps the time of day.
            rows = (np.arange(1, DAYS + 1)[:, None] + 0.5) * DAY + (np.arange(DAY) - DAY / 2) * pace
            return days.take(rows.astype(int).ravel(), mode="wrap") * d.about(1, 0.2)
        record = kind_of(self.kind)
        heater, heating_pace, motor_pace = d.about(1, 0.07), d.about(1, 0.18), d.about(1, 0.2)
        motor = d.about(1, 0.25) if record.behaviour == "programme" else heater

        def run() -> Floats:
            watts = d.pick(self.pieces)
            ends = np.cumsum(np.where(watts > _HEATING_WATTS, heating_pace, motor_pace)) * d.about(1, 0.06)
            paced = watts[np.searchsorted(ends, np.arange(0, ends[-1]), side="right")]
            low = np.minimum(paced, _MOTOR_WATTS)
            return low * motor + (paced - low) * heater

        hours = CHORES if record.behaviour == "programme" else WAKING
        return d.week(run, d.starts(record.runs_a_day * d.scale(0.25, 1), hours))


@dataclass(frozen=True)
class Background:
    """A home's `days` at 6 s without its `metered` kinds. Any other kind may still be in it."""

    home: str
    period_s: int
    days: Floats
    metered: frozenset[str]

    def week(self, d: Draw) -> Floats:
        if len(self.days) >= DAYS:
            return self.days.take(np.arange(DAYS) + d.count(0, len(self.days) - DAYS), axis=0).ravel()
        # The same few days again would look like a timer, so each is shifted and scaled.
        floor = np.quantile(self.days[:, ::10], 0.05)
        shifted = [np.roll(d.pick(self.days), d.count(-3 * HOUR, 3 * HOUR)) for _ in range(DAYS)]
        return np.concatenate([floor + (day - floor) * d.about(1, 0.08) for day in shifted])


def _whole_days(home: str, recording: Recording) -> Recording:
    """Its local days that are mostly read, end to end at 6 s. A day's long gaps repeat its other readings."""
    ahead = 3600 * _HOURS_AHEAD.get(data_set(home), 0)
    recording = recording.coarsened(max(6 // recording.period_s, 1))
    is_read = ~np.isnan(next(iter(recording.channels.values())))
    numbers, counts = np.unique((recording.seconds[is_read] + ahead) // DAY_S, return_counts=True)
    numbers, days = numbers[counts >= counts.max() / 2], []
    # Fortnights from all through a long recording.
    numbers = numbers[np.arange(len(numbers)) // 14 % -(-len(numbers) // _MOST_DAYS) == 0]
    last_read = np.maximum.accumulate(np.where(is_read, np.arange(len(is_read)), 0))
    for number in numbers:
        rows = recording.row_at(number * DAY_S - ahead + np.arange(3, DAY_S, 6))
        held = last_read.take(rows, mode="clip")
        is_gap = (np.abs(rows - held) * recording.period_s > 180) | ~is_read[held]
        held[is_gap] = np.resize(held[~is_gap], is_gap.sum())
        days.append(held)
    rows = np.concatenate(days)
    months = pd.to_datetime(numbers, unit="D").month.to_numpy().repeat(DAY)
    channels = {name: watts[rows] for name, watts in recording.channels.items()}
    if "heat_pump" in channels:
        for name, season in (("heating", _HEATING_MONTHS), ("cooling", _COOLING_MONTHS)):
            channels[name] = np.where(np.isin(months, season), channels["heat_pump"], np.float32(0))
    return Recording(0, 6, channels)


def home_files() -> list[tuple[str, Recording]]:
    """Every labelled recording, with the name of its home."""
    data = data_folder()
    paths = sorted([*(data / "homes").rglob("*.parquet"), *(data / "formats/refit").glob("*.csv")])
    return [(path.stem.replace("House_", "refit").split("_")[0], read_recording(path)) for path in paths]


def _background(home: str, period_s: int, days: Recording, kinds: dict[str, str]) -> Background:
    names = [name for name in kinds if np.isnan(days.channels[name]).mean() < 0.1]
    watts = separate_home(days, names).background[0]
    for name in names:
        if kinds[name] in ("washing_machine", "microwave") and period_s < 60:
            # A plug and a mains that are read at different moments leave the machine's ripple behind.
            ran = np.flatnonzero(ndimage.maximum_filter1d(np.nan_to_num(days.channels[name]), MINUTE) > 40)
            watts[ran] = ndimage.median_filter(watts[ran], 3 * MINUTE + 1)
    return Background(home, period_s, watts.reshape(-1, DAY), frozenset(kinds[name] for name in names))


def _kinds(home: str, names: list[str]) -> dict[str, str]:
    """The kind of each of a home's channels that is a shipped kind, or passes for one."""
    named = {name: OTHER if name in _LOOKALIKES else kind_of(name).counts_as or kind_of(name).name for name in names}
    wrong = _MISLABELLED.get(home, [])
    return {name: kind for name, kind in named.items() if kind in (*shipped_names(), OTHER) and name not in wrong}


def _of_home(home: str, recording: Recording) -> Iterator[Device | Background]:
    days = _whole_days(home, recording)
    kinds = _kinds(home, days.appliances)
    for name, kind in kinds.items():
        if home not in _SUMS_OF_TWO.get(name, ()):
            yield from filter(None, [Device.of(name, kind, home, recording.period_s, days.channels[name])])
    if "mains" in days.channels and days.mains.min() >= 0:
        yield _background(home, recording.period_s, days, {name: kind for name, kind in kinds.items() if kind != OTHER})


def _plugs() -> Iterator[Device | Background]:
    """The devices that were recorded with no mains."""
    signatures = data_folder() / "signatures"
    for home, period_s in (("ampds", 60), ("eco1", 6)):
        table = pd.read_parquet(signatures / f"{home}_{period_s}s.parquet")
        channels = {name: table[name].to_numpy(np.float32) for name in table}
        yield from _of_home(home, Recording(int(table.index[0].timestamp()), period_s, channels))
    table = pd.read_parquet(signatures / "tracebase_6s.parquet")
    for (name, _), rows in table.groupby(["appliance", "device"], observed=True):
        for kind in _kinds("tracebase", [name]).values():
            yield from filter(None, [Device.of(name, kind, "tracebase", 6, rows["watts"].to_numpy(np.float32))])


def read_recorded() -> Iterator[Device | Background]:
    """Every background load, and every device that is of a shipped kind or passes for one."""
    for home, recording in home_files():
        yield from _of_home(home, recording)
    yield from _plugs()
