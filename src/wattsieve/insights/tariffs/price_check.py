"""A check for prices that were typed in pence or cents where whole units were meant, or the reverse."""

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.bands import TimeOfUse
from wattsieve.insights.tariffs.currencies import has_small_unit, is_hundredth, is_unlikely
from wattsieve.insights.tariffs.prices import Prices
from wattsieve.insights.tariffs.tariff import Tariff

_SHOWN = 6


def check_prices(tariff: Tariff, zone: str) -> None:
    """Stop if a price looks a hundred times out for the tariff's currency. `zone` hints at one that is not named."""
    currency, sources = tariff.currency, [source for source in (tariff.buying, tariff.selling) if source]
    banded = (source for source in sources if isinstance(source, TimeOfUse))
    typed = [price for source in banded for price in np.unique(np.hstack([tiers.prices for tiers in source.tiers]))]
    tables = [source for source in sources if isinstance(source, Prices) and not np.isnan(source.per_kwh).all()]
    medians = [float(np.nanmedian(np.abs(table.per_kwh))) for table in tables]
    if tariff.is_confirmed or has_small_unit([*typed, *medians], currency, zone):
        return
    for table, median in zip(tables, medians, strict=True):
        if not table.is_converted and is_unlikely(median, currency):
            code = "prices_look_like_pounds" if is_hundredth(currency) else "prices_look_like_pence"
            otherwise = Message("prices_unconfirmed" if currency else "prices_without_currency")
            raise InputError(code, table.source, typical=median, currency=currency, otherwise=otherwise)
    unlikely = [(price, "a kWh") for price in typed if is_unlikely(price, currency)]
    if is_unlikely(tariff.standing_charge, currency, is_daily=True):
        unlikely.append((tariff.standing_charge, "a day"))
    if unlikely:
        raise _unit_error(tariff, unlikely)


def _unit_error(tariff: Tariff, unlikely: list[tuple[float, str]]) -> InputError:
    factor, more = 100 if is_hundredth(tariff.currency) else 0.01, ", and so on" * (len(unlikely) > _SHOWN)
    return InputError(
        "tariff_looks_like_pounds" if factor > 1 else "tariff_looks_like_pence",
        tariff.files[0],
        found=", ".join(f"{price:g} {per}" for price, per in unlikely[:_SHOWN]) + more,
        fixed=", ".join(f"{price * factor:g} for {price:g}" for price, _ in unlikely[:_SHOWN]) + more,
        currency=tariff.currency,
        confirmation="`confirm_prices = true`" if tariff.currency else 'your currency, such as `currency = "JPY"`,',
    )
