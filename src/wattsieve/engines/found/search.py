"""Search a home's mains for the loads that recur in it, and that no named appliance explains."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from wattsieve.core.arrays import Doubles
from wattsieve.engines.found.following import LONGEST_S, Level, Scene
from wattsieve.signal.pulses import Pulses
from wattsieve.signal.steps import Steps

# Under the first, nothing stands out of a home's noise. Under the second, only a load that keeps to one length does.
LEAST_WATTS, LARGE_WATTS = 80, 250
LEAST_RUNS = 3
# A heater's watts follow the square of the voltage, which wanders by a few per cent.
TOLERANCE = 0.1
# Pulses are binned by the logarithm of their watts, so a bin is 1% wide.
_BINS_PER_E = 100
_BAND_BINS, _APART_BINS = 12, 10
# A home has about thirty bands, so this lets a chance peak through in one home of ten, for the other evidence to judge.
_MOST_LUCK = 0.003
# Pulses to expect in a band even if those beside it are empty. `LEAST_RUNS` just stand out from so many.
_LEAST_CHANCE = 0.25
# Beyond this length, a pulse is no less likely to be chance.
_TELLING_S = 600
# Pulses this close together are one use, as the bursts of one meal are.
_SAME_USE_S = 1800
# Pulses are of a like length if one lasts less than this many times the other. They keep to one length if their
# quartiles are within the second ratio.
_LIKE_LENGTH, _ONE_LENGTH = 2.0, 1.35
# Pulses are the scraps of a named appliance if it has over this share of those like them.
_MOST_CLAIMED = 0.25
_LEAST_ENERGY_SHARE = 0.005


class Evidence(NamedTuple):
    """The signs that some pulses of like watts are one real load. Counts and ratios are logarithms.

    `over_emptier` and `over_fuller` are how far they outweigh the emptiest and fullest nearby band of watts. `clean`
    is the share of their time in pulses that both rise and fall by the load's watts, and `paired` the share of all such
    steps that make those pulses. `scatter` and `imbalance` are how much the steps differ, among pulses and within one.
    `lengths` is the ratio of their lengths' quartiles, and `claimed` the share that named appliances have.
    """

    watts: float
    seconds: float
    uses: float
    over_emptier: float
    over_fuller: float
    clean: float
    paired: float
    scatter: float
    imbalance: float
    lengths: float
    claimed: float


@dataclass(frozen=True)
class Judge:
    """The `weights` of the `Evidence`. A load that scores under `least_score` is not worth a column."""

    weights: Doubles
    least_score: float

    def __post_init__(self) -> None:
        if self.weights.shape != (len(Evidence._fields),):
            raise ValueError("its weights do not match the evidence")

    def accepts(self, evidence: Evidence) -> bool:
        """Whether these pulses are likely to be one real load."""
        return bool(np.dot(self.weights, evidence) >= self.least_score)


def _peaks(scene: Scene) -> dict[float, list[float]]:
    """The watts around which even, unclaimed pulses gather, highest first, with `over_emptier` and `over_fuller`."""
    excess = np.maximum(scene.mains - np.int32(scene.floor), 0)
    steps = Steps(scene.mains, scene.steps, excess, scene.rows.period_s)
    pulses = Pulses.find(steps, LEAST_WATTS // 2, longest_s=LONGEST_S)
    is_even = (np.abs(pulses.rises - pulses.falls) < TOLERANCE * pulses.rises + 8) & (pulses.seconds > steps.period_s)
    is_even &= ~scene.is_claimed(pulses.rows, pulses.watts)
    watts, weights = pulses.watts[is_even], np.minimum(pulses.seconds[is_even], _TELLING_S)
    if len(watts) < LEAST_RUNS:
        return {}
    places = np.log(watts) * _BINS_PER_E
    density = ndimage.gaussian_filter1d(np.pad(np.bincount(np.rint(places).astype(int), weights), (0, 20)), 3)
    is_peak = (density == ndimage.maximum_filter1d(density, 2 * _APART_BINS + 1)) & (density > np.roll(density, 1))
    counts, ratios = {}, {}
    for peak in np.flatnonzero(is_peak)[::-1]:
        # Five bands of watts, with the peak in the middle. Pulses of every size happen by chance, as the others show.
        bands = np.floor((places - peak) / _BAND_BINS + 2.5).astype(int)
        near, is_inside = bands == 2, (bands >= 0) & (bands < 5)
        if (count := int(near.sum())) < LEAST_RUNS or (level := float(np.median(watts[near]))) < LEAST_WATTS:
            continue
        totals = np.bincount(bands[is_inside], weights[is_inside], 5) / weights[near].mean()
        # The fullest band may hold a second load.
        emptiest, _, chance, fullest = np.sort(np.delete(totals, 2))
        # The chance that a Poisson count is so high.
        if special.gammainc(count, chance + _LEAST_CHANCE) < _MOST_LUCK:
            counts[level], ratios[level] = count, np.log(count / (np.array([emptiest, fullest]) + 1)).tolist()

    def is_coincidence(level: float) -> bool:
        """Whether it is just two commoner loads switching together."""
        commoner = [other for other, count in counts.items() if count > 3 * counts[level] and other > level / 4]
        return any(abs(one + other - level) < 0.06 * level for one, other in combinations(commoner, 2))

    return {level: ratio for level, ratio in ratios.items() if not is_coincidence(level)}


def _share_among_like(seconds: Doubles, flags: Doubles) -> Doubles:
    """For each pulse, the mean of `flags` over the pulses of a like length."""
    order = np.argsort(seconds, kind="stable")
    first, end = (seconds[order].searchsorted(seconds * ratio) for ratio in (1 / _LIKE_LENGTH, _LIKE_LENGTH))
    totals = np.concatenate([[0], np.cumsum(flags[order])])
    return np.asarray((totals[end] - totals[first]) / (end - first))


def _with_lengths(level: Level, seconds: Doubles, period_s: int) -> Level | None:
    """The level, for pulses about as long as those in `seconds`. None for a small load with no one length."""
    shortest_s, low_s, high_s, longest_s = np.quantile(seconds, [0.05, 0.25, 0.75, 0.95]).tolist()
    if level.watts >= LARGE_WATTS:
        return replace(level, shortest_s=shortest_s / _LIKE_LENGTH, longest_s=min(longest_s * _LIKE_LENGTH, LONGEST_S))
    if high_s > _ONE_LENGTH * low_s or low_s < 4 * period_s:
        return None
    return replace(level, shortest_s=low_s / _ONE_LENGTH, longest_s=min(high_s * _ONE_LENGTH, LONGEST_S))


def candidates(scene: Scene) -> Iterator[tuple[Level, Evidence]]:
    """Every level at which some clean pulses are no named appliance's, from the highest watts down."""
    period_s = scene.rows.period_s
    for watts, (over_emptier, over_fuller) in _peaks(scene).items():
        level = Level(watts, TOLERANCE)
        pulses = scene.pulses(level)
        seconds = np.diff(pulses).ravel() * float(period_s)
        is_claimed, is_clean = scene.is_claimed(pulses, level.watts), scene.is_clean(pulses, level)
        is_own = is_clean & ~is_claimed & (_share_among_like(seconds, is_claimed.astype(float)) <= _MOST_CLAIMED)
        if is_own.sum() < LEAST_RUNS or not (load := _with_lengths(level, seconds[is_own], period_s)):
            continue
        fits = (seconds >= load.shortest_s) & (seconds <= load.longest_s)
        own = pulses[is_own & fits]
        if len(own) < LEAST_RUNS:
            continue
        low_s, usual_s, high_s = np.quantile(seconds[is_own & fits], [0.25, 0.5, 0.75])
        sizes = np.abs(scene.steps[own]) / watts
        alike = np.count_nonzero(np.abs(np.abs(scene.steps) - watts) <= level.spread)
        uses = 1 + np.count_nonzero((own[1:, 0] - own[:-1, 1]) * period_s > _SAME_USE_S)
        evidence = Evidence(
            watts=np.log(watts),
            seconds=np.log(usual_s),
            uses=np.log(uses),
            over_emptier=over_emptier,
            over_fuller=over_fuller,
            clean=seconds[is_own & fits].sum() / seconds[fits & ~is_claimed].sum(),
            paired=len(np.unique(pulses[is_clean & fits])) / alike,
            scatter=np.log(np.median(np.abs(sizes - np.median(sizes))) + 0.01),
            imbalance=np.log(np.median(np.abs(np.diff(sizes))) + 0.01),
            lengths=np.log(high_s / low_s),
            claimed=float(is_claimed[fits].mean()),
        )
        yield load, evidence


def search(scene: Scene, judge: Judge) -> list[Level]:
    """The loads that recur, from the highest watts down."""
    home, loads = scene.rows, list[Level]()
    left = np.nan_to_num(home.mains - home.channels["named"])
    for load, evidence in candidates(scene):
        if not judge.accepts(evidence):
            continue
        drawn = scene.watts(load, home)
        own = np.minimum(drawn, left)
        # A share of what the larger loads leave, so that a car does not make a toaster negligible.
        if own.sum() > max(_LEAST_ENERGY_SHARE * left.sum(), 0.7 * drawn.sum()):
            loads.append(load)
            left -= own
    return loads
