"""Synthetic homes: a background load, recorded or simulated, with devices from the bank and a meter's flaws."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shipped.bank import BACKGROUND, SIMULATED, SIMULATORS, SMALL_LOADS, Bank
from shipped.drawing import DAYS, HOUR_OF_ROW, MINUTE, WEEK, Draw
from shipped.recorded import OTHER
from wattsieve.appliances.catalogue import shipped_names
from wattsieve.appliances.usage_words import SECOND_FRIDGE
from wattsieve.core.arrays import Bools, Floats, Int16s, Ints
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.core.kernels import kernel
from wattsieve.engines.network.habits import Habits
from wattsieve.engines.network.minutes import Minutes
from wattsieve.signal import windows

TARGETS = [*shipped_names(), SECOND_FRIDGE]
_USUAL_WATTS = {
    "fridge": 80,
    "second_fridge": 80,
    "dishwasher": 500,
    "washing_machine": 400,
    "microwave": 600,
    "shower": 2500,
}
USUAL_WATTS = np.array([_USUAL_WATTS.get(name, 1000) for name in TARGETS], np.float32)
WEEK_MINUTES = WEEK // MINUTE
_FRIDGE, _SECOND_FRIDGE, _REST, _RECORDED = TARGETS.index("fridge"), len(TARGETS) - 1, len(TARGETS), len(TARGETS) + 1
_FAN = -1
_PERIODS_S = {6: 24, 8: 10, 10: 6, 15: 4, 30: 7, 60: 37, 120: 3, 300: 9}
# The share of homes that own each: at 230 V, and at 120 V.
_OWNED = {
    "water_heater": (0.2, 0.4),
    "car_charger": (0.24, 0.24),
    "tumble_dryer": (0.4, 0.6),
    "oven": (0.6, 0.55),
    "shower": (0.25, 0),
    "kettle": (0.85, 0.1),
    "microwave": (0.75, 0.85),
    "dishwasher": (0.65, 0.7),
    "washing_machine": (0.85, 0.75),
}
_OWNED_IF_ONLY_RECORDED = 0.2
_FRIDGES = (0.04, 0.52, 0.34, 0.1)
_RECORDED_BACKGROUND_CHANCE = 0.45
# A recorded background can hide a kind that its home did not meter, wherever it stands this far above its floor.
_HIDING_WATTS = {
    "shower": 4000,
    "car_charger": 1e9,
    "kettle": 900,
    "oven": 700,
    "water_heater": 700,
    "washing_machine": 50,
}
_OTHER_HIDING_WATTS = 300
_SUN = np.maximum(np.cos((HOUR_OF_ROW[::MINUTE] - 12.5) * np.pi / 12), 0) ** 1.3


@kernel
def _mixed(traces: Int16s, picks: Ints, gains: Floats, count: int, first: int, length: int, per_minute: int) -> Floats:
    """`count` parts × rows from row `first`. Each of `picks` is (trace, part, minutes of shift). The week wraps."""
    parts, week = np.zeros((count, length), np.float32), traces.shape[1]
    for (trace, part, shift), gain in zip(picks, gains):  # noqa: B905
        done = 0
        while done < length:
            start = (first + done + shift * per_minute) % week
            source = traces[trace, start : start + length - done]
            target = parts[part, done:]
            for row in range(len(source)):
                target[row] += gain * source[row]
            done += len(source)
    return parts


def _held(watts: Floats, period_s: int, row_s: int, snapshots: bool) -> Floats:
    """Rows of `row_s` along the last axis, as a meter that reports every `period_s` shows them."""
    if period_s <= row_s:
        return watts
    if period_s % row_s:
        return watts[..., (np.arange(watts.shape[-1]) * row_s // period_s * period_s) // row_s]
    groups = watts.reshape(*watts.shape[:-1], -1, period_s // row_s)
    means = groups[..., 0] if snapshots else np.einsum("...s->...", groups) / np.float32(groups.shape[-1])
    return means.repeat(groups.shape[-1], axis=-1)


@dataclass(frozen=True)
class Home:
    """The traces that make up one home. `unmetered` says which targets its recorded background may hide."""

    bank: Bank
    picks: Ints
    gains: Floats
    base: Floats
    period_s: int
    season: float
    unmetered: Bools

    def habits(self, d: Draw) -> Habits:
        """What some days of its readings show."""
        length = d.pick([1, 2, 4, DAYS], [1, 1, 1, 7]) * DAY_MINUTES
        together = self.picks * np.array([1, 0, 1])
        watts = _mixed(self.bank.minutes, together, self.gains, 1, 0, length, 1)[0] + self.base[:length]
        watts = _held(watts, max(self.period_s, 60), 60, False)
        return Habits.of(windows.to_whole(watts.clip(0)), np.arange(length, dtype=np.int32), watts >= 0)

    def read(self, first: int, count: int, d: Draw) -> tuple[Minutes, Floats, Bools]:
        """`count` minutes, a multiple of ten: the mains, targets × samples of watts, and which minutes' labels hold."""
        parts = _mixed(self.bank.samples, self.picks, self.gains, _RECORDED + 1, first * MINUTE, count * MINUTE, MINUTE)
        parts[_REST] += self.base.take(np.arange(first, first + count), mode="wrap").repeat(MINUTE)
        snapshots = self.period_s <= 60 and d.chance(0.15)
        supply = 1 + d.scale(0.001, 0.012) * d.wander(d.scale(1, 30), count).repeat(MINUTE)
        mains = parts.sum(axis=0) * supply.astype(np.float32)
        mains += d.random.standard_normal(len(mains), np.float32) * (d.scale(0.3, 5) + d.scale(5e-4, 6e-3) * mains)
        mains, labels = (_held(one, self.period_s, 6, snapshots) for one in (mains, parts[:_REST]))
        if self.period_s <= 15 and d.chance(0.25):
            # A meter that reports less often than the grid repeats its last reading.
            fresh = np.arange(len(mains)) * (d.random.random(len(mains)) > d.between(0.1, 0.6))
            mains = mains[np.maximum.accumulate(fresh)]
        step = d.pick([1, 10, 60 if self.period_s >= 60 else 20], [9, 0.6, 0.4])
        mains = np.where(mains < 0, np.nan, np.rint(mains / step) * step).astype(np.float32)
        for _ in range(d.pick([0, 1, 4], [6, 3, 1])):
            gap = d.count(0, count) * MINUTE
            mains[gap : gap + round(d.scale(1, 700)) * MINUTE] = np.nan
        minutes = Minutes(mains.reshape(-1, MINUTE), first * 60, self.period_s)
        holds = np.tile(minutes.is_known, (len(TARGETS), 1))
        if self.unmetered.any():
            background = parts[_RECORDED, ::MINUTE]
            excess = windows.highest(windows.to_whole(background - np.quantile(background, 0.05)), 1, 1)
            hiding = np.array(
                [0 if "fridge" in one else _HIDING_WATTS.get(one, _OTHER_HIDING_WATTS) for one in TARGETS]
            )
            holds &= ~(self.unmetered[:, None] & (np.maximum(excess, 0) >= hiding[:, None]))
        return minutes, labels, holds


