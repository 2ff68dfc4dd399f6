"""A tariff, from a TOML file or a table of prices."""

import difflib
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wattsieve.appliances.names import canonical_name, without_number
from wattsieve.core.arrays import Bools
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.advice.flexibility import ANY_TIME, Flexibility, default_flexibility
from wattsieve.insights.tariffs.bands import Band, TimeOfUse, combine_bands
from wattsieve.insights.tariffs.calendar_ranges import parse_days, parse_hours, parse_season, parse_time
from wattsieve.insights.tariffs.prices import LARGEST_PRICE, Prices, read_prices
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.containers.text_files import decoded

MOST_BYTES = 1 << 20
MOST_BANDS = 500
LONGEST_DELAY_HOURS, LARGEST_STORE_KWH = 48, 100

# Each key's parser, its value when left out, and an example.
_CALENDAR: dict[str, tuple[Callable[[str], Bools], str, str]] = {
    "hours": (parse_hours, "00:00-24:00", '"23:00-07:00" or "07:00-09:00, 17:00-20:00"'),
    "days": (parse_days, "mon-sun", '"mon-fri" or "sat, sun"'),
    "season": (parse_season, "jan-dec", '"oct-mar" or "15 may-15 oct"'),
}


@dataclass(frozen=True)
class Tariff:
    """A home's prices, and its limits on load shifting.

    `buying` and `selling` are per kWh, and `standing_charge` is per day. `cap_watts` limits the draw that shifting may
    cause, and `flexible` overrides the appliances' defaults. `files` are all that it was read from. `is_confirmed`
    says that the user vouches for prices that look unlikely.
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

    def flexibility(self, name: str) -> Flexibility | None:
        """When appliance `name` may be moved to. None if it may not wait."""
        found = self.flexible.get(name) or self.flexible.get(without_number(name)) or default_flexibility(name)
        return found if found and found.longest_delay_hours and found.store_kwh != 0 else None


def read_tariff(path: str | os.PathLike[str], zone: str = "UTC", date_order: str | None = None) -> Tariff:
    """Read a TOML tariff if the name has `.toml` in it, or else a table of `time,price` with no other charges.

    `zone` and `date_order` say how to read the times in tables of prices.
    """
    path = Path(path)
    # Notepad adds .txt.
    if ".toml" not in map(str.lower, path.suffixes):
        table = read_prices(path, zone, date_order)
        return Tariff(path.name, table, currency=table.currency, files=(path,))
    top = _Section(path, "", _load(path))
    top.allow("name", "currency", "price", "export_price", "standing_charge", "bands", "shifting", "confirm_prices")
    files, currency = [path], top.text("currency", "")

    def prices(key: str) -> TimeOfUse | Prices:
        value = top.values[key]
        if isinstance(value, str) and Path(value).suffix[1:2].isalpha() and value.isprintable():
            files.append(path.parent / value)
            return read_prices(files[-1], zone, date_order, currency)
        return combine_bands([_Section(path, "", {key: value}).band(key, key)], None, str(path))

    if "bands" not in top.values and "price" not in top.values:
        raise InputError("tariff_without_prices", path)
    shifting = top.section("shifting")
    buying = _time_of_use(top) if "bands" in top.values else prices("price")
    return Tariff(
        name=top.text("name", path.name),
        buying=buying,
        selling=prices("export_price") if "export_price" in top.values else None,
        standing_charge=top.number("standing_charge") or 0.0,
        currency=currency or (buying.currency if isinstance(buying, Prices) else ""),
        cap_watts=shifting.number("cap_watts", least=100),
        flexible=dict(_flexibility(name, shifting.section(name)) for name in shifting.values if name != "cap_watts"),
        files=tuple(files),
        is_confirmed=top.values.get("confirm_prices") is True,
    )


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError("tariff_unreadable", path, error=error.strerror) from error
    if len(content) > MOST_BYTES:
        raise InputError("tariff_too_large", path, most_bytes=MOST_BYTES)
    try:
        values = tomllib.loads(decoded(content))
        # Messages quote values, and Python refuses to print an integer of thousands of digits.
        repr(values)
    except (ValueError, RecursionError) as error:
        raise InputError("tariff_not_toml", path, error=str(error)) from error
    return values


@dataclass(frozen=True)
class _Section:
    """One TOML table. Its errors name the file, the table and the key."""

    path: Path
    title: str
    values: Mapping[str, Any]

    def error(self, key: str, remedy: Message) -> InputError:
        place, value = f"in {self.title}, " if self.title else "", shortened(str(self.values[key]))
        return InputError("bad_tariff_value", self.path, place=place, key=key, value=value, remedy=remedy)

    def allow(self, *keys: str) -> None:
        for key in (key for key in self.values if key not in keys):
            guess = "".join(difflib.get_close_matches(key, keys, n=1))
            hint = Message("tariff_key_misspelt" if guess else "tariff_key_unknown", guess=guess, keys=", ".join(keys))
            raise self.error(key, Message("tariff_key_misplaced", unknown=hint) if self.title else hint)

    def section(self, key: str) -> "_Section":
        title = f"[{self.title.strip('[]')}.{key}]" if self.title else f"[{key}]"
        if not isinstance(self.values.get(key, {}), dict):
            raise self.error(key, Message("tariff_value_not_heading", title=title))
        return _Section(self.path, title, self.values.get(key, {}))

    def text(self, key: str, default: str) -> str:
        if not isinstance(value := self.values.get(key, default), str):
            raise self.error(key, Message("tariff_value_malformed", example='"this", in quotes'))
        return value

    def number(self, key: str, least: float = -LARGEST_PRICE, most: float = LARGEST_PRICE) -> float | None:
        if (value := self.values.get(key)) is None:
            return None
        if type(value) not in (int, float):
            raise self.error(key, Message("tariff_value_not_number"))
        if not least <= value <= most:
            raise self.error(key, Message("tariff_value_out_of_range", least=least, most=most))
        return float(value)

    def calendar(self, key: str) -> Bools:
        parse, default, example = _CALENDAR[key]
        value = self.values.get(key, default)
        try:
            return parse(", ".join(map(str, value)) if isinstance(value, list) else str(value))
        except ValueError:
            raise self.error(key, Message("tariff_value_malformed", example=example)) from None

    def band(self, name: str, price_key: str = "price") -> Band:
        if (price := self.number(price_key)) is None:
            raise InputError("band_without_price", self.path, band=self.title)
        return Band(self.text("name", name), price, *map(self.calendar, _CALENDAR))


def _time_of_use(top: _Section) -> TimeOfUse:
    tables = top.values["bands"]
    if not (isinstance(tables, list) and 0 < len(tables) <= MOST_BANDS and all(isinstance(t, dict) for t in tables)):
        raise top.error("bands", Message("tariff_value_not_bands", most=MOST_BANDS))
    bands = []
    for number, values in enumerate(tables, start=1):
        section = _Section(top.path, f"band {number}", values)
        section.allow("name", "price", *_CALENDAR)
        bands.append(section.band(section.title))
    return combine_bands(bands, top.number("price"), str(top.path))


def _flexibility(heading: str, section: _Section) -> tuple[str, Flexibility]:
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
