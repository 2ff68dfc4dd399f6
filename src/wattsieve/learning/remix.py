"""New mains with exact labels, from a home's own appliances moved against the rest of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wattsieve.appliances.activations import find_runs
from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.learning.footprints import footprints
from wattsieve.readings.recording import DAY_S, Recording
from wattsieve.runtime.arrays import Floats, Ints

P = dict(scale=0.03, stretch=0.12, boost=1.5, least=1.0, restscale=0.1, second=0.5, busy=0.5, rows=600_000, real=1, warp=0.0, distract=0.0)


@dataclass(frozen=True)
class _Part:
    """One appliance: its label and its footprint in the mains, both above standby, and its runs."""

    traces: Floats
    standby: float
    runs: Ints
    unknown: Floats


def _placed(part: _Part, period_s: int, busy: Ints, random: np.random.Generator) -> Floats:
    length = part.traces.shape[1]
    lengths = part.runs[:, 1] - part.runs[:, 0]
    if lengths.sum() > 0.25 * length:
        stretch = np.exp(random.normal(0, P["stretch"]))
        rows = (np.arange(length) * stretch + random.integers(length)).astype(np.int64) % length
        return part.traces[:, rows] * np.float32(random.normal(1, P["scale"]))
    placed, taken = np.zeros_like(part.traces), np.zeros(length, bool)
    count = max(len(part.runs) * P["boost"], P["least"] * length * period_s / DAY_S)
    for first, end in part.runs[random.integers(len(part.runs), size=random.poisson(count))]:
        run = part.traces[:, first:end]
        size = end - first
        if size > 8:
            # Edges keep their rows, since they carry the sampling's own marks.
            inner = np.linspace(3, size - 4, max(int((size - 6) * np.exp(random.normal(0, P["stretch"]))), 1))
            if P["warp"]:
                knots = np.cumsum(np.r_[0, np.exp(random.normal(0, P["warp"], 5))])
                inner = np.interp(np.linspace(0, 1, len(inner)), knots / knots[-1], np.linspace(3, size - 4, 6))
            run = run[:, np.r_[0:3, np.rint(inner).astype(int), size - 3 : size]]
        size = run.shape[1]
        start = random.choice(busy) - random.integers(size) if random.random() < P["busy"] else random.integers(length)
        if start >= 0 and start + size <= length and not taken[start : start + size].any():
            placed[:, start : start + size] = run * random.normal(1, P["scale"])
            taken[start : start + size] = True
    return placed


def remixes(home: Recording, appliances: list[str], random: np.random.Generator) -> Iterator[Recording]:
    """An endless series of homes as long as `home`."""
    mains = home.consumption
    is_gap = np.isnan(mains)
    filled = np.where(is_gap, np.nanquantile(mains, 0.1), mains).astype(np.float32)
    labels = {name: np.where(is_gap, np.float32(np.nan), home.channels[name]) for name in appliances if name in home.channels}
    standby = {name: standby_watts(watts) for name, watts in labels.items()}
    above = {name: np.clip(np.nan_to_num(watts - standby[name]), 0, np.nanmax(mains)) for name, watts in labels.items()}
    prints, rest = footprints(filled, above, home.period_s)
    parts = {}
    for name, watts in labels.items():
        runs = find_runs(watts >= learn_threshold(watts), longest_pause=600 // home.period_s)
        runs = np.clip(runs + np.array([-2, 2]), 0, len(home))
        parts[name] = _Part(np.array([above[name], prints[name]]), standby[name], runs, watts * 0)
    floor = np.quantile(rest, 0.1)
    rest = np.maximum(rest, np.quantile(rest, 0.005))
    busy = np.flatnonzero(mains >= np.nanquantile(mains, 0.85))
    while True:
        new_mains = floor + (rest - floor) * np.float32(np.exp(random.normal(0, P["restscale"])))
        if random.random() < P["second"]:
            new_mains = new_mains + np.roll(rest - floor, random.integers(len(rest))) * np.float32(np.exp(random.normal(0, 3 * P["restscale"])))
        channels = {}
        for name, part in parts.items():
            label, footprint = _placed(part, home.period_s, busy, random) if len(part.runs) else part.traces
            new_mains = new_mains + footprint
            channels[name] = label + part.standby + part.unknown
        yield home.with_channels({"mains": np.maximum(new_mains, 0).astype(np.float32), **channels})


def training_homes(homes: list[Recording], appliances: list[str], seed: int, effort: float = 1.0) -> list[Recording]:
    random = np.random.default_rng(seed)
    result = []
    for home in homes:
        source = remixes(home, appliances, random)
        result += [home] * P["real"] + [next(source) for _ in range(int(P["rows"] * effort) // len(homes) // len(home))]
    return result
