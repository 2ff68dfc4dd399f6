"""The bill for a home's imports and exports, booked to the pieces of time that caused it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Doubles, Ints
from wattsieve.core.clock import HOUR_S, iso_time, minute_of_day, wall_times
from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.bands import TimeOfUse
from wattsieve.insights.tariffs.calendar_ranges import date_numbers
from wattsieve.insights.tariffs.months import Months, ratio, spread
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.tariffs.terms import DemandCharge
from wattsieve.insights.tariffs.tiers import TieredEnergy, in_tiers

# Shares of a month: one that is too small to mention, and one that is enough to show its peak.
_SLIVER, _NEARLY_WHOLE = 0.01, 0.9


@dataclass(frozen=True)
class Pieces:
    """Spans of time, in order, that each lie in one slot of the ledger, one band and one reading.

    `known_s` is the time with readings, and `reading_s` the length of a reading over five minutes, or else zero.
    `price` is the first tier's, and NaN where a table has none.
    """

    starts_s: Ints
    lengths_s: Ints
    known_s: Ints
    reading_s: Ints
    slots: Ints
    price: Doubles
    export_price: Doubles


@dataclass(frozen=True)
class Peak:
    """One month's demand charge. `is_least` says that readings longer than its window may hide a higher peak."""

    name: str
    start: str
    minutes: int
    kw: float
    cost: float
    is_least: bool


@dataclass(frozen=True)
class Bill:
    """The money in each piece for `imported` and `exported` kWh. `Ledger` describes the arrays.

    `by_price` has the kWh imported at each price. `demand_price` is the demand charges of only some hours, per kWh
    imported in those. `spare_kwh` is net metering's credit when the readings end. `has_simple_bounds` says that the
    cheapest and dearest `price` within each slow reading bound the bill. Readings cover only some of each of
    `part_months`, and with `has_whole_month` nearly all of at least one.
    """

    imported: Doubles
    exported: Doubles
    bought: Doubles
    demand: Doubles
    sold: Doubles
    standing: Doubles
    top_up: Doubles
    price: Doubles
    marginal: Doubles
    marginal_export: Doubles
    by_price: dict[float, float]
    peaks: list[Peak]
    demand_price: Doubles
    spare_kwh: float
    has_simple_bounds: bool
    part_months: int
    has_whole_month: bool

    @property
    def total(self) -> float:
        """What is due."""
        return float(self.bought.sum() - self.sold.sum() + self.standing.sum())


