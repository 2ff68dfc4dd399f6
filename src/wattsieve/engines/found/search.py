"""Search a home's mains for the loads that recur in it, and that no named appliance explains."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import ndimage

from wattsieve.core.arrays import Doubles
from wattsieve.engines.found.following import LONGEST_S, Level, Scene
from wattsieve.signal.pulses import Pulses
from wattsieve.signal.steps import Steps

# Under this, lamps and screens crowd out any one load that does not keep to one length.
LARGE_WATTS = 250
LEAST_RUNS = 3
LEAST_WATTS = 80
# Pulses are binned by the logarithm of their watts, so a bin is 1% wide.
_BINS_PER_E = 100
_NEAR_BINS, _APART_BINS = 6, 10
# Beyond this length, a pulse is no less likely to be chance.
_TELLING_S = 600
# Pulses are of a like length if one lasts less than this many times the other.
_LIKE_LENGTH = 2.0


@dataclass(frozen=True)
class Thresholds:
    """What a load must show to be found. scripts/tune_found_loads.py chooses the defaults.

    `tolerance` is the share by which its steps may differ. Its pulses must stand `prominence` times above those of
    nearby watts, and `significance` standard errors. A share `least_clean` of them must rise and fall by its watts.
    Pulses are scraps of a named appliance if that has over a share `most_claimed` of those like them. A small load's
    lengths may scatter by `most_scatter`, as the interquartile range of their logarithms. It must use a share
    `least_energy` of what is left.
    """

    tolerance: float = 0.1
    prominence: float = 3.0
    significance: float = 1.6
    least_clean: float = 0.5
    most_claimed: float = 0.3
    most_scatter: float = 0.3
    least_energy: float = 0.005


def _peaks(scene: Scene, thresholds: Thresholds) -> list[float]:
    """The watts around which even pulses gather, highest first. Long pulses are seldom chance, so they weigh more."""
    excess = np.maximum(scene.mains - np.int32(scene.floor), 0)
    steps = Steps(scene.mains, scene.steps, excess, scene.rows.period_s)
    pulses = Pulses.find(steps, LEAST_WATTS // 2, longest_s=LONGEST_S)
    is_even = np.abs(pulses.rises - pulses.falls) < thresholds.tolerance * pulses.rises + 8
    is_even &= pulses.seconds > steps.period_s
    watts, weights = pulses.watts[is_even], np.minimum(pulses.seconds[is_even], _TELLING_S)
    if len(watts) < LEAST_RUNS:
        return []
    places = np.log(watts) * _BINS_PER_E
    density = ndimage.gaussian_filter1d(np.pad(np.bincount(np.rint(places).astype(int), weights), (0, 20)), 3)
    is_peak = (density == ndimage.maximum_filter1d(density, 2 * _APART_BINS + 1)) & (density > np.roll(density, 1))
    counts = {}
    for peak in np.flatnonzero(is_peak)[::-1]:
        away = np.abs(places - peak)
        near, beside = away < _NEAR_BINS, (away >= _NEAR_BINS) & (away < 4 * _NEAR_BINS)
        # Pulses of every size happen by chance. The emptier side shows how many, as the other may hold a second load.
        chance = min(weights[beside & side].sum() for side in (places < peak, places > peak)) / 1.5
        noise = np.sqrt(np.square(weights[near]).sum())
        least = max(thresholds.prominence * chance, chance + thresholds.significance * noise)
        if near.sum() >= LEAST_RUNS and weights[near].sum() > least:
            counts[float(np.median(watts[near]))] = int(near.sum())

    def is_coincidence(level: float) -> bool:
        """Whether it is just two commoner loads switching together."""
        commoner = [other for other, count in counts.items() if count > 3 * counts[level] and other > level / 4]
        return any(abs(one + other - level) < 0.06 * level for one, other in combinations(commoner, 2))

    return [level for level in counts if level >= LEAST_WATTS and not is_coincidence(level)]


def _share_among_like(seconds: Doubles, flags: Doubles) -> Doubles:
    """For each pulse, the mean of `flags` over the pulses of a like length."""
    order = np.argsort(seconds, kind="stable")
    first, end = (seconds[order].searchsorted(seconds * ratio) for ratio in (1 / _LIKE_LENGTH, _LIKE_LENGTH))
    totals = np.concatenate([[0], np.cumsum(flags[order])])
    return np.asarray((totals[end] - totals[first]) / (end - first))


def _as_load(scene: Scene, level: Level, thresholds: Thresholds) -> Level | None:
    """The level with the lengths of its own pulses, or None if they are scraps or chance."""
    pulses, period_s = scene.pulses(level), scene.rows.period_s
    seconds = np.diff(pulses).ravel() * float(period_s)
    is_claimed, is_clean = scene.is_claimed(pulses, level), scene.is_clean(pulses, level)
    is_own = ~is_claimed & (_share_among_like(seconds, is_claimed.astype(float)) <= thresholds.most_claimed)
    lengths, starts_s = seconds[is_own & is_clean], scene.rows.time_of(pulses[is_own & is_clean, 0])
    # The bursts of one meal are one use.
    if 1 + np.count_nonzero(np.diff(starts_s) - lengths[:-1] > 1800) < LEAST_RUNS and len(lengths) < 5 * LEAST_RUNS:
        return None
    shortest_s, low_s, high_s, usual_longest_s = np.quantile(lengths, [0.05, 0.25, 0.75, 0.95]).tolist()
    if level.watts >= LARGE_WATTS:
        slack, shortest_s = _LIKE_LENGTH, max(shortest_s, float(lengths.min()))
        longest_s = min(float(lengths.max()), _LIKE_LENGTH * usual_longest_s)
    elif np.log(high_s / low_s) <= thresholds.most_scatter and low_s >= 4 * period_s and len(lengths) >= 2 * LEAST_RUNS:
        slack, shortest_s, longest_s = 1.3, low_s, high_s
    else:
        return None
    load = replace(level, shortest_s=shortest_s / slack, longest_s=min(longest_s * slack, LONGEST_S))
    fits = (seconds >= load.shortest_s) & (seconds <= load.longest_s) & ~is_claimed
    # Its lengths let in every unclaimed pulse between them, so those must mostly be its own, and clean.
    return load if seconds[fits & is_own & is_clean].sum() >= thresholds.least_clean * seconds[fits].sum() > 0 else None


def search(scene: Scene, thresholds: Thresholds) -> list[Level]:
    """The loads that recur, from the highest watts down."""
    home, loads = scene.rows, list[Level]()
    left = np.nan_to_num(home.mains - home.channels["named"])
    for watts in _peaks(scene, thresholds):
        if not (load := _as_load(scene, Level(watts, thresholds.tolerance), thresholds)):
            continue
        drawn = scene.watts(load, home)
        own = np.minimum(drawn, left)
        # A share of what the larger loads leave, so that a car does not make a toaster negligible.
        if own.sum() > max(thresholds.least_energy * left.sum(), 0.7 * drawn.sum()):
            loads.append(load)
            left -= own
    return loads
