"""What to do, in words, with what saves most first."""

from collections.abc import Iterator
from typing import Any

from wattsieve.core.clock import YEAR_DAYS
from wattsieve.insights.advice.any_load import TRIAL_WATTS, saving_of_watts, sunny_hours
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import MEASURED, Parts
from wattsieve.report.findings import can_scale, saving_words
from wattsieve.report.formatting import amount, duration, is_a_day, money, part_subject, percent, power

Figures = dict[str, Any]
# Below this, a fridge's controls and a router are most of the always-on load.
_LARGE_ALWAYS_ON_WATTS, _STEP_WATTS = 100, 10
# Fewer days say more about the weather than about the array.
_LEAST_SUNNY_DAYS = 3


def rank_actions(figures: Figures, shifting: Figures | None, parts: Parts, ledger: Ledger) -> list[Figures]:
    """Each action's `section`, `headline` and `detail`, the `appliance` that it moves, and what it would have saved.

    That is `saving` in money, or with no tariff `saving_kwh`, which is then the unit of `shifting`. An action whose
    whole saving is not known has neither, and comes last.
    """
    if parts.is_export_only:
        return []
    found = [*_shifts(figures, shifting), *_always_on(figures, parts, ledger), *_sun(figures, parts, ledger)]
    saved = "saving" if figures["tariff"] else "saving_kwh"
    return [
        {"section": "advice", "headline": headline, "detail": detail, "appliance": name}
        | {"saving": None, "saving_kwh": None, saved: saving}
        for headline, detail, name, saving in sorted(found, key=lambda action: -(action[3] or 0))
    ]


Actions = Iterator[tuple[str, str, str | None, float | None]]


def _saved(saving: float, days: float, figures: Figures) -> str:
    if figures["tariff"]:
        return saving_words(saving, days, figures)
    yearly = f", or about {amount(saving / days * YEAR_DAYS)} kWh a year at that rate" if can_scale(days) else ""
    return f"{amount(saving)} kWh from the grid in {duration(days * 24)}{yearly}"


def _shifts(figures: Figures, shifting: Figures | None) -> Actions:
    for name, shift in shifting["appliances"].items() if shifting else ():
        if shift["advice"]:
            is_measured = figures["appliances"][name]["verdict"] == MEASURED
            saved = _saved(shift["advice_saving"], shift["days"], figures)
            detail = f"That would have saved {'' if is_measured else 'an estimated '}{saved}."
            if shift["store_kwh"]:
                detail += f" It takes a timer, and a tank with {amount(shift['store_kwh'])} kWh of heat to spare."
            elif shift["ready_by"]:
                detail += f" Set it to be charged by {shift['ready_by']}, so that a long charge starts early."
            if figures["appliances"][name]["name_is_guess"]:
                detail += f" This holds if {part_subject(name, figures['appliances'])} is one."
            yield shift["advice"], detail, name, shift["advice_saving"]


def _always_on(figures: Figures, parts: Parts, ledger: Ledger) -> Actions:
    always_on = figures["always_on"]
    if always_on and always_on["watts"] >= _LARGE_ALWAYS_ON_WATTS and is_a_day(always_on["days"]):
        saving = saving_of_watts(_STEP_WATTS, parts, ledger)
        if round(saving, 2) > 0:
            detail = f"Each {_STEP_WATTS} W less would have saved {_saved(saving, figures['known_days'], figures)}."
            detail += " Look for what stands by, pumps or heats all the time."
            yield f"Switch off some of the {power(always_on['watts'])} that is always on", detail, None, saving


def _sun(figures: Figures, parts: Parts, ledger: Ledger) -> Actions:
    is_solar = figures["generation_kwh"] and figures["known_days"] >= _LEAST_SUNNY_DAYS
    if is_solar and (hours := sunny_hours(parts, ledger)):
        share = percent(hours["own_share"])
        detail = f"What you exported in those hours would have covered {share} of a {power(TRIAL_WATTS)} load."
        if tariff := figures["tariff"]:
            then, usual = (money(hours[key], tariff["currency"]) for key in ("price", "grid_price"))
            detail += f" With any lost export credit, a kWh of it would have cost {then},"
            detail += f" against an average of {usual} from the grid."
        yield f"Run what can wait in the sun, from {hours['start']} to {hours['end']}", detail, None, None