class Billing:
    """A `tariff` over `pieces` of time, on the clock of `zone`."""

    def __init__(self, tariff: Tariff, pieces: Pieces, zone: str) -> None:
        self._tariff, self._terms, self._pieces, self._zone = tariff, tariff.terms, pieces, zone
        self._wall = wall_times(pieces.starts_s, zone)
        self._months = Months(self._wall, pieces.lengths_s, zone, tariff.terms.billing_day)
        self._known = self._months.share(pieces.known_s)
        self._tiers, buying = None, tariff.buying
        if isinstance(buying, TimeOfUse) and (buying.is_tiered or self._terms.netting == "month"):
            # A month's net use has no order in time.
            count = self._terms.tiers_count
            count = "month" if (count, self._terms.netting) == ("running", "month") else count
            self._tiers = TieredEnergy(buying, self._wall, self._months, self._known, count)
        if self._terms.demand and 2 * pieces.known_s[pieces.reading_s > HOUR_S].sum() > pieces.known_s.sum():
            raise InputError("readings_too_slow_for_demand", tariff.files[0], minutes=self._terms.demand[0].minutes)

    def bill(self, imported: Doubles, exported: Doubles) -> Bill:
        """The bill for these kWh in each piece."""
        pieces, terms, months = self._pieces, self._terms, self._months
        price, by_price = self._prices(imported)
        energy = np.nan_to_num(price) * imported
        owed, sellable, marginal, marginal_export, spare_kwh = self._after_netting(imported, exported)
        netted = energy if owed is imported else np.nan_to_num(self._prices(owed)[0]) * owed
        demand, per_kwh = np.zeros((2, len(imported)))
        peaks = [peak for charge in terms.demand for peak in self._book_demand(charge, imported, demand, per_kwh)]
        fixed = (self._tariff.standing_charge + terms.monthly_charge / months.days[months.of]) * months.piece_days
        earned = sellable * pieces.export_price
        # The minimum comes after what exports earn, but before a true-up.
        top_up, is_held = self._top_up(netted + demand + fixed - earned * (terms.netting != "month"))
        is_simple = not (top_up.any() or (terms.netting and exported.any()))
        return Bill(
            imported=imported,
            exported=exported,
            bought=energy + demand,
            demand=demand,
            sold=energy - netted + earned,
            standing=fixed + top_up,
            top_up=top_up,
            price=price,
            marginal=marginal * ~is_held,
            marginal_export=marginal_export * ~is_held,
            by_price=by_price,
            peaks=sorted(peaks, key=lambda peak: peak.start),
            demand_price=per_kwh,
            spare_kwh=spare_kwh,
            has_simple_bounds=is_simple and (self._tiers is None or terms.tiers_count == "month"),
            part_months=int(np.count_nonzero((self._known > _SLIVER) & (self._known < 1 - _SLIVER))),
            has_whole_month=bool(self._known.max() >= _NEARLY_WHOLE),
        )

    def in_pieces(self, kwh: Doubles) -> Doubles:
        """`kwh` by slot, shared among each slot's pieces by time."""
        return spread(kwh, self._pieces.slots, self._pieces.lengths_s.astype(np.float64))

    @property
    def is_linear(self) -> bool:
        """Whether each kWh has its own price, whatever else the home uses."""
        return not (self._tiers or self._terms.demand or self._terms.minimums or self._terms.netting)

    def changed(self, bill: Bill, change_kwh: Doubles) -> Bill:
        """`bill` with `change_kwh` more use in each slot. More use takes exports first, and less cuts imports first."""
        change = self.in_pieces(change_kwh)
        taken = np.where(change > 0, np.minimum(change, bill.exported), np.minimum(change + bill.imported, 0))
        return self.bill(np.maximum(bill.imported + change - taken, 0), bill.exported - taken)

    def _prices(self, imported: Doubles) -> tuple[Doubles, dict[float, float]]:
        """Each piece's mean price, and the kWh at each price."""
        is_known, tiers = self._pieces.known_s > 0, self._tiers
        if tiers is None:
            price, each, kwh = self._pieces.price, self._pieces.price[is_known], imported[is_known]
        else:
            by_tier = tiers.by_tier(imported)
            price, all_months = tiers.mean_prices(by_tier).ravel()[tiers.cells], by_tier.sum(axis=0)
            is_listed = all_months > 1e-9
            is_listed[tiers.bands[is_known], 0] = True
            each, kwh = tiers.prices[is_listed], all_months[is_listed]
        sums = pd.Series(kwh).groupby(each.round(9)).sum()
        return price, dict(zip(sums.index, sums, strict=True))

    def _after_netting(self, imported: Doubles, exported: Doubles) -> tuple[Doubles, Doubles, Doubles, Doubles, float]:
        """By piece, the kWh to pay for and to be paid for, and the marginal prices. Then the credit left at the end."""
        pieces, tiers, netting = self._pieces, self._tiers, self._terms.netting
        if tiers and netting == "month":
            net, time = tiers.netted(imported - exported, self._terms.true_up), pieces.lengths_s.astype(np.float64)
            lapsed = net.spare * (net.to < 0)
            export_price = ratio(tiers.total(pieces.export_price * time), tiers.total(time))
            worth = net.worth(tiers.marginal_prices(net.kwh), export_price).ravel()[tiers.cells]
            owed, sellable = spread(net.kwh.ravel(), tiers.cells, imported), spread(lapsed.ravel(), tiers.cells, time)
            return owed, sellable, worth, worth, float((net.spare - lapsed)[net.is_last].sum())
        if netting == "hour":
            hours = self._windows(60)[1]
            net_kwh = np.bincount(hours, imported - exported)
            imported = spread(np.maximum(net_kwh, 0), hours, imported)
            exported = spread(np.maximum(-net_kwh, 0), hours, exported)
        marginal = tiers.marginal_prices(tiers.total(imported)).ravel()[tiers.cells] if tiers else pieces.price
        return imported, exported, marginal, pieces.export_price, 0.0

    def _windows(self, minutes: int) -> tuple[Ints, Ints]:
        """The starts of the clock's windows of `minutes` in Unix time, and each piece's window."""
        wall_s = self._wall.to_numpy().astype("datetime64[s]").astype(np.int64)
        return np.unique(self._pieces.starts_s - wall_s % (60 * minutes), return_inverse=True)

    def _book_demand(self, charge: DemandCharge, imported: Doubles, money: Doubles, per_kwh: Doubles) -> list[Peak]:
        """Each month's peak under `charge`. Its cost is added to its own `money`, and to its hours' `per_kwh`."""
        pieces, months = self._pieces, self._months
        starts_s, windows = self._windows(charge.minutes)
        wall, kw = wall_times(starts_s, self._zone), np.bincount(windows, imported) * 60 / charge.minutes
        seasons = charge.dates[:, date_numbers(wall)]
        counts = (seasons & charge.schedule[:, wall.day_of_week, minute_of_day(wall)])[:, windows].any(axis=0)
        highest, drawn = np.zeros(len(months)), kw[windows] * counts
        np.maximum.at(highest, months.of, drawn)
        # Part of a month, or of its season, pays that part of the charge.
        share = months.share(pieces.lengths_s * seasons[:, windows].any(axis=0))
        costs = share * (in_tiers(highest, np.array(charge.tiers.limits)) * charge.tiers.prices).sum(axis=1)
        is_peak = (drawn > 0) & (drawn >= highest[months.of] * (1 - 1e-9))
        money += spread(costs, months.of, imported * is_peak)
        if not charge.schedule.all():
            per_kwh += ratio(costs, months.total(imported * counts))[months.of] * counts
        is_least = months.total(imported * counts * (pieces.reading_s > 60 * charge.minutes)) > 0
        found, firsts = np.unique(months.of[is_peak], return_index=True)
        times = (iso_time(start_s, self._zone) for start_s in starts_s[windows[is_peak][firsts]])
        return [
            Peak(charge.name, time, charge.minutes, float(highest[month]), float(costs[month]), bool(is_least[month]))
            for month, time in zip(found, times, strict=True)
        ]

    def _top_up(self, charged: Doubles) -> tuple[Doubles, Bools]:
        """What each piece adds to reach the minimums, and where those hold the bill so that one more kWh is free.

        Part of a month or year has that part of the minimum. A bill below zero keeps its credit, as in NREL's model.
        """
        months, top_up, is_held = self._months, np.zeros(len(charged)), np.zeros(len(charged), np.bool_)
        for unit, least in self._terms.minimums:
            days = {"day": np.ones(len(months)), "month": months.days, "year": 12 * months.days}[unit]
            years = np.unique(months.labels.astype("datetime64[Y]"), return_inverse=True)[1]
            groups = years[months.of] if unit == "year" else months.of
            due = np.bincount(groups, charged + top_up)
            short = np.bincount(groups, least * months.piece_days / days[months.of]) - np.maximum(due, 0)
            top_up += spread(np.where(short > 1e-9, short, 0), groups, months.piece_days)
            is_held |= ((short > 1e-9) & (due >= 0))[groups]
        return top_up, is_held
