"""Remixing: a synthetic mains with exact labels, made by moving a home's appliance runs over its background load."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.signal.levels import BUSY_WATTS
from wattsieve.training.remix.background import varied_background
from wattsieve.training.remix.decoys import decoys
from wattsieve.training.remix.separation import ApplianceTraces, SeparatedHome

# An appliance that runs for more of the time than this, such as a fridge, moves as a whole and keeps its rhythm.
_CYCLING_SHARE = 0.25
# Each fifth of a run gets its own pace.
_KNOTS = np.linspace(0, 1, 6)
# Standard deviations of the logarithms of a run's watts, of its length, and of the pace of each fifth.
_WATTS_SPREAD, _LENGTH_SPREAD, _PACE_SPREAD = 0.015, 0.12, 0.2
# People use things at the same times, and overlaps are the hard cases, so this share of runs goes to busy rows.
_BUSY_CHANCE = 0.5
# A charge lasts as long as the battery needs, so the few lengths in training say little about the next one.
_CHARGE_S = (1800, 12 * 3600)


@dataclass(frozen=True)
class Augmentation:
    """How much busier a remix is than its home.

    An appliance runs `more_often` times as often as it did, and `least_runs_a_day` at least. With
    `second_background_chance`, another stretch of the background is added.
    """

    more_often: float = 2.0
    least_runs_a_day: float = 2.0
    second_background_chance: float = 0.5


def _is_charge(watts: Floats, period_s: int) -> bool:
    """Whether a run holds one high level for an hour or more, as a charger's does until the battery is full."""
    level = np.median(watts)
    return bool(len(watts) * period_s >= 3600 and level > BUSY_WATTS and np.mean(abs(watts - level) < level / 10) > 0.8)


def _varied(run: Floats, period_s: int, random: np.random.Generator) -> Floats:
    """One run at another power and pace. The three rows at each end keep their pace, so edges stay as sampled."""
    size = run.shape[1]
    if size > 8:
        count = max(int((size - 6) * np.exp(random.normal(0, _LENGTH_SPREAD))), 1)
        if _is_charge(run[0], period_s) and random.random() < 0.5:
            count = int(np.exp(random.uniform(*np.log(_CHARGE_S))) / period_s)
        knots = np.exp(random.normal(0, _PACE_SPREAD, len(_KNOTS))).cumsum()
        places = np.interp(np.arange(count) / max(count - 1, 1), (knots - knots[0]) / (knots[-1] - knots[0]), _KNOTS)
        inner = run[:, np.rint(3 + places * (size - 7)).astype(int)]
        run = np.concatenate([run[:, :3], inner, run[:, -3:]], axis=1)
    return np.asarray(run * np.float32(np.exp(random.normal(0, _WATTS_SPREAD))))


def _placed(
    appliance: ApplianceTraces,
    length: int,
    period_s: int,
    pick_row: Callable[[], int],
    augmentation: Augmentation,
    random: np.random.Generator,
) -> Floats:
    """The appliance's traces over `length` rows, with its runs redrawn and moved. They never overlap."""
    known = appliance.traces.shape[1]
    placed, taken = np.zeros((len(appliance.traces), length), np.float32), np.zeros(length, bool)
    if not len(appliance.runs):
        return placed
    if np.diff(appliance.runs).sum() > _CYCLING_SHARE * known:
        rows = np.arange(length) * np.exp(random.normal(0, _LENGTH_SPREAD)) + random.integers(known)
        return appliance.traces[:, rows.astype(np.int64) % known] * np.float32(np.exp(random.normal(0, _WATTS_SPREAD)))
    # The least rate is shared by peak watts, or a dryer's many idle tumbles would crowd out its few real runs.
    peaks = np.array([appliance.traces[0, first:end].max() for first, end in appliance.runs], np.float64) + 1
    least = augmentation.least_runs_a_day * period_s / DAY_S * peaks / peaks.sum()
    counts = random.poisson(np.maximum(augmentation.more_often / known, least) * length)
    for first, end in random.permutation(np.repeat(appliance.runs, counts, axis=0)):
        run = _varied(appliance.traces[:, first:end], period_s, random)
        start = max(pick_row() - int(random.integers(run.shape[1])), 0)
        span = slice(start, start + run.shape[1])
        if not taken[span].any():
            placed[:, span], taken[span] = run[:, : length - start], True
    return placed


def remix(home: SeparatedHome, length: int, augmentation: Augmentation, random: np.random.Generator) -> Recording:
    """A synthetic home of `length` rows: a varied background, plus decoys, plus runs at new times.

    An appliance's label is NaN wherever the background may still hold that appliance.
    """
    readings, unknown = varied_background(home, length, augmentation.second_background_chance, random)
    busy = np.flatnonzero(readings[0] >= np.quantile(readings[0], 0.85))

    def pick_row() -> int:
        return int(busy[random.integers(len(busy))] if random.random() < _BUSY_CHANCE else random.integers(length))

    watts = decoys(length, home.period_s, pick_row, random)
    phases = [name for name in home.inputs if name in ("mains_l1", "mains_l2", "mains_l3")]
    carriers = {"mains", "mains_apparent", *random.permutation(phases)[:1]}
    readings[[name in carriers for name in home.inputs]] += watts
    labels = {}
    for name, appliance in home.appliances.items():
        traces = _placed(appliance, length, home.period_s, pick_row, augmentation, random)
        readings += traces[1:]
        labels[name] = np.where(unknown.get(name, False), np.float32(np.nan), traces[0] + np.float32(appliance.standby))
    readings[0] = np.maximum(readings[0], 0)
    return Recording(0, home.period_s, {**dict(zip(home.inputs, readings, strict=True)), **labels}, source="a remix")
