"""The first screen: what changed, any fault that goes on, the best action, the largest use and any solar."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from wattsieve.appliances.names import ALWAYS_ON, is_found_name
from wattsieve.core.clock import YEAR_DAYS, YEARLY_KWH_PER_WATT, date_text, time_text
from wattsieve.core.recording import REMAINDER
from wattsieve.insights.changes.candidates import BASE
from wattsieve.insights.usage.parts import MEASURED
from wattsieve.models.checks import UNRELIABLE
from wattsieve.report.change_words import ChangeWords
from wattsieve.report.formatting import (
    alert_words,
    amount,
    capitalised,
    duration,
    is_a_day,
    money,
    part_subject,
    percent,
    power,
)
from wattsieve.report.own_supply import supply_sentences
from wattsieve.report.tables import Tables

Figures = dict[str, Any]
# Fewer days say too little about a year.
_LEAST_DAYS_TO_SCALE = 7
_MOSTLY_THERE, _LITTLE = 0.8, 0.02
# The first screen is filled up to this many findings, and takes no more than this many changes or faults.
_LEAST_FINDINGS, _MOST_OF_A_KIND = 3, 2
# A habit is on it if it takes this share of all the use, and a month if a day in it cost this many times the usual.
_LARGE_HABIT, _DEAR_MONTH = 0.05, 1.25
# What `total_kwh` is, by `total_of`.
_WHOLES = {"use": "your electricity", "import": "what you drew from the grid", "submeters": "what the submeters read"}
_VERBS = {"use": "You used", "import": "The grid supplied", "submeters": "The submeters read", "export": "You exported"}
_FLOWS = {"use": "demand", "import": "draw from the grid", "submeters": "submetered demand", "export": "export"}


def rank_findings(figures: Figures) -> list[dict[str, str]]:
    """The findings, each with the `section` of the page that backs it, a `headline` and a `detail`."""
    if figures["total_kwh"] is None:
        found = [*_daily(figures), *_best_export_day(figures), *_peak(figures)]
    else:
        uses = [*_largest(figures), *_always_on(figures)][:: -1 if _always_on_leads(figures) else 1]
        found = [*islice(_changes(figures), _MOST_OF_A_KIND), *islice(_faults(figures), _MOST_OF_A_KIND)]
        found += chain(_best_action(figures), _missing(figures), uses[:1] or _daily(figures))
        found += chain(_solar(figures), _habit(figures), _dearest(figures))
        spare = (finding for finding in chain(uses, _peak(figures), _daily(figures)) if finding not in found)
        found += list(islice(spare, max(_LEAST_FINDINGS - len(found), 0)))
    return [dict(zip(("section", "headline", "detail"), finding, strict=True)) for finding in found]


def can_scale(days: float) -> bool:
    """Whether `days` are enough to scale to a year. A week counts although it lacks an hour or two."""
    return is_a_day(days - _LEAST_DAYS_TO_SCALE + 1)


def saving_words(saving: float, days: float, figures: Figures) -> str:
    """A `saving` over `days` in words, with its yearly rate if there is a week or more."""
    currency = figures["tariff"]["currency"]
    text = f"{money(saving, currency)} in {duration(days * 24)}"
    if not can_scale(days):
        return text
    yearly = saving / days * YEAR_DAYS
    return f"{text}, or about {money(yearly, currency, 0 if yearly >= 10 else 2)} a year at that rate"


Findings = Iterator[tuple[str, str, str]]


def _changes(figures: Figures) -> Findings:
    return (("changes", *words) for words in ChangeWords(figures).lasting)


def _faults(figures: Figures) -> Findings:
    """The latest of each kind. A stop comes first, because food is at stake."""
    latest = {(a["kind"], a["appliance"]): a for a in figures["health"]["alerts"] if a["until"] is None}
    for alert in sorted(latest.values(), key=lambda alert: alert["kind"] != "stopped"):
        # A higher base is told once, as a change.
        if alert["kind"] != "always_on_rose":
            yield "health", *alert_words(alert)


def _best_action(figures: Figures) -> Findings:
    """The first of the actions, or a cheaper tariff if that saves more than it and than all the advised shifting."""
    actions = figures["actions"][:1]
    tariff = max(figures["tariffs"], key=lambda tariff: tariff["saving"] or 0, default=None)
    rivals = [action["saving"] or 0 for action in actions]
    rivals += [one["cost"] - one["shifted_cost"] for one in figures["tariffs"] if one["in_use"] and one["shifted_cost"]]
    if tariff and round(tariff["saving"] or 0, 2) > max([0, *rivals]):
        saved = "at least " * tariff["saving_is_least"] + saving_words(tariff["saving"], figures["known_days"], figures)
        yield "cost", f"A cheaper tariff: {tariff['name']}", f"On the same readings it would have saved {saved}."
    else:
        yield from ((action["section"], action["headline"], action["detail"]) for action in actions)


def _solar(figures: Figures) -> Findings:
    if (supply := figures["own_supply"]) and supply["self_sufficiency"] is not None:
        share = "about " * supply["is_estimate"] + percent(supply["self_sufficiency"])
        yield "solar", f"Solar met {share} of your use", supply_sentences(figures, with_self_sufficiency=False)[0]
    elif figures["export_kwh"] > _LITTLE * figures["import_kwh"] and not supply:
        headline = f"You exported {Tables(figures).export.kwh} kWh, as a home with solar does"
        yield "data", headline, "These readings do not show how much solar you used at home."


def _habit(figures: Figures) -> Findings:
    # A new load is told once, as a change.
    is_new = any(one["hours"] and one["kwh"] > 0 for one in figures["changes"]["lasting"])
    for habit, words in zip(figures["changes"]["habits"][:1], ChangeWords(figures).habits, strict=False):
        if habit["kwh"] >= _LARGE_HABIT * figures["total_kwh"] and not is_new:
            yield "large-habits", *words


def _dearest(figures: Figures) -> Findings:
    if words := ChangeWords(figures).dearest:
        usual, own = figures["changes"]["dearest"]["cost_a_day"] or figures["changes"]["dearest"]["kwh_a_day"]
        if own > _DEAR_MONTH * abs(usual) and not figures["changes"]["lasting"]:
            yield "months", *words


def _always_on_leads(figures: Figures) -> bool:
    """Whether the always-on load's row is larger than any appliance's that is not unreliable."""
    rows, parts = Tables(figures).part_kwh, figures["appliances"]
    rivals = [part["kwh"] for name, part in parts.items() if name != REMAINDER and part["verdict"] != UNRELIABLE]
    return rows.get(ALWAYS_ON, 0) >= max(rivals, default=0)


def _missing(figures: Figures) -> Findings:
    if figures["coverage"] < _MOSTLY_THERE:
        headline = f"{percent(1 - figures['coverage'])} of the time has no readings"
        detail = f"The totals leave out whatever was used in that time: {duration(figures['missing_hours'])}."
        yield "data", headline, detail


def _always_on(figures: Figures) -> Findings:
    always_on = figures["always_on"]
    if not always_on or always_on["watts"] < 1 or not is_a_day(always_on["days"]):
        return
    detail = f"That is {percent(always_on['share'])} of {_WHOLES[figures['total_of']]}"
    if always_on["days"] < _MOSTLY_THERE * figures["known_days"]:
        detail += f", going by {duration(always_on['days'] * 24)} of readings"
    standby = always_on["in_other"]
    is_shared = standby and standby["kwh"] < (1 - _LITTLE) * always_on["kwh"]
    if not is_shared and (cost := next((row.cost for row in Tables(figures).parts if row.name == ALWAYS_ON), "")):
        detail += f", and cost {cost}"
    if can_scale(always_on["days"]):
        detail += f". It uses {amount(always_on['watts'] * YEARLY_KWH_PER_WATT)} kWh a year at that rate"
    if is_shared:
        detail += ". Some of it is in the appliances' own rows"
    if any(change["kind"] == BASE for change in figures["changes"]["lasting"]):
        detail += ". This is its usual level over all the readings, not its latest"
    yield "habits", f"{power(always_on['watts'])} is on day and night", f"{detail}."


def _largest(figures: Figures) -> Findings:
    parts, total_kwh = figures["appliances"], figures["total_kwh"]
    rows = [row for row in Tables(figures).parts if row.name in parts and row.name not in (REMAINDER, ALWAYS_ON)]
    row = next((row for row in rows if parts[row.name]["verdict"] != UNRELIABLE), None)
    # Submeters that exceed the mains have no true share of it.
    is_overdrawn = figures["excess"] and figures["excess"]["kwh"] > _LITTLE * total_kwh
    if row is None or is_overdrawn or not 0 < parts[row.name]["kwh"] <= total_kwh * (1 + 1e-6):
        return
    about = "" if parts[row.name]["verdict"] == MEASURED else "about "
    among = "named here" if row is rows[0] else "whose figure is not unreliable"
    detail = f"It used {about}{row.kwh} kWh{row.cost and f', costing {row.cost}'}: the most of any appliance {among}."
    subject = capitalised(part_subject(row.name, parts))
    if is_found_name(row.name) and (words := parts[row.name]["description"]):
        detail = f"It draws {words}. {detail.replace('appliance named', 'single load found')}"
    headline = f"{subject} took {row.share} of {_WHOLES[figures['total_of']]}"
    if (unsplit := figures["unsplit"]) and unsplit["kwh"] > _LITTLE * total_kwh:
        # The table's share is of the whole, and the appliance is known in only a part of that.
        headline = f"{subject} leads in the readings that could be split"
    elif (
        parts[row.name]["verdict"] != MEASURED and parts[row.name]["coverage"] < parts[REMAINDER]["coverage"] - _LITTLE
    ):
        headline = f"{subject} leads in the readings that are fast enough to show it"
    yield "shares", headline, detail


def _peak(figures: Figures) -> Findings:
    how = "estimated" if figures["solar_estimate"] else "recorded"
    for peak in figures["peaks"][:1]:
        detail = f"That was the mean over {duration(peak['minutes'] / 60)} from {time_text(peak['start'])}."
        yield "habits", f"Your highest {how} {_FLOWS[figures['total_of']]} was {power(peak['watts'])}", detail


def _best_export_day(figures: Figures) -> Findings:
    days = [day for day in figures["daily"] if day["export_kwh"]]
    # A longer reading does not say how much of it fell on each day.
    if len(days) > 1 and figures["peaks"][0]["minutes"] <= 25 * 60:
        day = max(days, key=lambda day: day["export_kwh"])
        yield "days", f"Your best day was {date_text(day['date'])}", f"It sent {amount(day['export_kwh'])} kWh."


def _daily(figures: Figures) -> Findings:
    tables, days, verb = Tables(figures), figures["known_days"], _VERBS[figures["total_of"]]
    whole = tables.months[-1]
    detail = f"That is {whole['kwh']} kWh over {duration(days * 24)} of readings"
    if figures["total_kwh"] is None and figures["tariff"] and figures["tariff"]["export_credit"] != 0:
        detail += f", which earned {tables.credit}"
    if figures["solar_estimate"]:
        verb += " about"
    yield "days", f"{verb} {whole['daily']} kWh a day" if is_a_day(days) else f"{verb} {whole['kwh']} kWh", f"{detail}."
