"""Recurring loads, found in the mains with no labels."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import ndimage, signal

from wattsieve.appliances.catalogue import KINDS
from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.signal.constant_loads import clean_pulses, runs_at
from wattsieve.signal.runs import rows_in_runs
from wattsieve.signal.steps import Steps

# Under this, lamps and screens crowd out any one load.
LEAST_WATTS = 250
LEAST_RUNS = 3
_LEAST_ENERGY_SHARE = 0.005
# Slow enough that a motor's inrush and a soft start each make one step.
WORKING_PERIOD_S = 30
# Pulses are binned by the logarithm of their watts, so a bin is 1% wide.
_BINS_PER_E = 100
_NEAR_BINS = 6


@dataclass(frozen=True)
class Load:
    """A load that keeps switching on at about `watts`. `spans` are its runs × (start, end), in Unix time."""

    watts: float
    spans: Ints

    @property
    def seconds(self) -> Ints:
        """The length of each run."""
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def kwh(self) -> float:
        """The energy of all its runs."""
        return self.watts * float(self.seconds.sum()) / 3.6e6

    def guess_name(self, days: float) -> str:
        """The first kind in the catalogue with a matching signature, or else "load".

        `days` is how long the mains was read. The length compared is the median, weighted by each run's energy.
        """
        minutes = np.quantile(self.seconds, 0.5, weights=self.seconds, method="inverted_cdf") / 60
        facts = self.watts, minutes, len(self.spans) / days
        return next((kind.name for kind in KINDS if any(one.matches(*facts) for one in kind.signatures)), "load")


def _levels(steps: Steps) -> list[float]:
    """The watts around which clean pulses gather, highest first. Long pulses are seldom chance, so they weigh more."""
    pulses, watts = clean_pulses(steps, LEAST_WATTS // 2)
    if len(watts) < LEAST_RUNS:
        return []
    weights = np.minimum(pulses[:, 1] - pulses[:, 0], 600 / steps.period_s)
    places = np.log(watts) * _BINS_PER_E
    bins = np.bincount(np.rint(places).astype(int), weights)
    density = ndimage.gaussian_filter1d(np.pad(bins, (0, 20)), 3)
    counts = {}
    for peak in reversed(signal.find_peaks(density, distance=10)[0]):
        away = np.abs(places - peak)
        near, beside = away < _NEAR_BINS, (away >= _NEAR_BINS) & (away < 4 * _NEAR_BINS)
        # Pulses of every size happen by chance. The emptier side shows how many, as the other may hold a second load.
        chance = min(weights[beside & side].sum() for side in (places < peak, places > peak)) / 1.5
        noise = np.sqrt(np.square(weights[near]).sum())
        if near.sum() >= LEAST_RUNS and weights[near].sum() > max(3 * chance, chance + 1.6 * noise):
            counts[float(np.median(watts[near]))] = int(near.sum())

    def is_coincidence(level: float) -> bool:
        """Whether it is just two commoner loads switching together."""
        commoner = [other for other, count in counts.items() if count > 3 * counts[level] and other > level / 4]
        return any(abs(one + other - level) < 0.06 * level for one, other in combinations(commoner, 2))

    return [level for level in counts if level >= LEAST_WATTS and not is_coincidence(level)]


def _without(mains: Floats, is_on: Bools, level: float) -> Floats:
    """The mains less a load. The rows beside each switch, which hold part of it, take their neighbours' level."""
    rest = mains - np.float32(level) * is_on
    beside = ndimage.binary_dilation(is_on) & ~ndimage.binary_erosion(is_on)
    rows = np.arange(len(rest))
    rest[beside] = np.interp(rows[beside], rows[~beside], rest[~beside]) if not beside.all() else 0
    return np.asarray(np.maximum(rest, 0), np.float32)


def find_loads(home: Recording) -> list[Load]:
    """The loads that recur, by falling energy. The largest is taken out first, so that it cannot hide the smaller.

    `home` should be averaged to about `WORKING_PERIOD_S`.
    """
    mains, loads = home.consumption, []
    steps = Steps.of(mains, home.period_s)
    for level in _levels(steps):
        runs = runs_at(steps, level)
        load = Load(level, home.time_of(runs))
        # A share of what the larger loads leave, so that a car does not make a kettle negligible.
        if len(runs) >= LEAST_RUNS and load.kwh >= _LEAST_ENERGY_SHARE * home.kwh(mains):
            loads.append(load)
            mains = _without(mains, rows_in_runs(runs, len(mains)), level)
            steps = Steps.of(mains, home.period_s)
    return sorted(loads, key=lambda load: -load.kwh)


def days_read(home: Recording) -> float:
    """How many days of readings the mains holds, leaving out its gaps."""
    return float((~np.isnan(home.consumption)).sum()) * home.period_s / DAY_S
