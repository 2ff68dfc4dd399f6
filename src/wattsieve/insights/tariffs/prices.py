"""Prices over time, and the tables that dynamic tariffs publish: `time,price`, or Octopus Energy's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.clock import HOUR_S, iso_time, time_text
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.currencies import is_hundredth, unit_in_header
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.small_tables import SmallTable
from wattsieve.readings.containers.tables import frame_table

# Far above any price in any currency, and low enough that sums stay finite.
LARGEST_PRICE = 1e9
# Octopus Energy's column of pence per kWh, tax included.
OCTOPUS_PRICE = "value_inc_vat"
_NEVER_S = 1 << 40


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


def read_prices(table: SmallTable, zone: str, date_order: str | None, currency: str, is_export: bool) -> Prices:
    """The prices per kWh in `table`: for exports if `is_export`. Times with no offset are on the clock of `zone`.

    Prices that the header says are in pence or cents are divided by 100, unless the tariff's `currency` is those too.
    """
    source, octopus = table.source, table.find(OCTOPUS_PRICE)
    time = table.require("time", "start", "from", "timestamp", "datetime", "date")
    price = table.find("price") or octopus or table.require("price")
    is_octopus = price == octopus
    if is_octopus:
        time = table.find("valid_from") or time
    elif (own := table.find("export price" if is_export else "import price")) and price.lower() != "price":
        price = own
    if "mwh" in price.lower():
        raise InputError("prices_per_mwh", source, column=price)
    per_kwh = table.numbers(price)
    if (too_large := np.abs(per_kwh) > LARGEST_PRICE).any():
        raise table.error(price, int(too_large.argmax()), Message("price_too_large"))
    (seconds,) = table.seconds(time, zone=zone, date_order=date_order)
    by_time = pd.Series(per_kwh).groupby(seconds)
    if (counts := by_time.nunique()).max() > 1:
        method = table.find("payment_method")
        if method and len(methods := sorted(set(filter(None, table.text(method))))) > 1:
            raise InputError("prices_by_payment_method", source, methods=listed(methods))
        when = time_text(iso_time(counts.index[int(counts.argmax())], zone))
        raise InputError("prices_disagree", source, when=when, zone=zone)
    prices, until = by_time.first(), table.find("valid_to") if is_octopus else None
    if len(prices) < (1 if until else 2):
        raise InputError("too_few_prices", source)
    starts_s = prices.index.to_numpy(np.int64)
    if until:
        stated_s = pd.Series(_stated_ends_s(table, time, until, zone, date_order)).groupby(seconds).max()
        ends_s = np.minimum(stated_s.to_numpy(np.int64), np.r_[starts_s[1:], _NEVER_S])
    else:
        ends_s = starts_s + _lengths_s(np.diff(starts_s))
    edges_s = np.union1d(starts_s, ends_s)
    per_kwh, unit = np.asarray(prices.reindex(edges_s[:-1]), np.float64), "p" if is_octopus else unit_in_header(price)
    if is_hundredth(unit):
        per_kwh = per_kwh / (1 if is_hundredth(currency) else 100)
        return Prices(edges_s, per_kwh, source, "£" if is_octopus or "agile" in price.lower() else "", True)
    return Prices(edges_s, per_kwh, source, unit)


def _stated_ends_s(table: SmallTable, start: str, end: str, zone: str, date_order: str | None) -> Ints:
    """When each row's price ends. One that is still in force has an empty cell."""
    starts, ends = np.array(table.text(start)), np.array(table.text(end))
    is_open = np.isin(np.char.lower(ends), ["", "null", "none"])
    filled = pd.DataFrame({start: starts, end: np.where(is_open, starts, ends)})
    starts_s, ends_s = small_table_of(filled, table.source).seconds(start, end, zone=zone, date_order=date_order)
    if (is_backwards := (ends_s <= starts_s) & ~is_open).any():
        raise table.error(end, int(is_backwards.argmax()), Message("price_ends_before_start"))
    return np.where(is_open, _NEVER_S, ends_s)


def small_table_of(frame: pd.DataFrame, source: str) -> SmallTable:
    """`frame` as a table whose errors name `source`."""
    table = frame_table(frame)
    table.source = source
    return SmallTable(table)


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
