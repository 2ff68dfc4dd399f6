"""A tariff, from a TOML file, a table of prices, or a rate in OpenEI's format."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from wattsieve.appliances.names import canonical_name, without_number
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.advice.flexibility import ANY_TIME, Flexibility, default_flexibility
from wattsieve.insights.tariffs.bands import Band, TimeOfUse, combine_bands, flat_price
from wattsieve.insights.tariffs.calendar_ranges import DATE_MONTHS, parse_season, parse_time
from wattsieve.insights.tariffs.currencies import is_hundredth
from wattsieve.insights.tariffs.octopus import api_table, history_table
from wattsieve.insights.tariffs.openei import read_rate
from wattsieve.insights.tariffs.prices import Prices, read_prices
from wattsieve.insights.tariffs.sections import CALENDAR, Section
from wattsieve.insights.tariffs.terms import DEMAND_MINUTES, NETTINGS, TIER_COUNTS, DemandCharge, Terms, Tiers
from wattsieve.readings.containers.small_tables import read_small_table
from wattsieve.readings.containers.text_files import decoded

MOST_BYTES = 1 << 20
# Ten years of half-hourly prices.
MOST_JSON_BYTES = 1 << 26
MOST_BANDS = 500
MOST_DEMAND_CHARGES = 24
LONGEST_DELAY_HOURS, LARGEST_STORE_KWH = 48, 100
_LAST_BILLING_DAY = 28
_PLAIN_PUNCTUATION = str.maketrans("“”„‘’−\u00a0\u202f", '"""\'\'-  ')
_KEYS = (
    *("name", "currency", "price", "export_price", "standing_charge", "bands", "shifting", "confirm_prices"),
    *("tiers", "tiers_count", "demand", "monthly_charge", "minimum_charge", "billing_day", "netting", "true_up"),
)


@dataclass(frozen=True)
class Tariff:
    """A home's prices, and its limits on load shifting.

    `buying` and `selling` are per kWh, and `standing_charge` is per day. `cap_watts` limits the draw that shifting may
    cause, and `flexible` overrides the appliances' defaults. `files` are all that it was read from. `is_confirmed`
    says that the user vouches for prices that look unlikely. `terms` are settled by the month. `is_bare_table` says
    that it is only a table of prices, which cannot state the other charges.
    """

    name: str
    buying: TimeOfUse | Prices
    selling: TimeOfUse | Prices | None = None
    standing_charge: float = 0.0
    currency: str = ""
    cap_watts: float | None = None
    flexible: Mapping[str, Flexibility] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    is_confirmed: bool = False
    terms: Terms = field(default_factory=Terms)
    is_bare_table: bool = False

    @property
    def is_tiered(self) -> bool:
        """Whether any price depends on how much the month used."""
        return isinstance(self.buying, TimeOfUse) and self.buying.is_tiered

    def flexibility(self, name: str) -> Flexibility | None:
        """When appliance `name` may be moved to. None if it may not wait."""
        found = self.flexible.get(name) or self.flexible.get(without_number(name)) or default_flexibility(name)
        return found if found and found.longest_delay_hours and found.store_kwh != 0 else None


def toml_values(path: Path) -> dict[str, Any] | None:
    """What a TOML tariff states, unchecked. None for a file of another kind."""
    # Notepad adds .txt.
    return _load(path, "toml", parse_toml, MOST_BYTES) if ".toml" in map(str.lower, path.suffixes) else None


def names_a_file(price: object) -> bool:
    """Whether a price in a TOML tariff is the name of a table or a rate."""
    return isinstance(price, str) and Path(price).suffix[1:2].isalpha() and price.isprintable()


def read_tariff(path: str | os.PathLike[str], zone: str = "UTC", date_order: str | None = None) -> Tariff:
    """Read a TOML tariff if the name has `.toml` in it, or else OpenEI's JSON, or a table of prices.

    `zone` and `date_order` say how to read the times in tables of prices.
    """
    path = Path(path)
    if (values := toml_values(path)) is None:
        return _published(path, zone, date_order)
    top = Section(path, "", values)
    top.allow(*_KEYS)
    files, currency = [path], top.text("currency", "")

    def named(key: str) -> Tariff | None:
        if not names_a_file(top.values.get(key)):
            return None
        files.append(path.parent / top.values[key])
        return _published(files[-1], zone, date_order, currency, key == "export_price")

    published = None if {"bands", "tiers"} & top.values.keys() else named("price")
    base = published or Tariff(path.name, _time_of_use(top))
    is_rate, selling = published is not None and not published.is_bare_table, base.selling
    if is_rate and is_hundredth(currency):
        raise top.error("currency", Message("rate_in_whole_units"))
    if exports := named("export_price"):
        if not exports.is_bare_table:
            raise top.error("export_price", Message("tariff_value_not_number"))
        selling = exports.buying
    elif (export_price := top.number("export_price")) is not None:
        selling = flat_price(Tiers((export_price,)), str(path))
    shifting, standing = top.section("shifting"), top.number("standing_charge")
    return Tariff(
        name=top.text("name", base.name if is_rate else path.name),
        buying=base.buying,
        selling=selling,
        standing_charge=base.standing_charge if standing is None else standing,
        currency=currency or base.currency,
        cap_watts=shifting.number("cap_watts", least=100),
        flexible=dict(_flexibility(name, shifting.section(name)) for name in shifting.values if name != "cap_watts"),
        files=tuple(files),
        is_confirmed=top.values.get("confirm_prices") is True or is_rate,
        terms=_terms(top, base),
    )


