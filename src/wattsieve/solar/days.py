"""A net meter's readings as a table of days by times of day, and statistics over neighbouring days."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wattsieve.core.arrays import Bools, Doubles, Ints
from wattsieve.core.clock import HOUR_S
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.summary import blocks
from wattsieve.solar.sun import sun_directions

SLOWEST_S = HOUR_S
# A meter's offset, or a motor with a poor power factor, can read a few watts below zero.
LEAST_EXPORT_W = 20
_SLOTS_S = (900, 1200, 1800, SLOWEST_S)
# Most places have a clear and quiet spell at each hour within this many days, and the sun's path moves little.
_FORTNIGHT_DAYS = 14


def middles(recording: Recording) -> Doubles:
    """Unix time at the middle of each row."""
    return recording.seconds.astype(np.float64) + recording.period_s / 2


def quantiles(values: Doubles, shares: Sequence[float]) -> Doubles:
    """Nearest-rank quantiles over the last axis, stacked first. As `np.nanquantile`, but many times faster."""
    ordered, last = np.sort(values), np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1, 0)
    return np.moveaxis(np.take_along_axis(ordered, np.rint(last * np.array(shares)).astype(int), -1), -1, 0)


def weighted_mean(values: Doubles, weights: Doubles | Bools, axis: int | None = -1) -> Doubles:
    """The mean of the values that are known. It is NaN where they have no weight."""
    weights = np.where(np.isnan(values), 0, weights)
    total = weights.sum(axis=axis)
    return np.asarray((np.nan_to_num(values) * weights).sum(axis=axis) / np.where(total > 0, total, np.nan))


def fortnights(table: NDArray[Any]) -> list[NDArray[Any]]:
    """A table whose first axis is days, in pieces of about two weeks."""
    return np.array_split(table, max(round(len(table) / _FORTNIGHT_DAYS), 1))


def around(values: Doubles, reach: int, axis: int = 0) -> Doubles:
    """Each value with `reach` more on either side of it along `axis`, in a new last axis. Beyond the ends is NaN."""
    widths = [(reach, reach) if one == axis else (0, 0) for one in range(values.ndim)]
    return sliding_window_view(np.pad(values, widths, constant_values=np.nan), 2 * reach + 1, axis)


@dataclass(frozen=True)
class Days:
    """Mean watts in slots of `slot_s` seconds, as days × slots, with NaN for a gap.

    Each day starts at the Unix time in `starts`, about 12 hours from the middle of the export, so that it holds one
    whole spell of daylight. Days with no row are left out. `exported` can exceed `-net`, in a slot that also imports.
    """

    starts: Ints
    slot_s: int
    net: Doubles
    exported: Doubles

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """The table of a recording that exports, with rows up to `SLOWEST_S` long."""
        period_s = recording.period_s
        is_mostly_hourly = bool(recording.coarse_spans) and recording.coarse_rows.mean() > 0.5
        slots_s = [one for one in _SLOTS_S if one >= (SLOWEST_S if is_mostly_hourly else period_s)]
        slot_s = next((one for one in slots_s if one % period_s == 0), slots_s[0])
        origin = recording.start_s % period_s
        slots, sums = [], []
        for block in blocks(recording):
            slot, net = ((middles(block) - origin) // slot_s).astype(np.int64), block.net_use
            firsts, known = np.flatnonzero(np.diff(slot, prepend=slot[0] - 1)), ~np.isnan(net)
            columns = known, np.nan_to_num(net), np.nan_to_num(block.unrecorded_surplus) * known
            slots.append(slot[firsts])
            sums.append([np.add.reduceat(one, firsts, dtype=float) for one in columns])
        slot, (counts, drawn, sent), width = np.concatenate(slots), np.concatenate(sums, axis=1), DAY_S // slot_s
        noon = np.angle(np.sum(sent * np.exp(2j * np.pi * (slot % width + 0.5) / width))) / (2 * np.pi)
        midnight = round((noon + 0.5) * width)
        days, day = np.unique((slot - midnight) // width, return_inverse=True)
        cell = day * width + (slot - midnight) % width
        rows, *totals = (np.bincount(cell, one, len(days) * width).reshape(-1, width) for one in (counts, drawn, sent))
        net_w, exported_w = (one / np.where(rows > 0, rows, np.nan) for one in totals)
        return cls(days * DAY_S + midnight * slot_s + origin, slot_s, net_w, exported_w)

    @property
    def middles(self) -> Doubles:
        """Unix time at the middle of each slot."""
        return np.add.outer(self.starts, (np.arange(self.net.shape[1]) + 0.5) * self.slot_s)

    @property
    def hours(self) -> Doubles:
        """Hours from the middle of the day to the middle of each of its slots."""
        return (np.arange(self.net.shape[1]) + 0.5) * self.slot_s / HOUR_S - 12

    @cached_property
    def sun(self) -> Doubles:
        """`sun_directions` a quarter and three quarters of the way through each slot: 3 × 2 × days × slots."""
        return sun_directions(np.add.outer(np.array([-0.25, 0.25]) * self.slot_s, self.middles))

    def slots_in(self, hours: float) -> int:
        """How many slots last about so long, and at least one."""
        return max(round(hours * HOUR_S / self.slot_s), 1)

    def base_load(self, is_dark: Bools) -> Doubles:
        """Watts that the home draws at the least, as a column of days: the low of the quieter nights around."""
        lows = quantiles(np.where(is_dark, self.net, np.nan), [0.1])[0]
        usual, overall = quantiles(around(lows, 10), [0.2])[0], quantiles(lows, [0.2])[0]
        return np.asarray(np.fmax(np.where(np.isnan(usual), overall, usual), 0)[:, None])
