"""A rate from OpenEI's Utility Rate Database, in the JSON of its API (versions 3 to 8) or of its bulk download."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.bands import TimeOfUse
from wattsieve.insights.tariffs.calendar_ranges import DATE_MONTHS
from wattsieve.insights.tariffs.sections import Section
from wattsieve.insights.tariffs.terms import DEMAND_MINUTES, MOST_TIERS, DemandCharge, Terms, Tiers
from wattsieve.readings.containers.cells import listed, shortened

_MOST_PERIODS = 48
# The usual window in the United States, for rates that state none.
_USUAL_DEMAND_MINUTES = 15
# Fields that change a bill in ways that are not modelled. Those about who may have the rate change nothing.
_UNSUPPORTED = (
    *("demandratchetpercentage", "lookbackpercent", "lookbackrange"),
    *("coincidentratestructure", "demandreactivepowercharge", "realtimepricing"),
)
# The netting of each rule for generation, and whose kWh fill the tiers, as in NREL's System Advisor Model.
_RULES = {
    "Net Metering": ("month", "month"),
    "Net Billing Instantaneous": ("", "running"),
    "Net Billing Hourly": ("hour", "running"),
    "Buy All Sell All": ("", "running"),
}
_PER = {"$/day": "day", "$/month": "month", "$/year": "year"}
# The API's names for the fields that the bulk download spells otherwise, apart from their case.
_API_NAMES = {
    "utilityname": "utility",
    "ratename": "name",
    "energyratestrux": "energyratestructure",
    "energyweekdaysched": "energyweekdayschedule",
    "energyweekendsched": "energyweekendschedule",
    "demandratestrux": "demandratestructure",
    "demandweekdaysched": "demandweekdayschedule",
    "demandweekendsched": "demandweekendschedule",
    "demandrateunits": "demandrateunit",
    "flatdemandstrux": "flatdemandstructure",
    "flatdemandunits": "flatdemandunit",
    "coincidentratestrux": "coincidentratestructure",
    "demandreactpwrcharge": "demandreactivepowercharge",
}


def read_rate(path: Path, content: Any) -> dict[str, Any]:
    """The fields of a `Tariff` for the one rate in `content`, which is bare or in the API's `items`."""
    rate = _only_rate(path, content)
    for key in _UNSUPPORTED:
        if _has_amount(rate.values.get(key)):
            raise InputError("rate_unsupported", path, what=key)
    periods, weeks = _periods(rate, "energyratestructure"), _weeks(rate, "energy", "energyratestructure")
    tiers = {period: _tiers(periods[period], ("kwh", "kwh daily")) for period in np.unique(weeks)}
    buying = _time_of_use(rate, tiers, weeks, _fuel_adjustments(rate))
    if buying.has_unlike_tiers:
        raise InputError("rate_with_unlike_tiers", path)
    sells = {period: [tier.number("sell") or 0.0 for tier in periods[period]] for period in tiers}
    does_sell = any(map(any, sells.values()))
    selling = _time_of_use(rate, {period: Tiers((own[0],)) for period, own in sells.items()}, weeks, [0.0] * 12)
    fixed, per = rate.number("fixedchargefirstmeter") or 0.0, _per(rate, "fixedchargeunits")
    minimums = [(_per(rate, "minchargeunits"), "mincharge"), ("month", "minmonthlycharge"), ("year", "annualmincharge")]
    terms = replace(
        _export_terms(rate, list(sells.values())),
        monthly_charge={"day": 0, "month": fixed, "year": fixed / 12}[per] or rate.number("fixedmonthlycharge") or 0.0,
        minimums=tuple((unit, least) for unit, key in minimums if (least := rate.number(key))),
        demand=_demand_charges(rate),
        only=service if (service := rate.text("servicetype", "").lower()) in ("delivery", "energy") else "",
    )
    name = ": ".join(filter(None, (rate.text("utility", ""), rate.text("name", "")))) or path.name
    return {
        "name": name,
        "buying": buying,
        "selling": selling if does_sell else None,
        "standing_charge": fixed if per == "day" else 0.0,
        # Rates of other countries are in their own money, though their units still say $.
        "currency": "$" if rate.text("country", "USA") == "USA" else "",
        "terms": terms,
    }


