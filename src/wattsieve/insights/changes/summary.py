"""The report's `changes`."""

from collections.abc import Mapping, Sequence
from typing import Any

from wattsieve.insights.changes.candidates import RECENT_DAYS
from wattsieve.insights.changes.days import make_days
from wattsieve.insights.changes.habits import find_habits
from wattsieve.insights.changes.lasting import price_changes, use_changes, watches_base
from wattsieve.insights.changes.months import Months, weather_watts
from wattsieve.insights.tariffs.prices import Prices
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import Parts


def find_changes(
    parts: Parts, ledger: Ledger, tariff: Tariff | None, monthly: Sequence[Mapping[str, Any]]
) -> dict[str, Any] | None:
    """What changed, as docs/changes.md lists it. `monthly` is the report's own. None for readings of export alone."""
    if parts.is_export_only:
        return None
    days = make_days(parts, ledger)
    lasting, added = use_changes(days)
    weather = weather_watts(days, added)
    months = Months.of(days, monthly, weather)
    lasting += [one for one in months.yearly_change() if all(one["kwh"] * step["kwh"] < 0 for step in lasting)]
    # Bands and tiers come round again, so only a table of prices can hold a lasting change.
    if tariff and isinstance(tariff.buying, Prices):
        lasting += price_changes(days)
    is_recent = days.dates > days.dates[-1] - RECENT_DAYS
    return {
        "lasting": sorted(lasting, key=lambda one: -abs(one["cost" if days.is_priced else "kwh"]) / one["days"]),
        "habits": find_habits(days.rows(days.is_whole & days.is_timed & is_recent), ledger),
        "dearest": months.dearest(),
        "months": months.listed(),
        "uses_weather": weather is not None,
        "watches_base": watches_base(days),
    }
