"""What a month's energy costs under tiers, and what is left of it under net metering."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.insights.tariffs.bands import TimeOfUse
from wattsieve.insights.tariffs.calendar_ranges import WEEKDAYS, date_numbers
from wattsieve.insights.tariffs.months import Months, ratio

# Spare kWh go to the band that follows theirs at one of these times on a weekday, as in NREL's System Advisor Model.
_CARRY_MINUTES = np.r_[0, 5 * 60, 11 * 60, 17 * 60, np.arange(len(WEEKDAYS) * DAY_MINUTES)]


def in_tiers(amount: Doubles, limits: Doubles) -> Doubles:
    """How much of each `amount` falls in each tier. `limits` has one more axis, for the tiers."""
    return np.diff(np.minimum(amount[..., None], limits), prepend=0)


@dataclass(frozen=True)
class Netted:
    """By month and band: the `kwh` left to pay for, the `spare` kWh, and the band of the next month that those go `to`.

    At a true-up that is -1. `is_last` marks the months after which no readings follow.
    """

    kwh: Doubles
    spare: Doubles
    to: Ints
    is_last: list[bool]

    def worth(self, price: Doubles, export_price: Doubles) -> Doubles:
        """What one more kWh is worth: its `price`, or if it is spare, what the credit fetches later."""
        worth = price.copy()
        for month in reversed(range(len(price))):
            later = export_price[month] if self.is_last[month] else worth[month + 1, self.to[month]]
            later = np.where(self.to[month] < 0, export_price[month], later)
            worth[month] = np.where(self.spare[month] > 0, later, price[month])
        return worth


class TieredEnergy:
    """The bands and tiers of `buying` over some pieces of time. Its tables are months × bands, or also × tiers.

    `known` is the share of each month that has readings. The limits shrink with it, as in a short first bill.
    """

    def __init__(self, buying: TimeOfUse, wall: pd.DatetimeIndex, months: Months, known: Doubles, count: str) -> None:
        self._buying, self._months, self._count, self.bands = buying, months, count, buying.bands_at(wall)
        self._seasons = pd.Series(buying.seasons[date_numbers(wall)]).groupby(months.of).agg(["first", "last"])
        depth = max(len(tiers.prices) for tiers in buying.tiers)
        self.prices, limits = (
            np.array([np.pad(getattr(tiers, name), (0, depth - len(tiers.prices)), "edge") for tiers in buying.tiers])
            for name in ("prices", "limits")
        )
        scale = np.where([tiers.is_daily for tiers in buying.tiers], months.days[:, None], 1.0)
        self._limits = limits * (scale * np.where(known > 0, known, 1)[:, None])[..., None]
        self.cells: Ints = months.of * len(limits) + self.bands

    def total(self, pieces: Doubles) -> Doubles:
        """The sum of the pieces in each month and band."""
        sums = np.bincount(self.cells, pieces, self._limits[..., 0].size)
        return np.asarray(sums, np.float64).reshape(self._limits.shape[:2])

    def by_tier(self, imported: Doubles) -> Doubles:
        """The kWh of `imported` in each month, band and tier."""
        if self._count != "running":
            return self._shares(kwh := self.total(imported)) * kwh[..., None]
        after: Doubles = np.asarray(pd.Series(imported).groupby(self._months.of).cumsum(), np.float64)
        limits = self._limits[self._months.of, self.bands]
        pieces = in_tiers(after, limits) - in_tiers(after - imported, limits)
        return np.stack([self.total(tier) for tier in pieces.T], axis=-1)

    def mean_prices(self, by_tier: Doubles) -> Doubles:
        """What a kWh cost in each month and band."""
        kwh = by_tier.sum(axis=2)
        return np.asarray((ratio(by_tier, kwh[..., None], self._shares(kwh)) * self.prices).sum(axis=2))

    def marginal_prices(self, kwh: Doubles) -> Doubles:
        """What one more kWh in each month and band would add to the bill."""
        tier = (self._counted(kwh)[..., None] >= self._limits).sum(axis=2)
        top = self.prices[np.arange(len(self.prices)), tier]
        if self._count == "band":
            return np.asarray(top)
        # It is paid for at its own band's mean price, and pushes all the bands further into their top tiers.
        mean = (self._shares(kwh) * self.prices).sum(axis=2)
        return np.asarray(mean + (ratio(kwh, self._counted(kwh)) * (top - mean)).sum(axis=1, keepdims=True))

    def netted(self, net_kwh: Doubles, true_up: int) -> Netted:
        """Net metering of `net_kwh` by piece. Spare kWh carry over until the end of month `true_up`, from 1 to 12."""
        left, numbers = self.total(net_kwh), self._months.labels.astype(np.int64)
        is_last, to = (np.diff(numbers, append=numbers[-1]) != 1).tolist(), np.zeros(left.shape, np.int64)
        for month, number in enumerate(numbers):
            if number % 12 + 1 == true_up:
                to[month] = -1
            elif not is_last[month] and (left[month] < 0).any():
                to[month] = self._successors(self._seasons["last"][month], self._seasons["first"][month + 1])
                np.add.at(left[month + 1], to[month], np.minimum(left[month], 0))
        return Netted(np.maximum(left, 0), np.maximum(-left, 0), to, is_last)

    def _counted(self, kwh: Doubles) -> Doubles:
        return kwh if self._count == "band" else np.broadcast_to(kwh.sum(axis=1, keepdims=True), kwh.shape)

    def _shares(self, kwh: Doubles) -> Doubles:
        counted = self._counted(kwh)
        return ratio(in_tiers(counted, self._limits), counted[..., None], np.eye(self.prices.shape[1])[0])

    def _successors(self, season: int, next_season: int) -> Ints:
        weeks = self._buying.bands.reshape(len(self._buying.bands), -1)[:, _CARRY_MINUTES]
        to = np.arange(len(self.prices))
        # A band whose season ended within the month is found in that season.
        for week in (*weeks, weeks[season]):
            bands, firsts = np.unique(week, return_index=True)
            to[bands] = weeks[next_season, firsts]
        return to
