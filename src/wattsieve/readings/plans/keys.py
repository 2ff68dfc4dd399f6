"""Every key of a plan's TOML: what it accepts, and the comment that explains it. To add a key, add a row."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.plans.plan import AT_STAMP, FLOW_ENDS, HISTORY, KINDS, ON_CHANGE, PERIODIC, ROW_END, Role
from wattsieve.readings.time.formats import FORMATS
from wattsieve.readings.time.zones import find_zone


class Key(NamedTuple):
    """`parse` gives a value as the plan holds it, or None unless it is what `accepts` describes."""

    accepts: str
    parse: Callable[[Any], Any]
    meaning: str = ""


def _one_of(*choices: Any, meaning: str = "") -> Key:
    def parse(value: Any) -> Any:
        return next((choice for choice in choices if choice == value and not isinstance(value, bool)), None)

    words = [f'"{choice}"' if isinstance(choice, str) else str(choice) for choice in choices]
    return Key(f"{', '.join(words[:-1])} or {words[-1]}", parse, meaning)


def _text(accepts: str = "text in quotes", check: Callable[[str], object] = lambda _: True, meaning: str = "") -> Key:
    def parse(value: Any) -> str | None:
        with suppress(LookupError, ValueError, re.error):
            return value if isinstance(value, str) and check(value) else None
        return None

    return Key(accepts, parse, meaning)


def _texts(accepts: str, least: int, most: int, meaning: str = "") -> Key:
    def parse(value: Any) -> tuple[str, ...] | None:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(items) if least <= len(items) <= most and all(isinstance(item, str) for item in items) else None

    return Key(accepts, parse, meaning)


def _whole(least: int, meaning: str) -> Key:
    return Key(f"a whole number from {least}", lambda n: n if type(n) is int and n >= least else None, meaning)


def _part(meaning: str) -> Key:
    return Key("a number or a name", lambda value: str(value) if type(value) in (str, int) else None, meaning)


_ZONE = 'a time zone, such as "Europe/London"'
KEYS: dict[str, dict[str, Key]] = {
    "": {
        "files": _texts('patterns of file names, such as ["grid*.csv"]', 1, 100_000, "The files that it is for"),
        "vendor": _text('a vendor\'s name, or "" for none', meaning="The stored plan that fills in what is open"),
    },
    "container": {
        "separator": _text("one character", lambda text: len(text) == 1 and text.isascii() and text not in '"\r\n\0'),
        "encoding": _text(
            'an encoding, such as "utf-8" or "cp1252"', lambda name: "a".encode(codecs.lookup(name).name)
        ),
        "header_row": _whole(0, "The header's row, or 0 if there is none"),
        "decimal": _one_of(".", ",", meaning="The decimal mark"),
    },
    "time": {
        "columns": _texts("one header, or those of a date and a time of day, or of their parts", 1, 5),
        "format": _text(
            f'{_one_of(*FORMATS).accepts}, or a pattern such as "%d.%m.%Y %H:%M"',
            lambda text: text in FORMATS or "%" in text,
        ),
        "date_order": _one_of("dmy", "mdy", "ymd"),
        "zone": _text(_ZONE, find_zone, "The home's zone"),
        "clock": _text(_ZONE, find_zone, "The zone of the file's times, where it has its own"),
        "stamp": _one_of("start", "end", meaning="Which end of its row a time is"),
        "registers": _one_of(AT_STAMP, ROW_END, meaning="When a running total was read"),
        "logging": _one_of(PERIODIC, ON_CHANGE, HISTORY, meaning="When a row is written"),
    },
    "form": {
        "labels": _texts("a list of headers", 0, 20, "The columns that say which series a row belongs to"),
        "values": _texts("a list of headers", 1, 1000, "The columns of numbers beside the labels"),
        "units": _text("a header", meaning="The column of units"),
        "energy": _one_of("interval", "register", meaning="The kind of energy series that state none"),
    },
    "series": {
        "column": _text("a header, or a label in long form"),
        "match": _text("a regular expression", re.compile),
        "read_as": _text(),
        "role": _one_of(*Role),
        "name": _text(meaning="An appliance's channel, or what tells one meter from another"),
        "source": _one_of(*FLOW_ENDS),
        "target": _one_of(*FLOW_ENDS),
        "unit": _text('a unit, such as "W", "kW", "Wh" or "kWh"', find_unit),
        "kind": _one_of(*KINDS),
        "sign": _one_of(1, -1, meaning="Grid is positive while importing, and every other role while it flows"),
        "phase": _part("The phase or leg"),
        "tariff": _part("The tariff that it counts in"),
        "priority": _whole(1, "Series with the same priority are added up, and later ones fill gaps"),
        "reason": _text(),
    },
}
