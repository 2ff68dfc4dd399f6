"""Synthetic training homes: one home's background load plus appliances from other homes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.kind import Kind
from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.signal.runs import find_runs
from wattsieve.training.remix.mixing import Augmentation, remix
from wattsieve.training.remix.separation import ApplianceTraces, SeparatedHome

# Homes take these periods in turn. Most real meters report about every 6 s or every 60 s.
_PERIODS_S = (6, 60, 8, 30, 6, 60, 10, 8, 6, 15, 60, 6, 30, 8, 120, 6, 60, 12, 8, 300)
_ROWS = 7000
_MOTOR_WATTS = 260
_HEATING_WATTS = 700
# Exceptions to how makes differ. Microwaves are sold at a wide range of powers.
_EXTRA_HEATER_RANGE = {"microwave": (0.92, 1.22)}
# North American machines take in hot water, and heat it little or not at all.
_WEAK_HEATER_SHARE = {"dishwasher": 0.4, "washing_machine": 0.1}
_WEAK_HEATER_CHANCE = 0.03
_CROSSED_CHANCE = 0.2
_REPEATED_READINGS_CHANCE = 0.3
_OWNED_CHANCE = 0.85
_SECOND_COMPRESSOR_CHANCE = 0.15
_DISTRACTOR_CHANCE = 0.2
_OVEN_CHANCE = 0.4
# Distractors are all varied alike: run by run, with heater and motor scaled apart.
DISTRACTOR = Kind(name="distractor", behaviour="long")
_AUGMENTATION = Augmentation(more_often=1, least_runs_a_day=0, second_background_chance=0.3, background_scale=0.15)


@dataclass(frozen=True)
class Device:
    """One physical appliance. `home` names where it was recorded."""

    home: str
    period_s: int
    recorded: ApplianceTraces

    @classmethod
    def from_plug(cls, home: str, period_s: int, watts: Floats) -> "Device":
        """A device recorded with no mains beside it. Its footprint is taken to be the plug's own watts."""
        standby = standby_watts(watts)
        above = np.maximum(watts - np.float32(standby), 0)
        runs = find_runs(watts >= learn_threshold(watts), longest_pause=600 // period_s)
        return cls(
            home,
            period_s,
            ApplianceTraces(np.array([above, above]), 0.0, np.clip(runs + np.array([-2, 2]), 0, len(watts))),
        )


@dataclass(frozen=True)
class Background:
    """A home's mains without its submetered appliances. It may still hold those in `unmetered`."""

    home: str
    separated: SeparatedHome
    unmetered: frozenset[str]
    weight: float = 1.0


@dataclass(frozen=True)
class Library:
    """The recordings from which synthetic homes are made.

    `devices` are the appliances to learn, by kind. `distractors` are other kinds, which must not be taken for them.
    """

    backgrounds: list[Background] = field(default_factory=list)
    devices: dict[str, list[Device]] = field(default_factory=dict)
    distractors: dict[str, list[Device]] = field(default_factory=dict)

    def without(self, homes: Sequence[str]) -> "Library":
        """The library less everything that was recorded in `homes`."""

        def kept(kinds: Mapping[str, list[Device]]) -> dict[str, list[Device]]:
            return {name: [device for device in kind if device.home not in homes] for name, kind in kinds.items()}

        backgrounds = [background for background in self.backgrounds if background.home not in homes]
        return Library(backgrounds, kept(self.devices), kept(self.distractors))


def _resampled(values: Floats, step: float) -> Floats:
    """Resample the last axis to one row in `step`. Only whole rows are averaged, so that edges stay sharp."""
    width = max(int(step + 0.3), 1)
    firsts = np.arange(0, max(values.shape[-1] - width + 1, 1), step).astype(np.int64)
    rows = np.minimum(firsts[:, None] + np.arange(width), values.shape[-1] - 1)
    return np.asarray(values[..., rows].mean(axis=-1, dtype=np.float32))


def _is_fast_enough(source_period_s: int, period_s: int) -> bool:
    return source_period_s <= max(period_s, 8)


@dataclass(frozen=True)
class _Variant:
    """How another maker might build a device: factors on its heater's and its motor's watts and on their pace."""

    heater: float
    motor: float
    heating_pace: float
    motor_pace: float

    @classmethod
    def drawn(cls, kind: Kind, random: np.random.Generator) -> Self:
        heater, motor, heating_pace, motor_pace = np.exp(random.normal(0, (0.1, 0.22, 0.18, 0.2))).tolist()
        if kind.name in _EXTRA_HEATER_RANGE:
            heater *= random.uniform(*_EXTRA_HEATER_RANGE[kind.name])
        if kind.name in _WEAK_HEATER_SHARE and random.random() < _WEAK_HEATER_CHANCE:
            heater *= _WEAK_HEATER_SHARE[kind.name]
        return cls(heater, heater if kind.behaviour == "burst" else motor, heating_pace, motor_pace)

    def of(self, traces: Floats) -> Floats:
        """The traces, rescaled and paced as this variant would run."""
        ends = np.cumsum(np.where(traces[0] > _HEATING_WATTS, 1 / self.heating_pace, 1 / self.motor_pace))
        paced = traces[:, np.searchsorted(ends, np.arange(0, ends[-1]), side="right")]
        low = np.minimum(paced, _MOTOR_WATTS)
        return np.asarray(low * self.motor + (paced - low) * self.heater)


def _some_runs(device: Device, count: int, random: np.random.Generator) -> list[Floats]:
    return [device.recorded.traces[:, first:end] for first, end in random.permutation(device.recorded.runs)[:count]]


def _crossed(run: Floats, donor: Floats) -> Floats:
    """One machine's heating with another's pump or drum."""
    motor = donor[:, donor[0] <= _HEATING_WATTS]
    is_motor = run[0] <= _HEATING_WATTS
    crossed = run.copy()
    if motor.size:
        crossed[:, is_motor] = motor[:, np.arange(is_motor.sum()) * motor.shape[1] // max(is_motor.sum(), 1)]
    return crossed


def _borrowed(
    kind: Kind, devices: Sequence[Device], period_s: int, random: np.random.Generator
) -> ApplianceTraces | None:
    """A random variant of one of `devices`, at `period_s`. None if none was recorded fast enough."""
    if not (suitable := [device for device in devices if _is_fast_enough(device.period_s, period_s)]):
        return None
    # A device with many recorded runs has more to teach, but not in proportion.
    weights = np.array([min(len(device.recorded.runs), 9) ** 0.5 for device in suitable])
    device, donor = (suitable[at] for at in random.choice(len(suitable), 2, p=weights / weights.sum()))
    make, step = _Variant.drawn(kind, random), period_s / device.period_s

    def rebuilt(traces: Floats) -> Floats:
        return _resampled(np.pad(make.of(traces), ((0, 0), (int(random.integers(int(step) + 1)), int(step)))), step)

    if kind.behaviour == "cycling":
        rows = 2 * DAY_S // device.period_s
        first = int(random.integers(max(device.recorded.traces.shape[1] - rows, 1)))
        traces = rebuilt(device.recorded.traces[:, first : first + rows])
        return ApplianceTraces(traces, 0.0, np.array([[0, traces.shape[1]]]))
    runs = _some_runs(device, 16 if kind.behaviour == "burst" else 4, random)
    if (
        kind.behaviour == "programme"
        and _is_fast_enough(donor.period_s, device.period_s)
        and random.random() < _CROSSED_CHANCE
    ):
        motor = _resampled(_some_runs(donor, 1, random)[0], device.period_s / donor.period_s)
        runs = [_crossed(run, motor) for run in runs]
    runs = [rebuilt(run) for run in runs]
    ends: Ints = np.cumsum([run.shape[1] for run in runs])
    # Idle time follows, because `remix` takes from the traces' length how often it runs.
    rows = max(int(len(runs) * DAY_S / kind.runs_a_day / period_s), 5 * ends[-1])
    traces = np.pad(np.hstack(runs), ((0, 0), (0, rows - ends[-1])))
    return ApplianceTraces(traces, 0.0, np.column_stack([np.r_[0, ends[:-1]], ends]))


def _simulated_oven(random: np.random.Generator) -> Device:
    """An oven. Ovens are the commonest lookalike of kettles and dishwashers, but none was on a plug."""
    watts, spells = random.uniform(1500, 3100), []
    for _ in range(4):
        on_rows, off_rows = random.uniform(4, 35), random.uniform(10, 55)
        spells += [(0, 110), (watts, random.uniform(40, 150))]
        for _ in range(random.integers(2, 12)):
            spells += [(40, off_rows * random.uniform(0.7, 1.3)), (watts, on_rows * random.uniform(0.7, 1.5))]
    levels, rows = np.array([*spells, (0, 110)]).T
    return Device.from_plug("simulated", 6, np.repeat(levels, rows.astype(int)).astype(np.float32))


def synthetic_home(library: Library, period_s: int, rows: int, random: np.random.Generator) -> Recording:
    """A home of `rows` rows, which owns most of the library's appliances and a few of its distractors."""
    backgrounds = [one for one in library.backgrounds if _is_fast_enough(one.separated.period_s, period_s)]
    weights = np.array([one.weight for one in backgrounds])
    background = backgrounds[random.choice(len(backgrounds), p=weights / weights.sum())]
    source, step = background.separated, period_s / background.separated.period_s
    first = int(random.integers(max(source.background.shape[1] - int(2 * rows * step), 1)))
    span = slice(first, first + int(2 * rows * step))
    rest = _resampled(source.background[:, span], step)
    unknown = {
        name: _resampled(rows_unknown[span].astype(np.float32), step) > 0
        for name, rows_unknown in source.unknown.items()
    }
    unknown |= {name: np.ones(rest.shape[1], bool) for name in background.unmetered}

    # A home may have two of a cycling kind, such as a fridge and a freezer. One label covers both.
    twins = {f"second {name}": name for name in library.devices if kind_of(name).behaviour == "cycling"}
    wanted = [(name, kind_of(name), devices, _OWNED_CHANCE) for name, devices in library.devices.items()]
    wanted += [(key, kind_of(name), library.devices[name], _SECOND_COMPRESSOR_CHANCE) for key, name in twins.items()]
    wanted += [(name, DISTRACTOR, devices, _DISTRACTOR_CHANCE) for name, devices in library.distractors.items()]
    if "oven" not in library.devices:
        wanted += [("oven", DISTRACTOR, [_simulated_oven(random)], _OVEN_CHANCE)]
    parts = {
        key: part
        for key, kind, devices, chance in wanted
        if random.random() < chance and (part := _borrowed(kind, devices, period_s, random))
    }
    nothing = ApplianceTraces(np.zeros((2, 1), np.float32), 0.0, np.empty((0, 2), np.int64))
    home = SeparatedHome(period_s, source.inputs, rest, dict.fromkeys(library.devices, nothing) | parts, unknown)
    mixed = remix(home, rows, _AUGMENTATION, random)
    channels = {name: mixed.channels[name] for name in ("mains", *library.devices)}
    channels |= {name: channels[name] + mixed.channels[key] for key, name in twins.items() if key in parts}
    if period_s <= 15 and random.random() < _REPEATED_READINGS_CHANCE:
        # A meter that reports less often than the grid repeats its last reading.
        fresh = np.maximum.accumulate(np.arange(rows) * (random.random(rows) > random.uniform(0.1, 0.6)))
        channels = {name: watts[fresh] for name, watts in channels.items()}
    return mixed.with_channels(channels)


def synthetic_homes(library: Library, count: int, seed: int) -> list[Recording]:
    """`count` homes. Periods come in pairs, because the engine gives alternate homes to its two passes."""

    def make(number: int) -> Recording:
        period_s = _PERIODS_S[number // 2 % len(_PERIODS_S)]
        rows = min(_ROWS, 3 * DAY_S // period_s)
        return synthetic_home(library, period_s, rows, np.random.default_rng([seed, number]))

    return parallel_map(make, range(count))
