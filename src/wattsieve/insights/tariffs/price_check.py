"""The question about prices that look as if they were typed in the wrong unit."""

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.bands import TimeOfUse
from wattsieve.insights.tariffs.currencies import has_small_unit, is_hundredth, is_unlikely
from wattsieve.insights.tariffs.prices import Prices
from wattsieve.insights.tariffs.tariff import Tariff

_SHOWN = 6


def check_prices(tariff: Tariff, zone: str) -> None:
    """Stop if a price looks a hundred times out for the tariff's currency. `zone` hints at one that is not named."""
    sources = [source for source in (tariff.buying, tariff.selling) if source]
    typed = [price for source in sources if isinstance(source, TimeOfUse) for price in np.unique(source.per_kwh)]
    tables = [source for source in sources if isinstance(source, Prices) and not np.isnan(source.per_kwh).all()]
    medians = [float(np.nanmedian(np.abs(table.per_kwh))) for table in tables]
    if tariff.is_confirmed or has_small_unit([*typed, *medians], tariff.currency, zone):
        return
    for table, median in zip(tables, medians, strict=True):
        if not table.is_converted and is_unlikely(median, tariff.currency):
            raise InputError(_table_question(table, median, tariff.currency))
    unlikely = [(price, "a kWh") for price in typed if is_unlikely(price, tariff.currency)]
    if is_unlikely(tariff.standing_charge, tariff.currency, is_daily=True):
        unlikely.append((tariff.standing_charge, "a day"))
    if unlikely:
        raise InputError(_tariff_question(tariff, unlikely))


def _table_question(table: Prices, typical: float, currency: str) -> str:
    start = f"{table.source}: a typical price is {typical:g} a kWh."
    confirm = "If the prices are right as they are, add `confirm_prices = true` at the top of the tariff."
    if is_hundredth(currency):
        return f"{start} Is that really in {currency}? If not, multiply the prices by 100. {confirm}"
    otherwise = "If it is in a currency such as yen, name that: 'price (JPY)'."
    return (
        f"{start} Is that in pence or cents? If so, call the column 'price (pence)' or 'price (cents)'. "
        f"If it is per MWh, divide the prices by 1,000. {confirm if currency else otherwise}"
    )


def _tariff_question(tariff: Tariff, unlikely: list[tuple[float, str]]) -> str:
    is_small = is_hundredth(tariff.currency)
    found = ", ".join(f"{price:g} {per}" for price, per in unlikely[:_SHOWN])
    fixed = ", ".join(f"{price * (100 if is_small else 0.01):g} for {price:g}" for price, _ in unlikely[:_SHOWN])
    more = ", and so on" * (len(unlikely) > _SHOWN)
    unit = f"pounds, euros or dollars, though the currency is {tariff.currency}" if is_small else "pence or cents"
    line = "`confirm_prices = true`" if tariff.currency else 'your currency, such as `currency = "JPY"`,'
    return (
        f"{tariff.files[0]}: it has prices of {found}{more}. Are those in {unit}? If so, write {fixed}{more}. "
        f"If the prices are right as they are, add {line} at the top."
    )
