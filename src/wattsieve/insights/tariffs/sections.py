"""One table of a tariff's TOML or JSON, whose values are checked as they are taken."""

import difflib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wattsieve.core.arrays import Bools
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.calendar_ranges import parse_days, parse_hours, parse_season
from wattsieve.insights.tariffs.prices import LARGEST_PRICE
from wattsieve.insights.tariffs.terms import MOST_TIERS, Tiers
from wattsieve.readings.containers.cells import shortened

# Each key's parser, its value when left out, and an example.
CALENDAR: dict[str, tuple[Callable[[str], Bools], str, str]] = {
    "hours": (parse_hours, "00:00-24:00", '"23:00-07:00" or "07:00-09:00, 17:00-20:00"'),
    "days": (parse_days, "mon-sun", '"mon-fri" or "sat, sun"'),
    "season": (parse_season, "jan-dec", '"oct-mar" or "15 may-15 oct"'),
}


@dataclass(frozen=True)
class Section:
    """One table. Its errors name the file, the table and the key."""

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

    def section(self, key: str) -> "Section":
        title = f"[{self.title.strip('[]')}.{key}]" if self.title else f"[{key}]"
        if not isinstance(self.values.get(key, {}), dict):
            raise self.error(key, Message("tariff_value_not_heading", title=title))
        return Section(self.path, title, self.values.get(key, {}))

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
        parse, default, example = CALENDAR[key]
        value = self.values.get(key, default)
        try:
            return parse(", ".join(map(str, value)) if isinstance(value, list) else str(value))
        except ValueError:
            raise self.error(key, Message("tariff_value_malformed", example=example)) from None

    def choice(self, key: str, choices: Sequence[Any], default: Any = None) -> Any:
        if key in self.values and (self.values[key] not in choices or isinstance(self.values[key], bool)):
            listed = ", ".join(f'"{choice}"' if isinstance(choice, str) else str(choice) for choice in choices)
            raise self.error(key, Message("tariff_value_not_choice", choices=listed))
        return self.values.get(key, default)

    def sections(self, key: str, noun: str, most: int, remedy: Message) -> list["Section"]:
        """The tables in the list under `key`, each titled with `noun` and its number."""
        tables = self.values[key]
        if not (isinstance(tables, list) and 0 < len(tables) <= most and all(isinstance(t, dict) for t in tables)):
            raise self.error(key, remedy)
        within = f" of {self.title}" * bool(self.title)
        return [Section(self.path, f"{noun} {n}{within}", values) for n, values in enumerate(tables, start=1)]

    def tiers(self, may_be_daily: bool = True) -> Tiers | None:
        """Its `tiers`, or its `price` as a single tier. None if it has neither."""
        if "tiers" not in self.values:
            return None if (price := self.number("price")) is None else Tiers((price,))
        if "price" in self.values:
            raise self.error("price", Message("price_beside_tiers"))
        tiers = self.sections("tiers", "tier", MOST_TIERS, Message("tariff_value_not_tiers", most=MOST_TIERS))
        key = "up_to_daily" if may_be_daily and "up_to_daily" in tiers[0].values else "up_to"
        prices, limits = [], [0.0]
        for tier in tiers:
            tier.allow(key, "price")
            if (price := tier.number("price")) is None:
                raise InputError("band_without_price", self.path, band=tier.title)
            limit = tier.number(key, least=0)
            if (limit is None) != (tier is tiers[-1]) or (limit is not None and limit <= limits[-1]):
                raise InputError("tiers_not_rising", self.path, tier=tier.title, key=key)
            prices.append(price)
            limits.append(limit or math.inf)
        return Tiers(tuple(prices), tuple(limits[1:]), key == "up_to_daily" and len(tiers) > 1)
