"""Units of power and energy, and how people spell them."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """A unit of power or energy. `scale` turns a value into watts, or into watt-hours if `is_energy`."""

    name: str
    scale: float
    is_energy: bool = False


# Less than this is standby, or a clamp's noise.
IDLE_W = 5
WATT = Unit("W", 1)
KILOWATT = Unit("kW", 1e3)
WATT_HOUR = Unit("Wh", 1, True)
KILOWATT_HOUR = Unit("kWh", 1e3, True)
VAR = Unit("var", 1)
VOLT_AMPERE = Unit("VA", 1)

# Longer spellings come first, because "watt hours" starts with "watt".
_SPELLINGS = {
    r"kwhs?|kw h|kwhrs?|kilowatt ?hours?": KILOWATT_HOUR,
    r"whs?|watt ?hours?": WATT_HOUR,
    r"mwh": Unit("MWh", 1e6, True),
    r"kw|kwatts?|kilowatts?": KILOWATT,
    r"w|watts?": WATT,
    r"kvarh": Unit("kvarh", 1e3, True),
    r"varh": Unit("varh", 1, True),
    r"kvar": Unit("kvar", 1e3),
    r"var": VAR,
    r"kvah": Unit("kVAh", 1e3, True),
    r"kva": Unit("kVA", 1e3),
    r"va": VOLT_AMPERE,
}
UNIT_PATTERN = "|".join(_SPELLINGS)
OTHER_UNITS_PATTERN = (
    r"[dmk]?v|volts?|a|amps?|ma|[cm]?hz|°? ?[cf]|%|m3|m³|ft3|l|gal|therms?|ccf|gj|p|[£$€]|eur|gbp|usd|dbm|lx"
)


def find_unit(text: str) -> Unit | None:
    """The unit that the whole of `text` spells, in any letter case."""
    spelling = re.sub(r"^(k|kilo) ", r"\1", text.strip(" ()[]").lower())
    return next((unit for pattern, unit in _SPELLINGS.items() if re.fullmatch(pattern, spelling)), None)
