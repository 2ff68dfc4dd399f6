"""Which tariff would have cost least, and what the readings can and cannot show of that."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.billing import Bill
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.spans import slow_readings, within

# A smaller difference would print as 0.00.
_LEAST_MONEY = 0.005


def rank_tariffs(parts: Parts, priced: Sequence[tuple[Tariff, Ledger, Doubles | None]]) -> list[dict[str, Any]]:
    """The `tariffs` figures, cheapest first.

    `priced` has each tariff, the one in use first, with its ledger and the net kWh by slot after its advised shifting.
    """
    bills = [_bill(ledger) for _, ledger, _ in priced]
    standing, credit = (max(0.0, *(float(getattr(b, key).sum()) for b in bills)) for key in ("standing", "sold"))
    currency = next((tariff.currency for tariff, _, _ in priced if tariff.currency), "")

    def unknown(tariff: Tariff, ledger: Ledger) -> Doubles:
        """The least and the most that charges which the readings or the file do not show could add."""
        is_partial = tariff.terms.only and any(other.terms.only != tariff.terms.only for other, _, _ in priced)
        most = math.inf if ledger.may_cost_more or is_partial else standing * tariff.is_bare_table
        carried = _bill(ledger).spare_kwh * max(_bill(ledger).by_price, default=0.0)
        return np.array([-credit * tariff.is_bare_table - carried, most])

    rows, (tariff_in_use, in_use, _) = [], priced[0]
    for tariff, ledger, shifted_kwh in priced:
        notes = list(bill_notes(tariff, ledger))
        if tariff.is_bare_table and (standing or credit):
            notes.append(Message("table_without_charges"))
        if currency and not tariff.currency:
            notes.append(Message("currency_assumed", currency=currency))
        saving, is_least = 0.0, False
        if ledger is not in_use:
            beyond = unknown(tariff_in_use, in_use) - unknown(tariff, ledger)[::-1]
            saving, is_least, doubt = _saving(parts, in_use, ledger, beyond)
            notes += [doubt] if doubt else []
        is_known = not ledger.has_only_cost_bounds
        rows.append(
            {
                "name": tariff.name,
                "cost": ledger.total_cost if is_known else None,
                "cost_range": ledger.cost_range,
                "may_cost_more": bool(unknown(tariff, ledger)[1]),
                "in_use": ledger is in_use,
                "shifted_cost": ledger.cost_with(shifted_kwh) if is_known and shifted_kwh is not None else None,
                "saving": None if math.isnan(saving) else saving,
                "saving_is_least": is_least,
                "notes": notes,
            }
        )
    order = np.argsort([round(ledger.total_cost, 6) for _, ledger, _ in priced], kind="stable")
    return [rows[position] for position in order]


def bill_notes(tariff: Tariff, ledger: Ledger) -> Iterator[Message]:
    """What the bill in `ledger` assumes or leaves out."""
    bill, terms = _bill(ledger), tariff.terms
    if terms.only:
        yield Message("rate_of_one_service", service=terms.only)
    if ledger.sums["exported"] > 0:
        if terms.export_note:
            yield terms.export_note
        if tariff.selling is None and terms.netting != "month":
            yield Message("no_export_price")
    if bill.spare_kwh >= 0.5:
        yield Message("net_metering_credit_unused", kwh=bill.spare_kwh)
    if hidden := [peak.minutes for peak in bill.peaks if peak.is_least]:
        yield Message("readings_longer_than_demand_window", minutes=min(hidden))
    if bill.peaks and not bill.has_whole_month:
        yield Message("no_whole_month_for_demand")
    if bill.part_months and (tariff.is_tiered or terms.demand or terms.minimums):
        yield Message("part_months_in_proportion", count=bill.part_months)


def _bill(ledger: Ledger) -> Bill:
    assert ledger.bill
    return ledger.bill


def _saving(parts: Parts, in_use: Ledger, other: Ledger, beyond: Doubles) -> tuple[float, bool, Message | None]:
    """What `other` saves, whether its size is only the least, and why it is NaN if even its sign is unknown.

    `beyond` is the least and the most that unknown charges add to it.
    """
    saving, within_readings = in_use.total_cost - other.total_cost, _open_within_readings(parts, in_use, other)
    least, most = saving + beyond + within_readings
    if max(abs(least), abs(most)) < _LEAST_MONEY:
        return 0.0, False, None
    if least <= 0 <= most:
        return math.nan, False, Message("ranking_open_charges" if beyond.any() else "ranking_open_readings")
    if (saving + _cost_of_gaps(in_use) - _cost_of_gaps(other)) * saving < 0:
        return math.nan, False, Message("ranking_open_gaps")
    if not parts.has_mains:
        return math.nan, False, Message("ranking_open_submeters")
    if in_use.has_only_cost_bounds or other.has_only_cost_bounds:
        return float(least if least > 0 else most), True, None
    return float(saving + beyond[int(saving < 0)]), bool(beyond.any()), None


def _open_within_readings(parts: Parts, in_use: Ledger, other: Ledger) -> Doubles:
    """How much less and more `other` could save, by when within each slow reading its energy flowed."""
    bounds = np.zeros(2)
    if in_use.cost_range or other.cost_range:
        readings_s = slow_readings(parts.recording)
        is_slow = within(readings_s, in_use.seconds)
        readings = np.searchsorted(readings_s[:, 0], in_use.seconds[is_slow], side="right")
        for price, energy, sign in (("mean_price", "imported", 1), ("export_price", "exported", -1)):
            gain = pd.Series(sign * (in_use.home[price].to_numpy() - other.home[price].to_numpy())[is_slow])
            kwh = in_use.home[energy].to_numpy()[is_slow]
            bounds += [((gain.groupby(readings).transform(end) - gain) * kwh).sum() for end in ("min", "max")]
    return bounds


def _cost_of_gaps(ledger: Ledger) -> float:
    """What the energy of the gaps would cost, were they like the rest. Fixed charges already run through them."""
    sums = ledger.sums
    return float((sums["bought"] - sums["demand"] - sums["sold"]) * (sums["span_s"] / sums["known_s"] - 1))
