"""What weeks of one home show that a few hours do not: which steps recur, for how long, and at what times of day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s, Ints
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.engines.network.matched import LEAST_STEP_WATTS, matched_pulses
from wattsieve.signal.steps import step_sizes

# Steps are binned by their logarithm, 4% to a bin, from the least up to 20 kW. Bin 0 holds no step.
_BINS_PER_E, BINS = 25, 165
_SLOTS = 48
_BANDS_WATTS = np.array([60, 150, 400, 1000, 1700, 2400, 3300, 6000])
_STEP_FACTS, _SLOT_FACTS, _HOME_FACTS = 6, 4, 3 + len(_BANDS_WATTS)
_LEAST_DAYS, _FULL_DAYS = 0.5, 7


def step_bins(watts: NDArray[np.number]) -> Ints:
    """The bin of each step, up or down."""
    ratios = np.maximum(np.abs(watts).astype(np.float32) / LEAST_STEP_WATTS, 1)
    return np.asarray(np.minimum(np.ceil(np.log(ratios) * _BINS_PER_E), BINS - 1), np.int64)


def _slots(minutes: Int32s) -> Int32s:
    return np.asarray(minutes % DAY_MINUTES // (DAY_MINUTES // _SLOTS))


def _smoothed(values: Doubles, width: float, mode: str = "constant") -> Doubles:
    return np.asarray(ndimage.gaussian_filter1d(values, width, mode=mode))


def _pulse_lengths(watts: Int32s, is_known: Bools) -> list[Doubles]:
    """The mean and the spread of the logarithm of the pulses' lengths, in each bin."""
    pulses = matched_pulses(watts)
    bins, lengths, is_read = step_bins(pulses.watts), np.log(pulses.seconds / 600), is_known[pulses.rows].all(axis=1)
    count, total, squares = (
        _smoothed(np.bincount(bins, is_read * lengths**n, BINS).astype(float), 1) for n in range(3)
    )
    # A bin with few pulses is drawn towards ten minutes, and a wide spread.
    mean, square = total / (count + 0.2), (squares + 0.2) / (count + 0.2)
    return [mean / 2, np.sqrt(np.maximum(square - mean**2, 0)) - 1]


@dataclass(frozen=True)
class Habits:
    """Facts of about unit size: `steps` is facts × step bins, `day` is facts × half hours in UTC, `home` is facts."""

    steps: Floats
    day: Floats
    home: Floats

    def __post_init__(self) -> None:
        shapes = self.steps.shape, self.day.shape, self.home.shape
        if shapes != ((_STEP_FACTS, BINS), (_SLOT_FACTS, _SLOTS), (_HOME_FACTS,)):
            raise ValueError("its habits have the wrong shape")

    @classmethod
    def unknown(cls) -> Self:
        """For a home that has not been read yet."""
        shapes = (_STEP_FACTS, BINS), (_SLOT_FACTS, _SLOTS), (_HOME_FACTS,)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    @classmethod
    def of(cls, watts: Int32s, minutes: Int32s, is_known: Bools) -> Self:
        """From the mean `watts` in numbered `minutes`."""
        days = np.count_nonzero(is_known) / DAY_MINUTES
        if days < _LEAST_DAYS:
            return cls.unknown()
        lengths = _pulse_lengths(watts, is_known)
        sizes, slots, watts = step_sizes(watts)[is_known], _slots(minutes[is_known]), watts[is_known]
        at = np.flatnonzero(np.abs(sizes) > LEAST_STEP_WATTS)
        bins, step_slots = step_bins(sizes[at]), slots[at]

        def by_slot(where: Int32s, weights: Int32s | Doubles | None = None) -> Doubles:
            return _smoothed(np.bincount(where, weights, _SLOTS).astype(float), 1, "wrap")

        def by_bin(weights: Doubles | None = None, width: float = 1) -> Doubles:
            return _smoothed(np.bincount(bins, weights, BINS).astype(float), width)

        read = by_slot(slots) + 1
        # Few sizes of step are made by timers and thermostats, so the number of steps shows when people are about.
        activity = (by_slot(step_slots, 1 / np.sqrt(by_bin()[bins])) + 1) / read
        quietest = int(np.argmin(_smoothed(activity, 3, "wrap")))
        angles = (np.arange(_SLOTS) - quietest) * (2 * np.pi / _SLOTS)
        floor, mean = np.quantile(watts, 0.03), watts.mean()
        level = (by_slot(slots, watts) / read + 50) / (mean + 50)
        day = [np.log(activity / activity.mean()), np.log(level), np.sin(angles), np.cos(angles)]

        near, wide, cosines = by_bin(), by_bin(width=6), np.cos(angles)[step_slots]
        steps = np.array([
            np.log1p(4 * near / days) / 2,
            np.log((near + 0.3) / (wide + 0.3)),
            *lengths,
            by_bin(cosines) / (near + 1),
            np.hypot(by_bin(cosines), by_bin(np.sin(angles)[step_slots])) / (near + 1),
        ])  # fmt: skip
        steps[:, 0] = 0
        bands = np.add.reduceat(np.bincount(bins, minlength=BINS), step_bins(_BANDS_WATTS))
        home = [
            min(days / _FULL_DAYS, 1),
            *np.log(np.array([floor, mean]) / 300 + 0.1) / 2,
            *np.log1p(bands / days) / 3,
        ]
        return cls(*(np.asarray(facts, np.float32) for facts in (steps, day, home)))

    def at(self, steps: Int32s, heights: Int32s, minutes: Int32s) -> list[Floats]:
        """Facts × rows, for rows with these `steps` and sorts × rows of pulse `heights`, in numbered `minutes`."""
        home = np.broadcast_to(self.home[:, None], (_HOME_FACTS, len(minutes)))
        of_pulses = self.steps[:3, step_bins(heights)].reshape(-1, len(minutes))
        return [self.steps[:, step_bins(steps)], of_pulses, self.day[:, _slots(minutes)], home]