def _gain(part: int, d: Draw) -> float:
    if part == _FAN:
        return d.between(0.05, 0.2)
    # Fridges keep their order by watts, which is what tells the first from the second.
    return 1 if part in (_FRIDGE, _SECOND_FRIDGE) else d.about(1, {_REST: 0.35, _RECORDED: 0.14}.get(part, 0.04))


class Mixer:
    """Draws homes from the simulated traces, and from the recorded ones of the homes that `admits`."""

    def __init__(self, bank: Bank, admits: Callable[[str], bool]) -> None:
        self.bank, index = bank, bank.index
        self.on_watts, self.metered = index.on_watts.to_numpy(), index.metered.to_numpy()
        self.american = index.american.to_numpy()
        simulated = index[index.home == SIMULATED]
        self.simulated = {key: rows.to_numpy() for key, rows in simulated.groupby(["kind", "american"]).groups.items()}
        recorded = index[(index.home != SIMULATED) & index.home.map(admits)]
        self.recorded = {
            (kind, period_s, american): (rows.index.to_numpy(), rows.device.nunique())
            for period_s in _PERIODS_S
            for (kind, american), rows in recorded[recorded.period_s <= max(period_s, 8)].groupby(["kind", "american"])
        }

    def _device(self, kind: str, period_s: int, d: Draw) -> int:
        # Heaters and fridges are much alike on either supply.
        american = d.american ^ d.chance(0.2 if kind in ("fridge", "heating", "cooling", "microwave") else 0.03)
        traces, devices = self.recorded.get((kind, period_s, american), ((), 0))
        # The more machines were recorded, the less the simulator has to add.
        if not d.chance(0.65 * devices / (devices + 4)):
            traces = self.simulated[kind, american]
        return int(traces[d.count(0, len(traces) - 1)])

    def home(self, seed: int | list[int]) -> tuple[Home, Draw]:
        """A home, and the random numbers with which to read it."""
        d = Draw(seed)
        d.american, period_s = d.chance(0.42), d.pick(list(_PERIODS_S), list(_PERIODS_S.values()))
        season, unmetered = float(np.cos(d.between(0, np.pi))), np.zeros(len(TARGETS), bool)
        traces, _ = self.recorded.get((BACKGROUND, period_s, d.american ^ d.chance(0.25)), ((), 0))
        if len(traces) and d.chance(_RECORDED_BACKGROUND_CHANCE):
            parts = [(int(traces[d.count(0, len(traces) - 1)]), _RECORDED)]
            metered = self.metered[parts[0][0]].split()
            unmetered = np.array([name.removeprefix("second_") not in metered for name in TARGETS])
            unmetered[TARGETS.index("cooling")] &= self.american[parts[0][0]]
            others, base = [OTHER] * d.chance(0.35) + [SMALL_LOADS] * d.chance(0.3), d.scale(1, 150)
        else:
            parts, others = [], [OTHER] * d.pick([1, 2]) + [SMALL_LOADS] * d.pick([1, 2, 3], [5, 3, 1])
            base = d.scale(40, 800) if d.american else d.scale(20, 400)
        parts += [(self._device(kind, period_s, d), _REST) for kind in others]

        cold, hot = np.clip([0.6 - season * 0.7, 0.3 + season * 0.9], 0.04, 1) ** 1.5 + 0.02
        owned = {kind: shares[d.american] for kind, shares in _OWNED.items()}
        owned |= {"heating": cold * (0.55 if d.american else 0.35), "cooling": hot * (0.8 if d.american else 0.2)}
        parts += [(self._device(kind, period_s, d), TARGETS.index(kind)) for kind in owned if d.chance(owned[kind])]
        for kind in shipped_names():
            traces, _ = self.recorded.get((kind, period_s, d.american), ((), 0))
            if kind not in SIMULATORS and len(traces) and d.chance(_OWNED_IF_ONLY_RECORDED):
                parts.append((int(d.pick(traces)), TARGETS.index(kind)))
        climate = [trace for trace, part in parts if part in (TARGETS.index("heating"), TARGETS.index("cooling"))]
        if d.american and climate and d.chance(0.5):
            # The fan that moves the air is on another circuit, and runs with the compressor.
            parts.append((climate[0], _FAN))
        fridges = [self._device("fridge", period_s, d) for _ in range(d.pick(range(4), _FRIDGES))]
        fridges = [] if unmetered[_FRIDGE] else sorted(fridges, key=lambda trace: -self.on_watts[trace])
        parts += [(trace, _SECOND_FRIDGE if rank else _FRIDGE) for rank, trace in enumerate(fridges)]

        # The whole home keeps to its own time zone, and each device to a day and an hour of its own.
        zone = d.count(0, DAY_MINUTES)
        shifts = {trace: zone + d.count(0, DAYS) * DAY_MINUTES + d.count(-50, 50) for trace, _ in parts}
        gains = [_gain(part, d) for _, part in parts]
        picks = np.array([(trace, _REST if part == _FAN else part, shifts[trace]) for trace, part in parts])
        base_watts = np.full(WEEK_MINUTES, base)
        if d.chance(0.05):
            cloud = (0.7 + 0.3 * d.wander(d.scale(3, 60), WEEK)[::MINUTE] + 0.3 * d.wander(1000)[::MINUTE]).clip(0.1, 1)
            base_watts -= d.scale(200, 3000) * np.roll(_SUN, -zone) * cloud
        home = Home(self.bank, picks, np.array(gains, "f"), base_watts.astype("f"), period_s, season, unmetered)
        return home, d
