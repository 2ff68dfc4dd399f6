"""Windows of hours and days over a block's rows. All results are whole numbers, so any cut gives the same ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from wattsieve.core.arrays import Floats, Int32s, Ints
from wattsieve.core.clock import HOUR_S
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.signal import windows

Number = TypeVar("Number", np.float32, np.int32)
SLOT_S = 900
SLOTS = DAY_S // SLOT_S
FILLING_DAYS = 3
# Keeps a ratio steady where its denominator is near 0 W.
_LEAST_WATTS = 20


def per_mille(part: NDArray[np.number] | float, whole: NDArray[np.number] | float) -> Int32s:
    """`part` in thousandths of `whole`, which is not negative."""
    return windows.to_whole(np.asarray(np.float32(1000) * np.float32(part) / (np.float32(whole) + _LEAST_WATTS)))


@dataclass(frozen=True)
class Timeline:
    """The rows of `block`, which lie on an unbroken grid."""

    block: Recording

    def rows(self, hours: float) -> int:
        """How many rows last about so many hours: one at least."""
        return windows.rows_in(hours * HOUR_S, self.block.period_s)

    @cached_property
    def slots(self) -> Ints:
        """The quarter of an hour of the UTC day in which each row starts."""
        return self.block.seconds % DAY_S // SLOT_S

    def mean(self, values: Int32s, hours_before: float, hours_after: float) -> Int32s:
        """The mean over a row and some hours on each side, as far as the block goes."""
        before, after = (self.rows(hours) if hours else 0 for hours in (hours_before, hours_after))
        means, length = windows.mean(values, before, after), len(values)
        ends = np.r_[: min(before, length), max(length - after, min(before, length)) : length]
        counts = np.minimum(ends, before) + np.minimum(length - 1 - ends, after) + 1
        means[ends] = means[ends].astype(np.int64) * (before + after + 1) // counts
        return means

    def around(self, values: Int32s, hours: float) -> Int32s:
        """The mean over so many hours, centred on each row."""
        return self.mean(values, hours / 2, hours / 2)

    def percentile(self, values: Int32s, percent: float, hours: float) -> Int32s:
        """A percentile over so many hours, centred on each row."""
        half = self.rows(hours / 2)
        padded = np.pad(values, half, mode="symmetric")
        return np.asarray(ndimage.percentile_filter(padded, percent, 2 * half + 1)[half:-half])

    def days_away(self, values: NDArray[Number], days: int) -> NDArray[Number]:
        """The value so many days later. Past an end of the block, as many days the other way, or else the row's own."""
        step, moved = self.rows(24 * abs(days)), values.copy()
        if step < len(values):
            later, earlier = (slice(-step), slice(step, None)), (slice(step, None), slice(-step))
            for to, source in (earlier, later) if days > 0 else (later, earlier):
                moved[to] = values[source]
        return moved

    def same_time(self, values: Int32s, days: int) -> Int32s:
        """The values at this time of day on `days` days each side, sorted, as ranks × rows."""
        others = [self.days_away(values, away) for away in range(-days, days + 1) if away]
        return np.sort(np.stack(others, axis=1).astype(np.int32), axis=1).T

    def filled(self, watts: Floats) -> Int32s:
        """Whole watts. A gap takes the same time on the nearest day that has it, or else 0 W."""
        result = watts
        for days in range(1, FILLING_DAYS + 1):
            for away in (-days, days):
                if (is_gap := np.isnan(result)).any():
                    result = np.where(is_gap, self.days_away(watts, away), result)
        return windows.to_whole(np.nan_to_num(result))
