"""What one more load costs in each slot."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import Parts


@dataclass(frozen=True)
class SlotPrices:
    """By slot: the import price, NaN if there is none; the export price; and the kWh that would be exported."""

    price: Doubles
    export_price: Doubles
    surplus: Doubles

    @classmethod
    def beside(cls, rest_kwh: Doubles, parts: Parts, ledger: Ledger) -> Self:
        """The prices for a load on top of the net draw `rest_kwh`. With no tariff, a cost is the kWh that it buys."""
        home = ledger.home
        # In a home that never exports, a rest below zero is a submeter that lags.
        surplus = np.maximum(-rest_kwh, 0) * (parts.recording.shows_all_use or ledger.sums["exported"] > 0)
        if ledger.cost is None:
            return cls(np.where(home["span_s"] > 0, 1.0, np.nan), np.zeros(len(home)), surplus)
        return cls(home["price"].to_numpy(), home["export_price"].to_numpy(), surplus)

    def with_demand(self, ledger: Ledger) -> Self:
        """Prices to search by, in which the kWh of the hours that count towards demand charges share those."""
        return replace(self, price=self.price + np.asarray(ledger.home.get("demand_price", 0)))

    def cost(self, kwh: Doubles, slots: Ints) -> Doubles:
        """What `kwh` in `slots` costs. Own generation is priced at what it would have sold for."""
        own = np.minimum(kwh, self.surplus[slots])
        return np.asarray(((kwh - own) * self.price[slots] + own * self.export_price[slots]).sum(axis=-1))

    def total(self, kwh: Doubles) -> float:
        """What a load with `kwh` in every slot costs."""
        slots = np.flatnonzero(~np.isnan(self.price))
        return float(self.cost(kwh[slots], slots))

    def own_kwh(self, kwh: Doubles) -> float:
        """How much of a load with `kwh` in every slot the surplus covers."""
        return float(np.minimum(kwh, self.surplus).sum())


def bill_saving(net_kwh: Doubles, before: Doubles, after: Doubles, parts: Parts, ledger: Ledger) -> float:
    """What the whole bill for the draw `net_kwh` falls by, if a load in it draws `after` and not `before`.

    All are by slot. With no tariff, the result is in kWh bought.
    """
    if np.array_equal(before, after):
        return 0.0
    if ledger.billing and not ledger.billing.is_linear:
        return ledger.cost_with(net_kwh) - ledger.cost_with(net_kwh - before + after)
    prices = SlotPrices.beside(net_kwh - before, parts, ledger)
    return prices.total(before) - prices.total(after)
