"""The figures as they are printed: rounded so that every column adds up to its headline.

The page, the terminal and the findings all take their numbers from here.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.recording import REMAINDER
from wattsieve.report.formatting import amount, is_a_day, money, price

UNSPLIT, EXCESS = "could not be split", "submeters above the mains"
_FINE_BELOW_KWH = 100


def apportion(values: Sequence[float], total: float, decimals: int) -> list[float]:
    """`values`, each rounded up or down so that they add up to the rounded `total`. A zero stays zero."""
    exact = np.array(values, np.float64) * 10**decimals
    rounded = np.rint(exact)
    lacking = int(np.rint(total * 10**decimals) - rounded.sum())
    nearest = np.argsort(np.where(exact == 0, np.inf, (rounded - exact) * np.sign(lacking)), kind="stable")
    rounded[nearest[: abs(lacking)]] += np.sign(lacking)
    return [float(units) / 10**decimals + 0.0 for units in rounded]


@dataclass(frozen=True)
class Row:
    """A line of a table. An empty text is a figure that does not apply, or is not known."""

    name: str
    kwh: str = ""
    cost: str = ""
    share: str = ""


class Tables:
    """The tables of a report's `figures`. Money is written in `currency`, by default the tariff's."""

    def __init__(self, figures: dict[str, Any], currency: str | None = None) -> None:
        self._figures, self._tariff = figures, figures["tariff"] or {}
        self._currency = self._tariff.get("currency", "") if currency is None else currency
        self._charted = "export_kwh" if figures["total_kwh"] is None else "total_kwh"
        self._decimals = 2 if figures[self._charted] < _FINE_BELOW_KWH else 1
        # The import cost, the standing charge and the export credit as a cost, at the bill's lowest and highest.
        self._charges: list[list[float]] = []
        if tariff := self._tariff:
            bought = tariff["import_cost_range"] if tariff["import_cost"] is None else [tariff["import_cost"]] * 2
            sold = tariff["export_credit_range"] if tariff["export_credit"] is None else [tariff["export_credit"]] * 2
            for cost, credit in zip(bought, reversed(sold), strict=True):
                exact = [cost, tariff["standing_cost"] if figures["total_kwh"] is not None else 0, -credit]
                self._charges.append(apportion(exact, sum(exact), 2))

    def kwh(self, value: float) -> str:
        """An energy, with as many decimals as the tables have."""
        return self._kwh_column([value], value)[0]

    @property
    def total(self) -> Row:
        """The home's use, and what its imports cost."""
        kwh = self._figures["total_kwh"]
        return Row("total", self.kwh(kwh), self._range(paid for paid, _, _ in self._charges), "100%" if kwh else "0%")

    @property
    def standing(self) -> str:
        """The standing charge for the whole report."""
        return self._range(standing for _, standing, _ in self._charges)

    @property
    def export(self) -> Row:
        """The energy exported, with its credit as a negative cost."""
        return Row("exported", self.kwh(self._figures["export_kwh"]), self._range(c for _, _, c in self._charges))

    @property
    def credit(self) -> str:
        """What the exports earned, or its bounds."""
        return self._range(-earned for _, _, earned in reversed(self._charges))

    @property
    def bill(self) -> str:
        """The whole cost, or its bounds where the readings give no more."""
        return self._range(map(sum, self._charges))

    @property
    def part_kwh(self) -> dict[str, float]:
        """The exact energy in each row of `parts`."""
        return self._by_part("kwh")

    @property
    def parts(self) -> list[Row]:
        """The appliances from the largest down, then the remainder, `UNSPLIT` and `EXCESS`. They add up to `total`."""
        if len(self._figures["appliances"]) < 2:
            return []
        rows, total_kwh = self.part_kwh, self._figures["total_kwh"]
        kwh, costs = list(rows.values()), list(self._by_part("cost").values())
        percents = apportion([100 * own / (total_kwh or np.inf) for own in kwh], 100 * bool(total_kwh), 0)
        energies = self._kwh_column(kwh, total_kwh)
        shares = [
            "<1%" if not percent and round(own, self._decimals) > 0 and total_kwh else f"{_number(percent, 0)}%"
            for percent, own in zip(percents, kwh, strict=True)
        ]
        return [Row(*cells) for cells in zip(rows, energies, self._import_column(costs), shares, strict=True)]

    @property
    def bands(self) -> list[Row]:
        """The imports at each price, or in one row where the prices are many or the readings cannot part them."""
        tariff, import_kwh = self._tariff, self._figures["import_kwh"]
        if not (bands := tariff["by_price"]):
            ends = [tariff["lowest_price"] or 0, tariff["highest_price"] or 0]
            prices = dict.fromkeys(price(end, self._currency, ends) for end in ends)
            cost = self._range(paid - round(tariff["demand_cost"], 2) for paid, _, _ in self._charges)
            return [replace(self.total, name=" to ".join(prices), kwh=self.kwh(import_kwh), cost=cost)]
        names = [price(band["price"], self._currency, (other["price"] for other in bands)) for band in bands]
        kwh, costs = ([band[key] for band in bands] for key in ("kwh", "cost"))
        columns = names, self._kwh_column(kwh, import_kwh), self._import_column(costs, tariff["demand_cost"])
        return [Row(*cells) for cells in zip(*columns, strict=True)]

    @property
    def demand(self) -> str:
        """The demand charges, which with the `bands` add up to the `total`."""
        return self._money(round(self._tariff["demand_cost"], 2))

    @property
    def demand_peaks(self) -> list[tuple[dict[str, Any], str]]:
        """Each month's peak under each demand charge, with its cost. These add up to `demand`."""
        peaks = self._tariff["demand_peaks"]
        costs = apportion([peak["cost"] for peak in peaks], round(self._tariff["demand_cost"], 2), 2)
        return list(zip(peaks, map(self._money, costs), strict=True))

    @property
    def months(self) -> list[dict[str, str]]:
        """For each month and then for all: `month`, hours `known` and `missing`, `kwh`, `daily` kWh and `cost`."""
        figures, months = self._figures, self._figures["monthly"]
        whole: dict[str, Any] = figures | {"month": "", "known_hours": figures["known_days"] * 24}

        def column(key: str, total: float, decimals: int) -> list[float]:
            by_month = apportion([month[key] or 0 for month in months], total, decimals)
            return by_month + apportion([total], total, decimals)

        known, missing = (column(key, whole[key], 1) for key in ("known_hours", "missing_hours"))
        kwh = column(self._charted, whole[self._charted], self._decimals)
        costs = column("cost", sum(self._charges[0]), 2) if figures["cost"] is not None else None
        return [
            {
                "month": month["month"],
                "known": _number(known[row], 1),
                "missing": _number(missing[row], 1),
                "kwh": "unknown" if month[self._charted] is None else _number(kwh[row], self._decimals),
                "daily": _daily_rate(month[self._charted], month["known_hours"]),
                "cost": self._money(costs[row]) if costs else "",
            }
            for row, month in enumerate([*months, whole])
        ]

    def _by_part(self, key: str) -> dict[str, float]:
        figures = self._figures
        ranked = sorted(figures["appliances"].items(), key=lambda item: (item[0] == REMAINDER, -item[1]["kwh"]))
        rows = {name: part[key] or 0.0 for name, part in ranked}
        if standby := figures["always_on"] and figures["always_on"]["in_other"]:
            order = [name for name, part in ranked if name != REMAINDER and part["kwh"] >= standby["kwh"]]
            rows = {name: rows[name] for name in order} | {ALWAYS_ON: standby[key] or 0.0} | rows
            rows[REMAINDER] -= rows[ALWAYS_ON]
        if (unsplit := figures["unsplit"]) and unsplit["kwh"]:
            rows[UNSPLIT] = unsplit[key] or 0.0
            rows[REMAINDER] -= rows[UNSPLIT]
        if excess := figures["excess"]:
            rows[EXCESS] = -(excess[key] or 0.0)
        return rows

    def _kwh_column(self, values: Sequence[float], total: float) -> list[str]:
        return [_number(value, self._decimals) for value in apportion(values, total, self._decimals)]

    def _import_column(self, costs: Sequence[float], left_out: float = 0.0) -> list[str]:
        if self._figures["cost"] is None:
            return [""] * len(costs)
        return [self._money(cost) for cost in apportion(costs, self._charges[0][0] - round(left_out, 2), 2)]

    def _money(self, value: float) -> str:
        return money(value, self._currency)

    def _range(self, bounds: Iterable[float]) -> str:
        return " to ".join(dict.fromkeys(map(self._money, bounds)))