def _only_rate(path: Path, content: Any) -> Section:
    items = content.get("items", [content]) if isinstance(content, dict) else content
    if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
        raise InputError("json_not_a_tariff", path)
    values, *others = rates = list(map(_in_api_terms, items))
    if others and all("label" in rate or "energyratestructure" in rate for rate in rates):
        names = [f"{rate.get('name', '')} ({rate.get('label', number)})" for number, rate in enumerate(rates, start=1)]
        raise InputError("several_rates", path, count=len(rates), names=listed(names))
    if "energyratestructure" not in values:
        raise InputError("rate_without_prices" if {"label", "utility"} & values.keys() else "json_not_a_tariff", path)
    return Section(path, "", values)


def _in_api_terms(item: dict[str, Any]) -> dict[str, Any]:
    """The fields that are filled in, named and laid out as the API has them."""
    values = {}
    for key, value in item.items():
        if key.endswith("Strux") and isinstance(value, list):
            # The bulk download wraps each period's tiers, as in {"energyRateTiers": [...]}.
            wrapper = key.replace("Strux", "Tiers")
            value = [period.get(wrapper, period) if isinstance(period, dict) else period for period in value]
        if value not in (None, "", []):
            values[_API_NAMES.get(key.lower(), key.lower())] = value
    return values


def _export_terms(rate: Section, sells: list[list[float]]) -> Terms:
    """How the rate treats generation. `sells` has the sell price of each period's tiers."""
    if rule := rate.choice("dgrules", tuple(_RULES)):
        netting, count = _RULES[rule]
    else:
        # Version 3 has only this flag.
        stated = rate.values.get("usenetmetering")
        is_netted = not any(map(any, sells)) if stated is None else stated
        netting, count = "month" if is_netted else "", "month"
    unsupported = ""
    if rule == "Buy All Sell All":
        unsupported = f"dgrules = {rule}"
    elif any(len(set(own)) > 1 for own in sells):
        unsupported = "sell rates that differ by tier"
    return Terms(
        tiers_count=count,
        netting=netting,
        export_refusal=Message("rate_unsupported_for_export", rate.path, what=unsupported) if unsupported else None,
        export_note=Message("rate_assumed_netted") if netting and not rule else None,
    )


def _has_amount(value: Any) -> bool:
    """Whether a field holds more than zeros, with which the database fills many that do not apply."""
    if isinstance(value, dict):
        return _has_amount([value.get("rate"), value.get("adj")])
    return any(map(_has_amount, value)) if isinstance(value, list) else bool(value)


def _per(rate: Section, key: str) -> str:
    return _PER[rate.choice(key, tuple(_PER), "$/month")]


def _periods(rate: Section, key: str) -> list[list[Section]]:
    """The tiers of each period."""
    periods = rate.values[key]
    if not (isinstance(periods, list) and len(periods) <= _MOST_PERIODS) or not all(
        isinstance(tiers, list) and len(tiers) <= MOST_TIERS and all(isinstance(tier, dict) for tier in tiers)
        for tiers in periods
    ):
        raise rate.error(key, Message("rate_structure_malformed", periods=_MOST_PERIODS, tiers=MOST_TIERS))
    return [[Section(rate.path, f"period {n} of {key}", tier) for tier in tiers] for n, tiers in enumerate(periods)]


def _tiers(tiers: list[Section], units: tuple[str, ...]) -> Tiers:
    """One period's prices, with their adjustments. `units` are those that its limits may have."""
    prices, limits, used = [], [0.0], set[str]()
    for tier in tiers:
        tier.allow("rate", "adj", "max", "unit", "sell")
        parts = [part for key in ("rate", "adj") if (part := tier.number(key)) is not None]
        if tier.number("rate") is None and "kwh" in units:
            raise InputError("rate_period_without_price", tier.path, period=tier.title)
        prices.append(float(sum(parts)))
        # The last tier has no end, whatever its `max`.
        if tier is not tiers[-1]:
            if (limit := tier.number("max", 0, math.inf)) is None or limit <= limits[-1]:
                raise InputError("tiers_not_rising", tier.path, tier=tier.title, key="max")
            limits.append(limit)
            used.add(str(tier.values.get("unit") or next(iter(used), units[0])))
    if len({unit.lower() for unit in used}) > 1 or any(unit.lower() not in units for unit in used):
        raise InputError("rate_unsupported", tiers[0].path, what=f"tiers in {shortened(' and '.join(sorted(used)))}")
    return Tiers(tuple(prices), (*limits[1:], math.inf), any("daily" in unit.lower() for unit in used))


