"""A month against others: how much of the difference is the calendar, the price, the weather, the sun and use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.recording import DAY_S
from wattsieve.engines.interval.daily import clear_fit
from wattsieve.insights.changes.days import CELLS, Days, main_hours, main_part, part_differences
from wattsieve.insights.changes.lasting import YEAR, Change, change_figures
from wattsieve.insights.usage.energy import JOULES_PER_KWH

Comparison = dict[str, Any]
# A month is compared if this share of it has readings, and no hour of the day has under half of its own.
_WHOLE = 0.8
_DAILY_KWH_PER_WATT = DAY_S / JOULES_PER_KWH
# Three months must differ from a year before by a quarter, and each of them by half that.
_QUARTER, _YEARLY_SHARE = 3, 0.25


def weather_watts(days: Days, added: Doubles) -> Doubles | None:
    """The mean watts that each day's temperature accounts for, once the `added` watts of lasting changes are out.

    None with too few temperatures, and zero throughout if the home does not clearly follow them.
    """
    is_fitted = days.is_whole & ~np.isnan(days.celsius)
    if len(np.unique(days.dates[is_fitted].astype("datetime64[M]"))) < 2:
        return None
    fit = clear_fit((days.watts.mean(axis=1) - added)[is_fitted], days.celsius[is_fitted])
    return np.asarray(fit.watts(days.celsius).sum(axis=0))


@dataclass(frozen=True)
class Months:
    """A home's whole months. `totals` has each one's row of the report's `monthly`, by `2024-03`."""

    days: Days
    totals: Mapping[str, Mapping[str, Any]]
    weather: Doubles | None

    @classmethod
    def of(cls, days: Days, monthly: Sequence[Mapping[str, Any]], weather: Doubles | None) -> "Months":
        """Those of `monthly` that have enough live readings to stand for their month."""
        months, whole = days.dates.astype("datetime64[M]"), {}
        for row in monthly:
            month = np.datetime64(row["month"])
            length = ((month + 1).astype("datetime64[D]") - month.astype("datetime64[D]")).astype(int)
            shares = days.known_s[(months == month) & ~days.is_stuck].sum(axis=0) / (length * DAY_S / CELLS)
            if shares.mean() >= _WHOLE and shares.min() >= 0.5:
                whole[row["month"]] = row
        return cls(days, whole, weather)

    def listed(self) -> list[dict[str, Any]]:
        """Each whole month, against the `previous` one and the same a `year_before`, where those are whole."""

        def against(month: str, back: int) -> Comparison | None:
            earlier = str(np.datetime64(month) - back)
            return self.compare([month], [earlier]) if earlier in self.totals else None

        return [{"month": one, "previous": against(one, 1), "year_before": against(one, 12)} for one in self.totals]

    def dearest(self) -> Comparison | None:
        """Of the last twelve whole months, the one that cost most a day (or used most), against the others."""
        months = list(self.totals)[-12:]
        if len(months) < 3:
            return None

        def rate(month: str) -> float:
            days = self.days.rows(self._rows([month]))
            return (float(days.bill.sum()) if days.is_priced else days.kwh(days.watts)) / days.days_read

        month = max(months, key=rate)
        return self.compare([month], [one for one in months if one != month])

    def yearly_change(self) -> list[Change]:
        """A change in use, apart from any known weather, that each of the last three months shows on a year before."""
        months = [np.datetime64(str(self.days.dates[-1])[:7]) - back for back in range(_QUARTER, -1, -1)]
        months = months[1:] if str(months[-1]) in self.totals else months[:-1]
        now, then = [str(month) for month in months], [str(month - 12) for month in months]
        if not {*now, *then} <= self.totals.keys():
            return []
        each = [self.compare([one], [other]) for one, other in zip(now, then, strict=True)]
        whole = self.compare(now, then)
        share, *shares = (
            one["kwh"]["use"] / (one["kwh_a_day"][0] * one["days"][1] or np.inf) for one in (whole, *each)
        )
        if abs(share) < _YEARLY_SHARE or min(np.sign(share) * np.array(shares)) < _YEARLY_SHARE / 2:
            return []
        cost = whole["cost"] and whole["cost"]["use"]
        figures = change_figures(YEAR, self.days.rows(self._rows(now)), whole["kwh"]["use"], cost, share)
        flags = {"has_year_before": True, "apart_from_weather": whole["kwh"]["weather"] is not None}
        return [figures | {"hours": whole["hours"], "part": whole["part"]} | flags]

    def compare(self, months: Sequence[str], others: Sequence[str]) -> Comparison:
        """`months` against `others`. docs/changes.md describes the keys."""
        rows = self._rows(others), self._rows(months)
        before, after = (self.days.rows(one) for one in rows)
        rates = [days.kwh(days.watts) / days.days_read for days in (before, after)]
        extra_days = after.days_read - before.days_read / len(others) * len(months)
        extra = (rates[1] - rates[0]) * after.days_read
        per_watt, weather = _DAILY_KWH_PER_WATT * after.days_read, None
        if self.weather is not None and before.has_weather and after.has_weather:
            weather = (after.mean(self.weather[rows[1]]) - before.mean(self.weather[rows[0]])) * per_watt
        kwh = {"days": rates[0] * extra_days, "weather": weather, "use": extra - (weather or 0)}
        by_hour = after.by_hour - before.by_hour if before.is_timed.all() and after.is_timed.all() else None
        parts = {name: watts * per_watt for name, watts in part_differences(before, after).items()}
        cost = None
        if self.days.is_priced:
            then, now = (sum(self.totals[one]["cost"] for one in group) for group in (others, months))
            cost = _cost_effects(before, after, weather)
            # The standing charge in gaps belongs here too.
            cost["days"] = now - then / len(others) * len(months) - sum(filter(None, cost.values()))
        effects = {name: one for name, one in (cost or kwh).items() if name != "days" and one is not None}
        sign = np.sign(sum(effects.values()))
        return {
            "month": months[-1],
            "against": list(others),
            "days": [before.days_read / len(others) * len(months), after.days_read],
            "kwh_a_day": rates,
            "cost_a_day": cost and [float(days.bill.sum()) / days.days_read for days in (before, after)],
            "kwh": kwh,
            "cost": cost,
            "cause": max(effects, key=lambda name: sign * effects[name]),
            "parts": parts,
            "part": main_part(before, after, extra / per_watt),
            "watts_by_hour": None if by_hour is None else by_hour.tolist(),
            "hours": None if by_hour is None else main_hours(by_hour),
        }

    def _rows(self, months: Sequence[str]) -> np.ndarray:
        return np.isin(self.days.dates.astype("datetime64[M]"), np.array(months, "datetime64[M]"))


