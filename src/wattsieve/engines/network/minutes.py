"""Readings at any period as minutes of ten samples, which is how the network reads them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Int32s, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.recording import Recording
from wattsieve.engines.network.matched import best_matched
from wattsieve.signal import windows

SAMPLE_S, SAMPLES = 6, 10
PULSE_MINUTES = (3, 7, 15, 31, 63, 127, 255, 720)


@exact_kernel
def _within_minutes(samples: Int32s) -> Int32s:
    facts = np.zeros((7, len(samples)), np.int32)
    previous = before = samples[0, 0]
    for minute in range(len(samples)):
        high = low = samples[minute, 0]
        rise = fall = travel = small_travel = 0
        for watts in samples[minute]:
            high, low = max(high, watts), min(low, watts)
            rise, fall = max(rise, watts - before), max(fall, before - watts)
            travel += abs(watts - previous)
            small_travel += min(abs(watts - previous), 100)
            before, previous = previous, watts
        for fact, value in enumerate((high, low, previous)):
            facts[fact, minute] = value
        for fact, value in enumerate((rise, fall, travel // SAMPLES, small_travel)):
            facts[3 + fact, minute] = value
    return facts


@dataclass(frozen=True)
class Rows:
    """A recording's rows as the samples at their `middles` and, if each holds several, those at their `edges`."""

    middles: Ints
    edges: Ints | None

    def from_samples(self, values: Floats) -> Floats:
        """Each row's mean of the values at each sample."""
        if self.edges is None:
            return values[self.middles]
        return np.asarray(np.add.reduceat(values[: self.edges[-1]], self.edges[:-1]) / np.diff(self.edges), np.float32)

    def from_minutes(self, values: Floats) -> Floats:
        """The value of the minute in the middle of each row."""
        return values[self.middles // SAMPLES]


@dataclass(frozen=True)
class Minutes:
    """`samples` is minutes × 10 of watts, with NaN for gaps, from Unix time `start_s`. `period_s` is the meter's."""

    samples: Floats
    start_s: int
    period_s: int

    @classmethod
    def of(cls, block: Recording, multiple: int = 1) -> Self:
        """A block's consumption, with gaps added so that it starts and ends on a `multiple` of minutes from 1970.

        Every block of one recording is thus cut into the same minutes.
        """
        phase, unit = block.start_s % block.period_s, 60 * multiple
        start_s = (block.start_s - phase) // unit * unit + phase
        middles = np.arange(SAMPLE_S // 2, -((start_s - block.end_s) // unit) * unit, SAMPLE_S)
        rows = (middles + (start_s - block.start_s)) // block.period_s
        padded = np.pad(block.consumption, 1, constant_values=np.nan)
        return cls(padded.take(rows + 1, mode="clip").reshape(-1, SAMPLES), start_s, block.period_s)

    def rows(self, block: Recording) -> Rows:
        """Where the rows of a block lie in these minutes."""
        starts = np.arange(len(block) + 1) * block.period_s + (block.start_s - self.start_s)
        middles = (starts[:-1] + block.period_s // 2) // SAMPLE_S
        return Rows(middles, (starts + SAMPLE_S // 2 - 1) // SAMPLE_S if block.period_s >= 2 * SAMPLE_S else None)

    @cached_property
    def filled(self) -> Int32s:
        """`samples` in whole watts, with a stand-in for each gap."""
        return windows.gaps_filled(self.samples.ravel(), SAMPLE_S).reshape(-1, SAMPLES)

    @cached_property
    def watts(self) -> Int32s:
        """Each minute's mean."""
        return np.asarray(np.einsum("ms->m", self.filled) // SAMPLES)

    @cached_property
    def within(self) -> Int32s:
        """Facts × minutes: the highest, lowest and last sample less the mean, the largest rise and fall, and ripple."""
        facts = _within_minutes(self.filled)
        facts[:3] -= self.watts
        return facts

    @cached_property
    def pulses(self) -> Int32s:
        """For each of `PULSE_MINUTES`, the watts in each minute of the pulses that are shorter than that."""
        return np.array([self.watts - windows.opening(self.watts, width) for width in PULSE_MINUTES])

    @cached_property
    def matched(self) -> Int32s:
        """The pulses over each minute, as `best_matched` gives them."""
        return best_matched(self.watts)

    @cached_property
    def is_known(self) -> Bools:
        """Which minutes have a reading at their start or their middle."""
        return np.asarray(~np.isnan(self.samples[:, 0]) | ~np.isnan(self.samples[:, SAMPLES // 2]))

    @property
    def numbers(self) -> Int32s:
        """Each minute's number, from 1970."""
        return np.arange(self.start_s // 60, self.start_s // 60 + len(self.samples), dtype=np.int32)
