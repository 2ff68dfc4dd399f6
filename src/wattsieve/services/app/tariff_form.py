"""The tariff form's fields to the values of a TOML tariff, and back."""

import re
from collections.abc import Mapping
from typing import Any

from wattsieve.core.errors import InputError

MOST_BANDS = 6
PRICES = {"price": "Price for each kWh", "standing_charge": "Standing charge a day", "export_price": "Paid for export"}
_SIGNS = "£$€"
_CALENDAR = ("hours", "days", "season")


def _price(text: str, label: str) -> float:
    """A number as people type it: with a decimal comma, or beside a currency's sign. `28p` is not 28."""
    number = text.strip(f" {_SIGNS}").replace("−", "-")
    # 1,000 could be a thousand or one.
    if not re.fullmatch(r"-?(\d{1,9}[.,]?|\d{0,9}[.,]\d{1,9})", number) or re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        raise InputError("app_price_unreadable", label=label, text=text[:40])
    return float(number.replace(",", "."))


def tariff_values(form: Mapping[str, str]) -> dict[str, Any]:
    """What a filled form states. Empty fields are left out."""
    given = {key: text.strip() for key, text in form.items() if text.strip()}
    values: dict[str, Any] = {key: given[key] for key in ("name", "currency") if key in given}
    values |= {key: _price(given[key], label) for key, label in PRICES.items() if key in given}
    signs = {sign for key, text in given.items() if "price" in key or key in PRICES for sign in _SIGNS if sign in text}
    if len(signs) == 1:
        values.setdefault("currency", signs.pop())
    if "confirm_prices" in given:
        values["confirm_prices"] = True
    for number in range(1, MOST_BANDS + 1):
        band: dict[str, Any] = {key: given[f"{key}{number}"] for key in _CALENDAR if f"{key}{number}" in given}
        if bool(band) != (f"price{number}" in given):
            raise InputError("app_band_incomplete", number=number + 1)
        if band:
            name, price = ", ".join(band.values()), _price(given[f"price{number}"], f"Rate {number + 1}")
            values.setdefault("bands", []).append({"name": given.get(f"name{number}", name), "price": price, **band})
    if "price" not in values and "bands" not in values:
        raise InputError("app_price_missing")
    return values


def form_fields(values: Mapping[str, Any]) -> dict[str, str] | None:
    """The form for a tariff, or None if it states something that the form would lose."""
    bands = values.get("bands", [])
    form = {key: str(value) for key, value in values.items() if key != "bands"}
    form |= {f"{key}{number}": str(value) for number, band in enumerate(bands, 1) for key, value in band.items()}
    try:
        return form if tariff_values(form) == values else None
    except InputError:
        return None
