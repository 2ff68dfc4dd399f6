"""Recognises, from a header's English words, the columns that are not the home's electricity, and says why."""

import re

from wattsieve.readings.columns.vocabulary import any_of, without

NOT_ELECTRICITY = "It is gas or water."
IDENTIFIER = "It is an identifier."
_GAS = r"\bgas\b(?!.*\b(dryer|boiler|furnace|heat\w*|fire\w*|hob|oven|stove|range|cooker|pump|plug)\b)"
_WATER = r"\bwater (used|usage|meter|consumption|total|delivered)\b|^consumption (of )?water$"
_CHARGE_LEVEL = r"\bsoc\b|\bbattery\b.*\b(level|capacity|remaining|reserve|limit)\b|\b(remaining|capacity) .*battery"
_REASONS = {
    "It is a cost or a price.": any_of("cost|price|standing charge"),
    NOT_ELECTRICITY: re.compile(rf"{_GAS}|{_WATER}|\bm3\b"),
    "It is a limit.": any_of("limit(ing|ation)?"),
    "It is a forecast.": any_of("forecast"),
    "It is an extreme, not a mean.": any_of(r"max|maximum|(?<!\d )min|minimum|peak (demand|power)"),
    "It is a battery's state of charge.": re.compile(_CHARGE_LEVEL),
    "It is a part of other flows.": any_of("selfconsumption|^share( energy)?$"),
    "It is reactive energy in one direction.": any_of("reactive quadrant"),
    "It has no header.": any_of("unnamed"),
}
_OTHER_QUANTITY = re.compile(
    r"\b(voltage|volts?|amps|amperage|current|temperature|temp|humidity|pressure|frequency|factor|pf|rate|rssi|signal"
    r"|strength|co2|illuminance|level|battery|uptime|speed|weather)( (phase )?(l?[abc123n]|v|hz|[cf]))*$"
)
_ONLY_NOT_POWER = any_of(
    "water|id|index|row|no|nr|issues|notes?|comments?|quality|flag|status|estimated|year|month|day|hour|minute|second"
    "|weekday|week|duration|interval|tariff?|meterid|serial|number|account|contract|customer|code|of|units?|v|hz|n|seq"
)
_FLAG = re.compile(
    r"is (off ?)?peak|is (estimated?|actual|interpolated|provisional)|(is )?(missing|valid(ated)?|dst|weekend|holiday)"
)


def why_no_reading(words: str) -> str | None:
    """Why a column with these words is not read, whatever its unit. None if it may be."""
    return next((reason for reason, pattern in _REASONS.items() if pattern.search(words)), None)


def why_not_power(words: str, untariffed: str) -> str | None:
    """Why a column with no unit is not read, if it names something else. `untariffed` is `words` less any tariff."""
    if _OTHER_QUANTITY.search(untariffed):
        return "It measures something other than power or energy."
    if re.search(r"\b(meterid|id)$", words):
        return IDENTIFIER
    rest = without(words, _ONLY_NOT_POWER, re.compile(r"\b(meter|total|l[123])(?= )|(?<=id of )meter"))
    if not rest or _FLAG.fullmatch(words):
        return "It describes the row, and is no reading."
    return None
