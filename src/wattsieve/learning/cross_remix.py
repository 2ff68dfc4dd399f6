"""Homes that never were: one home's background, under appliances borrowed from all the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wattsieve.appliances.activations import find_runs
from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.learning.parts import HomeParts, Part
from wattsieve.learning.remix import Variety, remix
from wattsieve.readings.recording import DAY_S, Recording
from wattsieve.runtime.arrays import Floats, Ints
from wattsieve.runtime.threads import parallel_map

# Each remix takes the next of these. Most meters are at one end or the other.
_PERIODS_S = (6, 60, 8, 30, 6, 60, 10, 8, 6, 15, 60, 6, 30, 8, 120, 6, 60, 12, 8, 300)
_ROWS = 7000
_MOTOR_WATTS = 260
_OWNED_CHANCE = 0.85
_SECOND_FRIDGE_CHANCE = 0.15
_STRANGER_CHANCE = 0.2
_RUNS_A_DAY = {"kettle": 9.0, "microwave": 7.0}
_OTHERS_RUNS_A_DAY = 2.0
_VARIETY = Variety(scale=0.015, more_often=0, least_runs_a_day=0, doubled_rest_chance=0.3, rest_scale=0.15)


@dataclass(frozen=True)
class Device:
    """One physical appliance. `home` names where it was recorded."""

    home: str
    period_s: int
    part: Part

    @classmethod
    def from_plug(cls, home: str, period_s: int, watts: Floats) -> "Device":
        """A signature with no mains, whose footprint is therefore the plug's own reading."""
        standby = standby_watts(watts)
        above = np.maximum(watts - np.float32(standby), 0)
        runs = find_runs(watts >= learn_threshold(watts), longest_pause=600 // period_s)
        return cls(
            home, period_s, Part(np.array([above, above]), 0.0, np.clip(runs + np.array([-2, 2]), 0, len(watts)))
        )


@dataclass(frozen=True)
class Background:
    """A home's mains without its submetered appliances. It may still hold those in `unmetered`."""

    home: str
    parts: HomeParts
    unmetered: frozenset[str]
    weight: float = 1.0


@dataclass(frozen=True)
class Library:
    """`devices` are the appliances to learn. `strangers` are other kinds, which must not be taken for them."""

    backgrounds: list[Background] = field(default_factory=list)
    devices: dict[str, list[Device]] = field(default_factory=dict)
    strangers: dict[str, list[Device]] = field(default_factory=dict)

    def without(self, homes: Sequence[str]) -> "Library":
        def kept(kinds: Mapping[str, list[Device]]) -> dict[str, list[Device]]:
            return {name: [device for device in kind if device.home not in homes] for name, kind in kinds.items()}

        backgrounds = [background for background in self.backgrounds if background.home not in homes]
        return Library(backgrounds, kept(self.devices), kept(self.strangers))


def _resampled(values: Floats, step: float) -> Floats:
    """Along the last axis, a row for every `step` rows: means of as many whole rows as fit, so edges stay as sharp."""
    width = max(int(step + 0.3), 1)
    firsts = np.arange(0, max(values.shape[-1] - width + 1, 1), step).astype(np.int64)
    rows = np.minimum(firsts[:, None] + np.arange(width), values.shape[-1] - 1)
    return np.asarray(values[..., rows].mean(axis=-1, dtype=np.float32))


def _suits(source_period_s: int, period_s: int) -> bool:
    return source_period_s <= max(period_s, 8)


def _another_make(name: str, device: Device, period_s: int, random: np.random.Generator) -> Part:
    """The device as another maker might build it: its heater, its motor and its pace each differ."""
    heater, motor, pace = np.exp(random.normal(0, (0.16 if name == "microwave" else 0.11, 0.25, 0.2))).tolist()
    step = period_s / device.period_s

    def rebuilt(traces: Floats) -> Floats:
        paced = traces[:, np.arange(0, traces.shape[1], pace).astype(np.int64)]
        low = np.minimum(paced, _MOTOR_WATTS)
        scaled = paced * heater if name in _RUNS_A_DAY else low * motor + (paced - low) * heater
        lead = int(random.integers(int(step) + 1))
        return _resampled(np.pad(scaled, ((0, 0), (lead, int(step)))), step)

    part = device.part
    if name == "fridge":
        first = int(random.integers(max(part.traces.shape[1] - 3 * DAY_S // device.period_s, 1)))
        traces = rebuilt(part.traces[:, first : first + 3 * DAY_S // device.period_s])
        return Part(traces, 0.0, np.array([[0, traces.shape[1]]]))
    runs = [rebuilt(part.traces[:, first:end]) for first, end in random.permutation(part.runs)[:24]]
    ends: Ints = np.cumsum([run.shape[1] for run in runs])
    return Part(np.hstack(runs), 0.0, np.column_stack([np.r_[0, ends[:-1]], ends]))


def _at_rate(part: Part, runs_a_day: float, period_s: int) -> Part:
    """The part followed by idle time, from which `remix` takes how often it runs."""
    if len(part.runs) == 1 and runs_a_day == np.inf:
        return part
    rows = max(int(len(part.runs) * DAY_S / runs_a_day / period_s), 5 * part.traces.shape[1])
    return replace(part, traces=np.pad(part.traces, ((0, 0), (0, rows - part.traces.shape[1]))))


def _borrowed(name: str, kind: Sequence[Device], period_s: int, random: np.random.Generator) -> Part | None:
    suitable = [device for device in kind if _suits(device.period_s, period_s)]
    if not suitable:
        return None
    # A device with many recorded runs has more to teach, but not in proportion.
    weights = np.array([min(len(device.part.runs), 16) ** 0.5 for device in suitable])
    part = _another_make(name, suitable[random.choice(len(suitable), p=weights / weights.sum())], period_s, random)
    rate = np.inf if name == "fridge" else _RUNS_A_DAY.get(name, _OTHERS_RUNS_A_DAY)
    return _at_rate(part, rate, period_s)


def cross_remix(library: Library, period_s: int, rows: int, random: np.random.Generator) -> Recording:
    """A home of `rows` rows, which owns most of the library's appliances and a few of its strangers."""
    backgrounds = [one for one in library.backgrounds if _suits(one.parts.period_s, period_s)]
    weights = np.array([one.weight for one in backgrounds])
    background = backgrounds[random.choice(len(backgrounds), p=weights / weights.sum())]
    source, step = background.parts, period_s / background.parts.period_s
    first = int(random.integers(max(source.rest.shape[1] - int(2 * rows * step), 1)))
    span = slice(first, first + int(2 * rows * step))
    rest = _resampled(source.rest[:, span], step)
    unknown = {
        name: _resampled(rows_unknown[span].astype(np.float32), step) > 0
        for name, rows_unknown in source.unknown.items()
    }
    unknown |= {name: np.ones(rest.shape[1], bool) for name in background.unmetered}

    wanted = [(name, name, kind, _OWNED_CHANCE) for name, kind in library.devices.items()]
    wanted += [("second fridge", "fridge", library.devices.get("fridge", []), _SECOND_FRIDGE_CHANCE)]
    wanted += [(name, name, kind, _STRANGER_CHANCE) for name, kind in library.strangers.items()]
    parts = {
        key: part
        for key, name, kind, chance in wanted
        if random.random() < chance and (part := _borrowed(name, kind, period_s, random))
    }
    nothing = Part(np.zeros((2, 1), np.float32), 0.0, np.empty((0, 2), np.int64))
    home = HomeParts(period_s, source.inputs, rest, dict.fromkeys(library.devices, nothing) | parts, unknown)
    mixed = remix(home, rows, replace(_VARIETY, more_often=1), random)
    channels = {name: mixed.channels[name] for name in ("mains", *library.devices)}
    if "second fridge" in parts:
        channels["fridge"] = channels["fridge"] + mixed.channels["second fridge"]
    return mixed.with_channels(channels)


def cross_lessons(library: Library, count: int, seed: int) -> list[Recording]:
    """`count` remixes. Periods come in pairs, because the engine deals its homes out to two passes in turn."""

    def make(number: int) -> Recording:
        period_s = _PERIODS_S[number // 2 % len(_PERIODS_S)]
        rows = min(_ROWS, 3 * DAY_S // period_s)
        return cross_remix(library, period_s, rows, np.random.default_rng([seed, number]))

    return parallel_map(make, range(count))