def _schedule(rate: Section, key: str, shape: tuple[int, ...], structure: str) -> Ints:
    """The periods of `structure` that `key` names, in an array of `shape`."""
    periods = rate.values[structure]
    if key not in rate.values and len(periods) == 1 and periods[0]:
        return np.zeros(shape, np.int64)
    try:
        cells = np.array(rate.values.get(key, []))
    except ValueError:
        cells = np.array([])
    defined = [number for number, tiers in enumerate(periods) if tiers]
    if cells.shape != shape or cells.dtype.kind not in "if" or not np.isin(cells, defined).all():
        size = " × ".join(map(str, shape))
        raise InputError("rate_schedule_malformed", rate.path, key=key, size=size, structure=structure)
    return cells.astype(np.int64)


def _weeks(rate: Section, kind: str, structure: str) -> Ints:
    """The period of each month, weekday and minute."""
    weekday, weekend = (_schedule(rate, f"{kind}{day}schedule", (12, 24), structure) for day in ("weekday", "weekend"))
    return np.stack([weekday] * 5 + [weekend] * 2, axis=1).repeat(60, axis=2)


def _fuel_adjustments(rate: Section) -> list[float]:
    key = "fueladjustmentsmonthly"
    if not isinstance(values := rate.values.get(key, [0] * 12), list) or len(values) != 12:
        raise rate.error(key, Message("tariff_value_malformed", example="a list of 12 numbers"))
    return [Section(rate.path, "", {key: value}).number(key) or 0.0 for value in values]


def _time_of_use(rate: Section, tiers: dict[int, Tiers], weeks: Ints, adjustments: list[float]) -> TimeOfUse:
    """A band for each period and each different monthly adjustment."""
    extras, of_month = np.unique(adjustments, return_inverse=True)
    keys, bands = np.unique(weeks * len(extras) + of_month[:, None, None], return_inverse=True)
    pairs = ((tiers[key // len(extras)], float(extras[key % len(extras)])) for key in keys)
    priced = tuple(replace(own, prices=tuple(price + extra for price in own.prices)) for own, extra in pairs)
    return TimeOfUse(priced, bands.reshape(weeks.shape), DATE_MONTHS, str(rate.path))


def _demand_charges(rate: Section) -> tuple[DemandCharge, ...]:
    charges = []
    dates = np.arange(12)[:, None] == DATE_MONTHS
    for structure, unit_key in (("flatdemandstructure", "flatdemandunit"), ("demandratestructure", "demandrateunit")):
        if not _has_amount(rate.values.get(structure)):
            continue
        if (unit := rate.text(unit_key, rate.text("demandunits", "kW"))).lower() != "kw":
            raise InputError("rate_unsupported", rate.path, what=f"demand charges in {shortened(unit)}")
        periods, is_flat = _periods(rate, structure), structure.startswith("flat")
        if is_flat:
            months = _schedule(rate, "flatdemandmonths", (12,), structure)
            weeks = np.broadcast_to(months[:, None, None], (12, 7, 24 * 60))
        else:
            weeks = _weeks(rate, "demand", structure)
        minutes = rate.choice("demandwindow", (0, *DEMAND_MINUTES)) or _USUAL_DEMAND_MINUTES
        for period in np.unique(weeks):
            if any((tiers := _tiers(periods[period], ("kw",))).prices):
                name = "flat demand" if is_flat else f"demand in period {period}"
                applies = (weeks == period).any(axis=(1, 2))
                charges.append(DemandCharge(name, tiers, int(minutes), (weeks == period)[applies], dates[applies]))
    return tuple(charges)