def charge_words(figures: dict[str, Any]) -> str:
    """Sentences on the demand charges and the minimum bill, where the cost has any. Otherwise empty."""
    tariff, words = figures["tariff"] or {}, []
    if tariff.get("demand_cost"):
        demand = money(round(tariff["demand_cost"], 2), tariff["currency"])
        words.append(f"The costs include {demand} of demand charges, booked to whatever ran at each peak.")
    if tariff.get("top_up_cost"):
        top_up = money(tariff["top_up_cost"], tariff["currency"])
        words.append(f"The standing charge includes {top_up} that brings bills up to the minimum.")
    return " ".join(words)


def range_words(figures: dict[str, Any]) -> str:
    """A sentence on the bounds of the cost, where the readings are too slow for the tariff. Otherwise empty."""
    tariff = figures["tariff"]
    if tariff and tariff["may_cost_more"]:
        return "The readings cannot show every peak that demand is charged on, so the real bill is at least this."
    bounds = figures["cost_range"] or (tariff and tariff["export_credit_range"])
    if not bounds:
        return ""
    if tariff["import_cost"] is None or tariff["export_credit"] is None:
        return (
            "Single readings span several prices, and do not show how much energy fell at each. So only the least and "
            "the most that it can come to are known. Hourly or faster readings would narrow that."
        )
    least, most = (money(bound, tariff["currency"]) for bound in bounds)
    words = "A reading that spans several prices is shared between them by time."
    return f"{words} The exact sum lies between {least} and {most}." if least != most else ""


def _daily_rate(kwh: float | None, known_hours: float) -> str:
    return amount(24 * kwh / known_hours) if kwh is not None and is_a_day(known_hours / 24) else "–"


def _number(value: float, decimals: int) -> str:
    return f"{value:,.{decimals}f}".replace("-", "−")
