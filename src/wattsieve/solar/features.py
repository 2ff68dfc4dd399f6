"""What the trees see of a home: shares of its clear-sky output, so that one model serves arrays of any size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Int16s
from wattsieve.core.clock import HOUR_S
from wattsieve.solar.clear_sky import ClearSky
from wattsieve.solar.days import Days, around, quantiles

# Near sunrise the clear-sky output is tiny and uncertain, so shares are of it plus this much of the array's watts.
_MARGIN = 0.05
# The sine of the elevation below which it is dark, with room for an error in the fitted place.
_DARK = -0.05
# A battery holds the grid within about this many watts of zero.
_HELD_W = 25


def _whole(columns: list[Doubles]) -> Int16s:
    """Features in thousandths, with the lowest value for unknown."""
    table = np.clip(np.array(columns, np.float32) * 1000, -30_000, 30_000)
    return np.where(np.isnan(table), -32_000, table).astype(np.int16)


def _mean(values: Doubles, weights: Doubles | Bools, axis: int | None = -1) -> Doubles:
    weights = np.where(np.isnan(values), 0, weights)
    total = weights.sum(axis=axis)
    return np.asarray((np.nan_to_num(values) * weights).sum(axis=axis) / np.where(total > 0, total, np.nan))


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
        return float(_mean(self.is_dark.astype(float), np.nan_to_num(self.days.exported), None))

    @cached_property
    def held_at_zero(self) -> float:
        """The share of dark slots in which the meter rests at zero, as it does while a battery runs the home."""
        net = self.days.net
        return float(_mean((np.abs(net) < _HELD_W).astype(float), self.is_dark & ~np.isnan(net), None))

    @cached_property
    def home_features(self) -> Int16s:
        """Features × 1: how much the export looks like sunshine."""
        days, watts, dip, clear = self.days, self.sky.watts, self.dip, self.clear
        is_high, sent = clear > 0.5 * clear.max(axis=1, keepdims=True), np.nan_to_num(days.exported)
        is_low = (clear > 0.1 * watts) & ~is_high
        high, night = np.where(is_high, dip, np.nan), np.where(self.is_dark, days.net, np.nan) / watts
        by_day = _mean(np.clip(dip, 0, 2), clear)
        hour, is_best = days.slots_in(1), (by_day >= quantiles(by_day, [0.8])[0])[:, None]
        change = np.abs(dip - np.roll(dip, hour, axis=1))
        figures: list[Any] = [
            self.sky.misfit, self.dark_export, _mean(self.height, sent, None),
            _mean(np.abs(days.hours) / 12, sent.sum(axis=0)),
            *quantiles(high.ravel(), [0.1, 0.5, 0.9, 1]), *quantiles(np.where(is_low, dip, np.nan).ravel(), [0.5, 0.9]),
            *quantiles(by_day, [0.5, 1]), *quantiles(night.ravel(), [0.01, 0.5, 0.9]),
            *quantiles(np.where(is_high & is_best, change, np.nan).ravel(), [0.25, 0.5, 0.9]),
            _mean((np.abs(dip - 0.9) < 0.2).astype(float), clear * is_best * self.is_lit, None),
            _mean((sent > 0).astype(float), is_high & self.is_lit, None),
            _mean((sent > 0).astype(float), self.is_dark & ~np.isnan(days.net), None),
            abs(self.sky.location.latitude) / 90, self.sky.north * np.sign(self.sky.location.latitude),
            abs(self.sky.east), self.sky.spread, np.log(len(dip)), days.slot_s / HOUR_S,
        ]  # fmt: skip
        return _whole([np.reshape(one, 1) for one in (*figures, *self._shape_figures())])

    def _shape_figures(self) -> list[Any]:
        """A battery's export has square shoulders, and a reversed clamp's spikes point down."""
        days, net, watts, hour = self.days, self.days.net, self.sky.watts, self.days.slots_in(1)
        curve, figures = self.clear.mean(axis=0), list[Any]()
        for profile in (_mean(days.exported, self.is_lit, 0), *quantiles((self.base - net).T, [0.75, 0.95])):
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
            size = np.fmax(_mean(np.abs(spikes), is_counted, None), 1)
            figures += [_mean(spikes, is_counted, None) / size, size / watts]
        for side in (-1, 1):
            is_twilight = (side * days.hours > 0) & (np.abs(self.height) < 0.15)
            figures += list(quantiles(np.where(is_twilight, (net - self.base) / watts, np.nan).ravel(), [0.03, 0.5]))
        return figures

    @cached_property
    def slot_features(self) -> Int16s:
        """Features × the slots that are lit."""
        days, dip, unit, watts = self.days, self.dip, self.unit, self.sky.watts
        lit_dip, extra = np.where(self.is_lit, dip, np.nan), days.net - self.base
        is_high = self.clear > 0.4 * self.clear.max(axis=1, keepdims=True)
        high, capped = np.where(is_high, dip, np.nan), np.clip(dip, -0.5, 1.5)
        columns: list[Doubles] = [dip, self.clear / watts, self.clear / unit, self.height, days.hours / 12]
        columns += [self.base / unit, (days.exported - np.maximum(-days.net, 0)) / unit]

        # The hours around: clouds last, and loads come and go.
        for shift in (1, -1, days.slots_in(1) + 1, -days.slots_in(1) - 1):
            columns.append(np.roll(lit_dip, shift, axis=1))
        for hours in (1, 3):
            columns += list(quantiles(around(lit_dip, days.slots_in(hours), 1), [0.2, 0.5, 1]))
        bend = np.abs(np.roll(capped, 1, axis=1) + np.roll(capped, -1, axis=1) - 2 * capped)
        columns += [bend, *quantiles(around(bend, days.slots_in(2), 1), [0.5])]

        # The same time on other days: the brightest show the shade, and the dullest the load.
        near, far = (quantiles(around(dip, reach), [0.1, 0.5, 0.85, 1]) for reach in (4, 15))
        columns += [*near, *far, dip - far[2], dip - far[3], np.roll(dip, 1, axis=0), np.roll(dip, -1, axis=0)]
        below_best = np.where(self.is_lit, dip - far[2], np.nan)
        columns += list(quantiles(around(below_best, days.slots_in(2), 1), [0.5, 1]))

        # The day as a whole, and the weeks around it.
        by_day = [*quantiles(high, [0.2, 0.5, 1]), _mean(capped, self.clear), _mean(bend, self.clear)]
        by_day += list(quantiles(np.where(is_high, below_best, np.nan), [0.5, 1]))
        by_day += [one for day in (by_day[2], by_day[3]) for one in quantiles(around(day, 15), [0.15, 0.5, 0.9])]
        columns += [one[:, None] for one in by_day]

        # The load where the sun cannot hide it.
        is_dim = self.clear < _MARGIN * watts
        night, dawn, dusk = (
            _mean(extra, is_dim & (days.hours > first) & (days.hours < last))
            for first, last in ((-12, 12), (-9, 0), (0, 9))
        )
        usual = [quantiles(around(one, 15), [0.5])[0] for one in (night, dawn, dusk)]
        typical = quantiles(np.where(is_dim, extra, np.nan), [0.5])[0]
        columns += [one[:, None] / unit for one in (night, dawn, dusk, typical, night - usual[0], *usual)]
        columns += [dip + usual[0][:, None] / unit, dip + typical[:, None] / unit]

        # The whole recording. A home that seldom draws much by day has no large load to hide the sun.
        drawn = np.where(is_high, np.maximum(extra, 0), np.nan)
        by_month = quantiles(around(_mean(drawn, is_high), 15), [0.5, 0.9])
        dim, mean_drawn = np.where(is_dim, extra, np.nan).ravel(), _mean(drawn, is_high, None)
        loads = [*quantiles(dim, [0.5, 0.9]), *quantiles(drawn.ravel(), [0.9, 0.98]), mean_drawn]
        columns += [one / unit for one in (*by_month[:, :, None], *loads)]
        by_time = _mean(np.maximum(extra, 0), self.is_lit, 0)
        columns += [by_time / unit, _mean(capped, self.clear, 0), _mean(bend, self.clear, 0)]
        columns += list(quantiles(lit_dip.T, [0.05, 0.5, 0.95]))
        whole = [
            self.sky.misfit,
            np.log(len(dip)),
            days.slot_s / HOUR_S,
            *quantiles(high.ravel(), [0.02, 0.2, 0.5, 0.8]),
        ]
        whole += [*quantiles(by_day[2], [0.1, 0.5]), _mean(bend, self.clear, None), mean_drawn / watts]
        columns += [np.array(one) for one in (*whole, abs(self.sky.location.latitude) / 90)]
        return self._by_slot(columns)

    def second_features(self, shares: Doubles) -> Int16s:
        """`slot_features`, then what a first estimate's `shares` of `unit` imply of the weather and of the load."""
        first = np.full_like(self.unit, np.nan)
        first[self.is_lit] = shares
        unit, load = self.unit, (first - self.dip) * self.unit
        usual = quantiles(around(first, 15), [0.25, 0.5, 0.85])
        columns = [first, load / unit, np.roll(first, 1, axis=1), np.roll(first, -1, axis=1), *usual, first - usual[2]]
        columns += list(quantiles(around(first, self.days.slots_in(2), 1), [0, 0.5, 1]))
        columns += list(quantiles(around(load, 15), [0.15, 0.5, 0.85]) / unit)

        sun, used = _mean(first, self.clear), _mean(load, self.clear)
        by_day = [sun, np.roll(sun, 1), np.roll(sun, -1), *quantiles(around(sun, 15), [0.2, 0.5, 0.85])]
        columns += [one[:, None] for one in (*by_day, _mean(first - usual[2], self.clear))] + [used[:, None] / unit]

        # A load that seems to fall with the sun, or to be larger on dull days, is a sign of a wrong estimate.
        together = np.nanmean((sun - np.nanmean(sun)) * (used - np.nanmean(used)))
        whole = [np.nanmean(sun), np.nanstd(sun), together / max(np.nanstd(sun) * np.nanstd(used), 1e-9)]
        columns += [np.array(one) for one in (*whole, np.nanmean(used) / self.sky.watts)]
        is_dull = (sun < quantiles(sun, [0.2])[0])[:, None]
        columns += [_mean(load, self.is_lit & is_dull, 0) / unit, _mean(load, self.is_lit, 0) / unit]
        return np.vstack([self.slot_features, self._by_slot(columns)])

    def _by_slot(self, columns: list[Doubles]) -> Int16s:
        return _whole([np.broadcast_to(one, self.is_lit.shape)[self.is_lit] for one in columns])
