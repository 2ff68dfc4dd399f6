"""Prices over time, and the `time,price` table that dynamic tariffs publish."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.clock import HOUR_S, iso_time, time_text
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.currencies import is_hundredth, unit_in_header
from wattsieve.readings.containers.small_tables import read_small_table

# Far above any price in any currency, and low enough that sums stay finite.
LARGEST_PRICE = 1e9


@dataclass(frozen=True)
class Prices:
    """Prices over time: `per_kwh[i]` holds from Unix time `edges_s[i]` to `edges_s[i + 1]`. NaN is a missing price.

    `currency` is the one that a table's header names. `is_converted` says that the header named pence or cents.
    """

    edges_s: Ints
    per_kwh: Doubles
    source: str
    currency: str = ""
    is_converted: bool = False

    def at(self, seconds: Ints) -> Doubles:
        """The price at each time, or NaN where there is none."""
        return np.asarray(np.r_[np.nan, self.per_kwh, np.nan][np.searchsorted(self.edges_s, seconds, side="right")])


def read_prices(path: Path, zone: str = "UTC", date_order: str | None = None, currency: str = "") -> Prices:
    """Read prices per kWh. Times with no offset are on the clock of `zone`.

    Prices that the header says are in pence or cents are divided by 100, unless the tariff's `currency` is those too.
    """
    table = read_small_table(path)
    time, price = table.require("time", "start", "from", "timestamp", "datetime", "date"), table.require("price")
    if "mwh" in price.lower():
        raise InputError("prices_per_mwh", path, column=price)
    per_kwh = table.numbers(price)
    if (too_large := np.abs(per_kwh) > LARGEST_PRICE).any():
        raise table.error(price, int(too_large.argmax()), Message("price_too_large"))
    (seconds,) = table.seconds(time, zone=zone, date_order=date_order)
    by_time = pd.Series(per_kwh).groupby(seconds)
    if (counts := by_time.nunique()).max() > 1:
        when = time_text(iso_time(counts.index[int(counts.argmax())], zone))
        raise InputError("prices_disagree", path, when=when, zone=zone)
    prices = by_time.first()
    if len(prices) < 2:
        raise InputError("too_few_prices", path)
    starts_s = prices.index.to_numpy(np.int64)
    ends_s = starts_s + _lengths_s(np.diff(starts_s))
    edges_s = np.union1d(starts_s, ends_s)
    per_kwh, unit = np.asarray(prices.reindex(edges_s[:-1]), np.float64), unit_in_header(price)
    if is_hundredth(unit):
        return Prices(edges_s, per_kwh / (1 if is_hundredth(currency) else 100), str(path), is_converted=True)
    return Prices(edges_s, per_kwh, str(path), unit)


def _lengths_s(steps_s: Ints) -> Ints:
    """How long each price holds. In an even series a missing row is a hole; in a list of changes it cannot be."""
    is_even = np.median(steps_s) <= HOUR_S or 2 * np.count_nonzero(np.diff(steps_s) == 0) >= len(steps_s)
    if not is_even:
        return np.asarray(np.r_[steps_s, steps_s.max()])
    # The usual step is taken from either side, because a market may go from hours to quarter hours.
    steps, least = pd.Series(steps_s), min(7, len(steps_s))
    before, after = (side.rolling(7, least).quantile(0.5, "lower").sort_index() for side in (steps, steps[::-1]))
    usual = pd.Series(np.fmax(before, after)).fillna(steps.quantile(0.5, "lower")).to_numpy(np.int64)
    return np.asarray(np.r_[np.where(steps_s > 1.5 * usual, usual, steps_s), usual[-1]])
