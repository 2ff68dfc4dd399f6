"""Advice that needs no named appliance: what always-on watts cost, and the hours in which the sun is to spare."""

from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.clock import clock_text
from wattsieve.insights.advice.slot_prices import SlotPrices, bill_saving
from wattsieve.insights.usage.energy import JOULES_PER_KWH
from wattsieve.insights.usage.ledger import SLOT_WATTS_PER_KWH, Ledger
from wattsieve.insights.usage.parts import Parts

# The sunny hours are judged by a load like a dishwasher's or a dryer's.
TRIAL_WATTS, _SUNNY_HOURS = 1000, 3
_LEAST_OWN_SHARE = 0.3
# They must be this much cheaper than what the home pays for a kWh, and no more than this above the cheapest hours.
_CHEAPER, _DEARER = 0.1, 0.01


def saving_of_watts(watts: float, parts: Parts, ledger: Ledger) -> float:
    """What drawing `watts` less in every reading would have saved. With no tariff, it is in kWh bought."""
    kwh = ledger.home["known_s"].to_numpy() * watts / JOULES_PER_KWH
    return bill_saving(ledger.net_kwh, kwh, np.zeros(len(kwh)), parts, ledger)


def sunny_hours(parts: Parts, ledger: Ledger) -> dict[str, Any] | None:
    """The three hours in which one more load would have cost least, if the sun is why. Otherwise None.

    `own_share` is how much of a trial load from `start` to `end` the export would have covered. `price` is what its kWh
    would have cost, with the export credit that it loses, and `grid_price` what one from the grid cost on average.
    """
    home = ledger.home
    if not ledger.sums["exported"] or not ledger.sums["imported"]:
        return None
    prices = SlotPrices.beside(ledger.net_kwh, parts, ledger)
    own = np.minimum(prices.surplus * SLOT_WATTS_PER_KWH / TRIAL_WATTS, 1)
    slots = pd.DataFrame({"own": own, "price": own * prices.export_price + (1 - own) * prices.price})
    is_timed = (home["known_s"] > home["untimed_s"]).to_numpy()
    by_hour = slots[is_timed].groupby(ledger.wall.hour[is_timed]).mean().reindex(range(24)).to_numpy()
    own_shares, costs = np.mean([np.roll(by_hour, -hour, axis=0) for hour in range(_SUNNY_HOURS)], axis=0).T
    if np.isnan(costs).any():
        return None
    first = int(np.argmax(np.where(costs <= costs.min() + _DEARER * abs(costs.min()), own_shares, -1)))
    paid = float(np.nansum(home["imported"].to_numpy() * prices.price) / ledger.sums["imported"])
    if own_shares[first] < _LEAST_OWN_SHARE or costs[first] > paid - _CHEAPER * abs(paid):
        return None
    start, end = (clock_text(hour % 24 * 60) for hour in (first, first + _SUNNY_HOURS))
    return {
        "start": start,
        "end": end,
        "own_share": float(own_shares[first]),
        "price": costs[first],
        "grid_price": float(np.nansum(home["imported"] * home.get("mean_price", 1)) / ledger.sums["imported"]),
    }