def _cost_effects(before: Days, after: Days, weather_kwh: float | None) -> dict[str, Any]:
    """Why `after` cost more than as many days of `before`. All but `price` are at the prices of `before`."""

    def by_cell(days: Days, watts: Doubles) -> Doubles:
        """kWh by quarter hour of weekdays and of weekends, which a tariff may price apart."""
        kwh, is_weekday = watts * days.known_s / JOULES_PER_KWH, np.is_busday(days.dates)
        return np.array([kwh[is_weekday].sum(axis=0), kwh[~is_weekday].sum(axis=0)])

    def at_old_prices(days: Days, watts: Doubles) -> float:
        return float((by_cell(days, watts) * old).sum())

    weights, scale = before.imported_watts + 1e-6, after.days_read / before.days_read
    old = by_cell(before, before.price * weights) / np.maximum(by_cell(before, weights), 1e-18)
    use, bought = (
        at_old_prices(after, now) - at_old_prices(before, then) * scale
        for now, then in ((after.watts, before.watts), (after.imported_watts, before.imported_watts))
    )
    price = after.kwh(after.imported_watts * after.price) - at_old_prices(after, after.imported_watts)
    solar = bought - use - after.sold.sum() + before.sold.sum() * scale
    weather = weather_kwh and weather_kwh * at_old_prices(after, after.watts) / (after.kwh(after.watts) or np.inf)
    charges = after.bill.sum() - before.bill.sum() * scale - use - price - solar
    return {
        "price": price,
        "weather": weather,
        "solar": float(solar),
        "use": use - (weather or 0),
        "charges": float(charges),
    }