def _published(path: Path, zone: str, date_order: str | None, currency: str = "", is_export: bool = False) -> Tariff:
    """A file as a supplier or OpenEI gives it."""
    if path.name.lower().endswith((".json", ".json.txt")):
        content = _load(path, "json", json.loads, MOST_JSON_BYTES)
        if (table := api_table(content, str(path))) is None:
            return Tariff(**read_rate(path, content), files=(path,), is_confirmed=True)
    else:
        table = read_small_table(path)
        table = history_table(table) or table
    prices = read_prices(table, zone, date_order, currency, is_export)
    return Tariff(path.name, prices, currency=prices.currency, files=(path,), is_bare_table=True)


def parse_toml(text: str) -> dict[str, Any]:
    """TOML, also with the quotes, spaces and line ends that word processors and web pages put in."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        # Only now, since a valid tariff may have these in its name.
        return tomllib.loads("\n".join(text.splitlines()).translate(_PLAIN_PUNCTUATION))


def _load(path: Path, kind: str, parse: Callable[[str], Any], most_bytes: int) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError("tariff_unreadable", path, error=error.strerror) from error
    if len(content) > most_bytes:
        raise InputError("tariff_too_large", path, most_bytes=most_bytes)
    try:
        values = parse(decoded(content))
        # Messages quote values, and Python refuses to print an integer of thousands of digits.
        repr(values)
    except (ValueError, RecursionError) as error:
        raise InputError("tariff_not_toml" if kind == "toml" else "tariff_not_json", path, error=str(error)) from error
    return values


def _priced(section: Section, may_be_daily: bool = True) -> Tiers:
    if (tiers := section.tiers(may_be_daily)) is None:
        raise InputError("band_without_price", section.path, band=section.title)
    return tiers


def _time_of_use(top: Section) -> TimeOfUse:
    otherwise = top.tiers()
    if "bands" not in top.values:
        if otherwise is None:
            raise InputError("tariff_without_prices", top.path)
        return flat_price(otherwise, str(top.path))
    bands = []
    for section in top.sections("bands", "band", MOST_BANDS, Message("tariff_value_not_bands", most=MOST_BANDS)):
        section.allow("name", "price", "tiers", *CALENDAR)
        bands.append(Band(section.text("name", section.title), _priced(section), *map(section.calendar, CALENDAR)))
    buying = combine_bands(bands, otherwise, str(top.path))
    if buying.has_unlike_tiers and "tiers_count" not in top.values:
        raise InputError("tiers_count_unstated", top.path)
    return buying


def _terms(top: Section, base: Tariff) -> Terms:
    """The terms of `base`, changed by those that `top` states."""
    stated: dict[str, Any] = {
        "monthly_charge": top.number("monthly_charge"),
        "tiers_count": top.choice("tiers_count", TIER_COUNTS),
        "netting": top.choice("netting", (*NETTINGS, "none")),
    }
    if (day := top.number("billing_day", 1, _LAST_BILLING_DAY)) is not None:
        stated["billing_day"] = int(day)
    if (least := top.number("minimum_charge", least=0)) is not None:
        stated["minimums"] = (("month", least),)
    if "true_up" in top.values:
        stated["true_up"] = _month(top, "true_up")
    if "demand" in top.values:
        remedy = Message("tariff_value_not_demand", most=MOST_DEMAND_CHARGES)
        stated["demand"] = tuple(map(_demand, top.sections("demand", "demand charge", MOST_DEMAND_CHARGES, remedy)))
    terms = replace(base.terms, **{key: value for key, value in stated.items() if value is not None})
    if "netting" in top.values:
        terms = replace(terms, netting=terms.netting.replace("none", ""), export_note=None)
    if terms.netting == "month" and isinstance(base.buying, Prices):
        raise top.error("netting", Message("netting_needs_bands"))
    if "true_up" in top.values and terms.netting != "month":
        raise top.error("true_up", Message("true_up_needs_netting"))
    return terms


def _month(section: Section, key: str) -> int:
    try:
        (month,) = np.unique(DATE_MONTHS[parse_season(str(section.values[key]))])
    except ValueError:
        raise section.error(key, Message("tariff_value_malformed", example='"mar"')) from None
    return int(month) + 1


def _demand(section: Section) -> DemandCharge:
    section.allow("name", "price", "tiers", "minutes", *CALENDAR)
    if (window := section.choice("minutes", DEMAND_MINUTES)) is None:
        raise InputError("demand_without_window", section.path, charge=section.title)
    minutes, days, dates = map(section.calendar, CALENDAR)
    name, tiers = section.text("name", section.title), _priced(section, may_be_daily=False)
    return DemandCharge(name, tiers, int(window), (days[:, None] & minutes)[None], dates[None])


def _flexibility(heading: str, section: Section) -> tuple[str, Flexibility]:
    section.allow("hours", "longest_delay_hours", "store_kwh", "ready_by")
    limits = default_flexibility(name := canonical_name(heading)) or ANY_TIME
    if (delay := section.number("longest_delay_hours", 0, LONGEST_DELAY_HOURS)) is not None:
        limits = replace(limits, longest_delay_hours=delay)
    if "hours" in section.values:
        limits = replace(limits, minutes=section.calendar("hours"))
    if (store_kwh := section.number("store_kwh", 0, LARGEST_STORE_KWH)) is not None:
        limits = replace(limits, stores="heat", store_kwh=store_kwh)
    if "ready_by" in section.values:
        if store_kwh is not None:
            raise section.error("ready_by", Message("tariff_tank_or_car"))
        try:
            # TOML has times of its own, which need no quotes and have seconds.
            minute = parse_time(":".join(str(section.values["ready_by"]).strip().split(":")[:2]))
        except ValueError:
            raise section.error("ready_by", Message("tariff_value_malformed", example='"07:00"')) from None
        limits = replace(limits, stores="charge", ready_by=minute)
    return name, limits
