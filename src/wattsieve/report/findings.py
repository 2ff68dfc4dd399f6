"""The three findings that matter most: a fault that goes on, then money to save, then the largest uses."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from wattsieve.engines.verdicts import UNRELIABLE
from wattsieve.insights.clock import date_text, time_text
from wattsieve.insights.parts import MEASURED, spoken_name
from wattsieve.readings.names import REMAINDER
from wattsieve.report.wording import (
    YEAR_DAYS,
    YEARLY_KWH_PER_WATT,
    alert_words,
    amount,
    duration,
    money,
    percent,
    power,
)

Figures = dict[str, Any]
# Fewer days say too little about a year.
_LEAST_DAYS_TO_SCALE = 7
_MOSTLY_THERE, _LITTLE = 0.8, 0.02


def rank_findings(figures: Figures) -> list[dict[str, str]]:
    """Each has the `section` of the page that backs it, a `headline` and a `detail`."""
    of_use = (_faults, _savings, _missing, _always_on, _largest, _peak, _daily)
    sources = (_exported, _best_export_day, _peak) if figures["total_kwh"] is None else of_use
    found = (finding for source in sources for finding in source(figures))
    return [dict(zip(("section", "headline", "detail"), finding, strict=True)) for finding in islice(found, 3)]


def saving_words(saving: float, days: float, figures: Figures) -> str:
    currency = figures["tariff"]["currency"]
    text = f"{money(saving, currency)} in {duration(days * 24)}"
    if days < _LEAST_DAYS_TO_SCALE:
        return text
    yearly = saving / days * YEAR_DAYS
    return f"{text}, or about {money(yearly, currency, 0 if yearly >= 10 else 2)} a year at that rate"


Findings = Iterator[tuple[str, str, str]]


def _faults(figures: Figures) -> Findings:
    """The latest of each kind. A stop comes first, because food is at stake."""
    latest = {(a["kind"], a["appliance"]): a for a in figures["health"]["alerts"] if a["until"] is None}
    for alert in sorted(latest.values(), key=lambda alert: alert["kind"] != "stopped"):
        yield "health", *alert_words(alert)


def _savings(figures: Figures) -> Findings:
    shifted = figures["shifting"]["appliances"].values() if figures["shifting"] else []
    if advised := sorted((a for a in shifted if a["advice"]), key=lambda appliance: -appliance["advice_saving"]):
        best, *others = advised
        more = sum(appliance["advice_saving"] for appliance in others)
        detail = f"That would have saved {saving_words(best['advice_saving'], best['days'], figures)}."
        if others:
            detail += f" Moving other appliances adds {money(more, figures['tariff']['currency'])}."
        yield "advice", best["advice"], detail


def _missing(figures: Figures) -> Findings:
    if figures["coverage"] < _MOSTLY_THERE:
        headline = f"{percent(1 - figures['coverage'])} of the time has no readings"
        yield (
            "data",
            headline,
            f"The totals leave out {duration(figures['missing_hours'])}, so the bill will be higher.",
        )


def _always_on(figures: Figures) -> Findings:
    if (always_on := figures["always_on"]) and always_on["watts"] >= 1:
        yearly = amount(always_on["watts"] * YEARLY_KWH_PER_WATT)
        detail = f"That is {percent(always_on['share'])} of your use, or {yearly} kWh a year."
        tariff = figures["tariff"]
        if tariff and (tariff["mean_price"] or 0) > 0 and not figures["export_kwh"]:
            saved = money(10 * YEARLY_KWH_PER_WATT * tariff["mean_price"], tariff["currency"], 0)
            detail += f" Each 10 W that you switch off saves about {saved} a year."
        yield "habits", f"{power(always_on['watts'])} is on day and night", detail


def _largest(figures: Figures) -> Findings:
    known = {
        n: a for n, a in figures["appliances"].items() if n != REMAINDER and a["verdict"] != UNRELIABLE and a["kwh"] > 0
    }
    if known:
        name = max(known, key=lambda name: known[name]["kwh"])
        part = known[name]
        cost = "" if part["cost"] is None else f", costing {money(part['cost'], figures['tariff']['currency'])}"
        share, whole = part["share"], "your electricity"
        if (unsplit := figures["unsplit"]) and unsplit["kwh"] > _LITTLE * figures["total_kwh"]:
            share, whole = part["kwh"] / (figures["total_kwh"] - unsplit["kwh"]), "what could be split"
        headline = f"The {spoken_name(name)} took {percent(share)} of {whole}"
        about = "" if part["verdict"] == MEASURED else "about "
        yield (
            "shares",
            headline,
            f"It used {about}{amount(part['kwh'])} kWh{cost}: the most of any appliance named here.",
        )


def _peak(figures: Figures) -> Findings:
    for peak in figures["peaks"][:1]:
        detail = f"That was the mean over {duration(peak['minutes'] / 60)} from {time_text(peak['start'])}."
        flow = "export" if figures["total_kwh"] is None else "demand"
        yield "habits", f"Your highest {flow} was {power(peak['watts'])}", detail


def _exported(figures: Figures) -> Findings:
    days, tariff = figures["known_days"], figures["tariff"]
    detail = f"That is {amount(figures['export_kwh'])} kWh over {duration(days * 24)} of readings"
    if tariff and tariff["export_credit"]:
        detail += f", which earned {money(tariff['export_credit'], tariff['currency'])}"
    yield "days", f"You exported {amount(figures['export_kwh'] / days)} kWh a day", f"{detail}."


def _best_export_day(figures: Figures) -> Findings:
    day = max(figures["daily"], key=lambda day: day["export_kwh"] or 0)
    yield "days", f"Your best day was {date_text(day['date'])}", f"It sent {amount(day['export_kwh'] or 0)} kWh."


def _daily(figures: Figures) -> Findings:
    days = figures["known_days"]
    headline = f"You used {amount(figures['total_kwh'] / days)} kWh a day"
    yield "days", headline, f"That is the rate over {duration(days * 24)} of readings."
