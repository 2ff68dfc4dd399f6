"""The report's `changes` in a householder's words, for the first screen, the page and the terminal."""

from typing import Any

import pandas as pd

from wattsieve.core.clock import YEAR_DAYS, date_text
from wattsieve.insights.changes.candidates import BASE, LARGE, TIMED
from wattsieve.insights.changes.lasting import PRICE, YEAR
from wattsieve.report.formatting import amount, duration, money, part_name, part_subject, percent, power, price

Figures = dict[str, Any]
_MONTH_DAYS = YEAR_DAYS / 12
_EFFECTS = {
    "days": "Days read",
    "price": "Price",
    "charges": "Other charges",
    "solar": "Solar",
    "weather": "Weather",
    "use": "Use",
}
_CAUSES = {
    "price": "the price",
    "charges": "charges other than for energy",
    "weather": "the weather",
    "solar": "what solar supplied",
}
# Days differ by this much by chance.
_SAME = 0.03


def month_text(month: str) -> str:
    """`March 2024` for `2024-03`."""
    return f"{pd.Timestamp(month):%B %Y}"


class ChangeWords:
    """Sentences and tables on the `changes` of a report's `figures`. Each pair is a headline and its detail."""

    def __init__(self, figures: Figures) -> None:
        self._figures = figures
        self._changes = figures["changes"] or {"lasting": [], "habits": [], "dearest": None, "months": []}
        self._currency = figures["tariff"]["currency"] if figures["tariff"] else ""
        self._use = {"import": "draw from the grid", "submeters": "submetered use"}.get(figures["total_of"], "use")
        self._is_import = figures["total_of"] == "import"

    @property
    def lasting(self) -> list[tuple[str, str]]:
        """Each lasting change."""
        return [self._price(one) if one["kind"] == PRICE else self._step(one) for one in self._changes["lasting"]]

    @property
    def habits(self) -> list[tuple[str, str]]:
        """Each large habit."""
        return [self._habit(one) for one in self._changes["habits"]]

    @property
    def dearest(self) -> tuple[str, str] | None:
        """The dearest month and its cause."""
        if not (month := self._changes["dearest"]):
            return None
        was, count = "was the dearest" if month["cost"] else "had the highest use", len(month["against"]) + 1
        headline = f"Day for day, {month_text(month['month'])} {was} of the last {count} whole months"
        return headline, self._difference(month, "the others")

    @property
    def latest(self) -> list[dict[str, Any]]:
        """The last whole month against the one before and a year before: `headline`, `detail`, `rows` and `by_hour`."""
        found = [
            (one["month"], one[key]) for one in self._changes["months"][-1:] for key in ("previous", "year_before")
        ]
        return [
            {
                "headline": f"{month_text(month)} against {month_text(one['against'][0])}",
                "detail": self._difference(one, month_text(one["against"][0])),
                "rows": self._rows(one),
                "by_hour": one["watts_by_hour"],
            }
            for month, one in found
            if one
        ]

    @property
    def months(self) -> list[tuple[str, str, str]]:
        """Each month that has a comparison, with how a day's use differs from the month before and a year before."""

        def brief(one: Figures | None) -> str:
            if not one or not one["kwh_a_day"][0]:
                return "–"
            share = one["kwh_a_day"][1] / one["kwh_a_day"][0] - 1
            clues = [self._part(one["part"]), _hours(one["hours"])] if abs(share) >= _SAME else []
            clues += ["weather"] * (abs(share) >= _SAME and one["cause"] == "weather")
            sign = "" if round(share, 2) == 0 else "+" if share > 0 else "−"
            return ", ".join(filter(None, [f"{sign}{abs(share):.0%}", *clues]))

        months = [one for one in self._changes["months"] if one["previous"] or one["year_before"]]
        return [(month_text(one["month"]), brief(one["previous"]), brief(one["year_before"])) for one in months]

    def _money(self, value: float) -> str:
        return money(value, self._currency, 0 if abs(value) >= 10 else 2)

    def _part(self, name: str | None) -> str:
        return "" if name is None else part_subject(name, self._figures["appliances"])

    def _price(self, change: Figures) -> tuple[str, str]:
        is_rise, cost = change["cost"] > 0, abs(change["cost"])
        old, new = (price(round(one, 4), self._currency) for one in change["prices"])
        return (
            f"Your price {'rose' if is_rise else 'fell'} by {percent(abs(change['share']))} "
            f"on about {date_text(change['since'])}",
            f"That has {'cost' if is_rise else 'saved'} {self._money(cost)} in {duration(change['days'] * 24)}, or "
            f"{self._money(cost / change['days'] * _MONTH_DAYS)} a month. You have paid {new} a kWh since; "
            f"the prices before would have made that {old}.",
        )

    def _step(self, change: Figures) -> tuple[str, str]:
        kind, is_rise, date = change["kind"], change["kwh"] > 0, date_text(change["since"])
        share, hours, part = percent(abs(change["share"])), _hours(change["hours"]), self._part(change["part"])
        watts, mostly = power(abs(change["watts"] or 0)), f", mostly {hours}" * bool(hours)
        since, what = f"since about {date}", ""
        # The share is of what the use would have been. A season may have moved the whole the other way.
        headline = f"A change around {date} has {'raised' if is_rise else 'cut'} your {self._use} by {share}{mostly}"
        if kind == YEAR:
            headline = f"Your {self._use} is {share} {'higher' if is_rise else 'lower'} than a year before{mostly}"
            what = "Each of the last three whole months shows it. "
        elif kind == BASE:
            headline = f"Always-on load has been {watts} {'higher' if is_rise else 'lower'} {since}"
        elif kind in (TIMED, LARGE) and is_rise:
            headline = f"An extra load of about {watts} has run {f'{hours} ' * (kind == TIMED)}{since}"
            what = "It is new, or runs more than it did. "
        elif kind in (TIMED, LARGE):
            what = f"A load of about {watts} has stopped, or runs less. "
        detail = f"{what}That has {'added' if is_rise else 'saved'} about {amount(abs(change['kwh']))} kWh"
        if (cost := change["cost"]) is not None:
            detail += f" and {self._money(cost if is_rise else -cost)}"
        detail += f" in {duration(change['days'] * 24)}"
        if cost is not None:
            detail += f", or {self._money((cost if is_rise else -cost) / change['days'] * _MONTH_DAYS)} a month"
        detail += "." + f" Most of it is {part}." * bool(part)
        if kind == LARGE:
            detail += " Other large loads blur it, so these figures are rough."
        if change["apart_from_weather"]:
            detail += " The weather is allowed for."
        elif kind == YEAR:
            detail += " The weather may account for some of it."
        if not change["has_year_before"]:
            detail += " The readings do not show whether it does this every year."
        return headline, detail

    def _habit(self, habit: Figures) -> tuple[str, str]:
        part = self._part(habit["part"])
        detail = (
            f"It ran on {habit['days_on']} of {habit['days']} days, typically up to {power(habit['peak_watts'])}. "
            f"It used about {amount(habit['kwh'])} kWh"
        )
        detail += "" if habit["cost"] is None else f", costing {self._money(habit['cost'])}"
        return (
            f"A load of about {power(habit['watts'])} {_hours(habit['hours'])} took {percent(habit['share'])} of "
            f"your {self._use} from {date_text(habit['start'])} to {date_text(habit['end'])}",
            f"{detail}. " + (f"Most of it is {part}." if part else "No one appliance is known to explain it."),
        )

    def _difference(self, comparison: Figures, other: str) -> str:
        """A day's use and cost against `other`, and the chief cause."""
        (then, now), costs = comparison["kwh_a_day"], comparison["cost_a_day"]
        about, source = "about " * bool(self._figures["solar_estimate"]), " from the grid" * self._is_import
        words = f"It took {about}{amount(now)} kWh a day{source}, against {amount(then)} in {other}."
        if costs:
            then, now = costs
            words += f" A day cost {money(now, self._currency)}, against {money(then, self._currency)}."
        if abs(now - then) <= _SAME * abs(then):
            return f"{words} That is much the same."
        words += f" {self._cause(comparison)}."
        is_other_season = comparison["against"][0][5:] != comparison["month"][5:] or len(comparison["against"]) > 1
        if comparison["cause"] == "use" and (is_other_season or comparison["kwh"]["weather"] is None):
            words += f" That may be the {'season' if is_other_season else 'weather'}."
        return words

    def _cause(self, comparison: Figures) -> str:
        """The largest effect, and where in the home and in the day it lies."""
        cause, kwh, cost = comparison["cause"], comparison["kwh"], comparison["cost"]
        effect, (then, now) = (cost or kwh)[cause], comparison["kwh_a_day"]
        size = self._money(abs(effect)) if cost else f"{amount(abs(effect))} kWh"
        name = _CAUSES.get(cause) or f"{'higher' if effect > 0 else 'lower'} {self._use}"
        if cause == "use" and effect * kwh["use"] <= 0:
            name = f"{self._use} in {'dearer' if effect > 0 else 'cheaper'} hours"
        words = f"The chief cause is {name}, which {'added' if effect > 0 else 'saved'} {size} over the month"
        if not cost and not kwh["weather"]:
            # There is no other cause to set it against.
            words = f"That is {size} {'more' if effect > 0 else 'less'} over the month"
        part = self._part(comparison["part"])
        clues = " and ".join(filter(None, [part and f"in {part}", _hours(comparison["hours"])]))
        # The clues are to the whole difference in kWh.
        return f"{words}, mostly {clues}" if clues and cause in kwh and effect * (now - then) > 0 else words

    def _rows(self, comparison: Figures) -> list[tuple[str, str, str]]:
        """Each effect's name, kWh and cost, then each appliance's kWh. What rounds to nothing is left out."""

        def signed(value: float | None, is_money: bool = False) -> str:
            if value is None or abs(value) < (0.005 if is_money else 0.05):
                return ""
            return ("+" if value > 0 else "−") + (money(abs(value), self._currency) if is_money else amount(abs(value)))

        kwh, cost = comparison["kwh"], comparison["cost"] or {}
        rows = [(words, signed(kwh.get(key)), signed(cost.get(key), True)) for key, words in _EFFECTS.items()]
        among = "Of those two" if kwh["weather"] else "Of that"
        for name, own in sorted(comparison["parts"].items(), key=lambda part: -abs(part[1])):
            rows.append((f"{among}: {part_name(name, self._figures['appliances'])}", signed(own), ""))
        return [row for row in rows if row[1] or row[2]]


def _hours(hours: dict[str, str] | None) -> str:
    return f"between {hours['from']} and {hours['to']}" if hours else ""
