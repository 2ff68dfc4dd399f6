"""A home's readings as shares of its clear-sky output, so that one model serves arrays of any size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Int16s
from wattsieve.core.clock import HOUR_S
from wattsieve.solar.clear_sky import ClearSky
from wattsieve.solar.days import Days, around, quantiles, weighted_mean

# Near sunrise the clear-sky output is tiny and uncertain, so shares are of it plus this much of the array's watts.
_MARGIN = 0.05
# The sine of the elevation below which it is dark, with room for an error in the fitted place.
_DARK = -0.05
# A battery holds the grid within about this many watts of zero.
_HELD_W = 25


@dataclass(frozen=True)
class Scene:
    """A home's days beside the clear sky that was fitted to them. Arrays are days × slots."""

    days: Days
    sky: ClearSky

    @cached_property
    def clear(self) -> Doubles:
        """Watts under a clear sky."""
        return np.asarray(self.sky.output(self.days.sun).mean(axis=0))

    @cached_property
    def height(self) -> Doubles:
        """The sine of the sun's highest elevation."""
        return np.asarray(self.sky.height(self.days.sun).max(axis=0))

    @cached_property
    def is_dark(self) -> Bools:
        """Where no array could generate."""
        return self.height < _DARK

    @cached_property
    def is_lit(self) -> Bools:
        """The slots to estimate: those with daylight and a reading."""
        return np.asarray(~self.is_dark & ~np.isnan(self.days.net))

    @cached_property
    def unit(self) -> Doubles:
        """The watts that features and estimates are shares of."""
        return self.clear + _MARGIN * self.sky.watts

    @cached_property
    def base(self) -> Doubles:
        """The base load in watts, as a column of days."""
        return self.days.base_load(self.is_dark)

    @cached_property
    def dip(self) -> Doubles:
        """How far the meter is below the base load, in `unit`. It is the generation, less any further load."""
        return np.asarray((self.base - self.days.net) / self.unit)

    @cached_property
    def dark_export(self) -> float:
        """The share of the exported energy that left in the dark."""
        return float(weighted_mean(self.is_dark.astype(float), np.nan_to_num(self.days.exported), None))

    @cached_property
    def held_at_zero(self) -> float:
        """The share of dark slots in which the meter rests at zero, as it does while a battery runs the home."""
        net = self.days.net
        return float(weighted_mean((np.abs(net) < _HELD_W).astype(float), self.is_dark & ~np.isnan(net), None))

    @cached_property
    def home_features(self) -> Int16s:
        """Features × 1, in thousandths and lowest if unknown: how much the export looks like sunshine."""
        days, watts, dip, clear = self.days, self.sky.watts, self.dip, self.clear
        is_high, sent = clear > 0.5 * clear.max(axis=1, keepdims=True), np.nan_to_num(days.exported)
        is_low = (clear > 0.1 * watts) & ~is_high
        high, night = np.where(is_high, dip, np.nan), np.where(self.is_dark, days.net, np.nan) / watts
        by_day = weighted_mean(np.clip(dip, 0, 2), clear)
        hour, is_best = days.slots_in(1), (by_day >= quantiles(by_day, [0.8])[0])[:, None]
        change = np.abs(dip - np.roll(dip, hour, axis=1))
        figures: list[Any] = [
            self.sky.misfit, self.dark_export, weighted_mean(self.height, sent, None),
            weighted_mean(np.abs(days.hours) / 12, sent.sum(axis=0)),
            *quantiles(high.ravel(), [0.1, 0.5, 0.9, 1]), *quantiles(np.where(is_low, dip, np.nan).ravel(), [0.5, 0.9]),
            *quantiles(by_day, [0.5, 1]), *quantiles(night.ravel(), [0.01, 0.5, 0.9]),
            *quantiles(np.where(is_high & is_best, change, np.nan).ravel(), [0.25, 0.5, 0.9]),
            weighted_mean((np.abs(dip - 0.9) < 0.2).astype(float), clear * is_best * self.is_lit, None),
            weighted_mean((sent > 0).astype(float), is_high & self.is_lit, None),
            weighted_mean((sent > 0).astype(float), self.is_dark & ~np.isnan(days.net), None),
            abs(self.sky.location.latitude) / 90, self.sky.north * np.sign(self.sky.location.latitude),
            abs(self.sky.east), self.sky.spread, np.log(len(dip)), days.slot_s / HOUR_S,
        ]  # fmt: skip
        table = np.clip(np.hstack([*figures, *self._shape_figures()]) * 1000, -30_000, 30_000)
        return np.where(np.isnan(table), -32_000, table).astype(np.int16)[:, None]

    def _shape_figures(self) -> list[Any]:
        """A battery's export has square shoulders, and a reversed clamp's spikes point down."""
        days, net, watts, hour = self.days, self.days.net, self.sky.watts, self.days.slots_in(1)
        curve, figures = self.clear.mean(axis=0), list[Any]()
        for profile in (weighted_mean(days.exported, self.is_lit, 0), *quantiles((self.base - net).T, [0.75, 0.95])):
            profile = np.fmax(profile, 0) / np.fmax.reduce(profile, initial=1)
            rise = profile - np.roll(profile, hour)
            likeness = profile @ curve / max(np.linalg.norm(profile) * np.linalg.norm(curve), 1e-9)
            figures += [
                likeness,
                rise.max(),
                rise.min(),
                np.abs(rise).sum() / hour,
                profile.mean(),
                np.mean(profile > 0.8),
            ]
        spikes = net - quantiles(around(net, 2 * hour, 1), [0.5])[0]
        for is_counted in (self.is_dark, self.is_lit, net < 0):
            size = np.fmax(weighted_mean(np.abs(spikes), is_counted, None), 1)
            figures += [weighted_mean(spikes, is_counted, None) / size, size / watts]
        for side in (-1, 1):
            is_twilight = (side * days.hours > 0) & (np.abs(self.height) < 0.15)
            figures += list(quantiles(np.where(is_twilight, (net - self.base) / watts, np.nan).ravel(), [0.03, 0.5]))
        return figures
