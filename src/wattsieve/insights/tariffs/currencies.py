"""What size of price each currency makes likely, to catch prices that were typed in pence or cents."""

import re
import unicodedata

_HUNDREDTHS = r"p|pence|c|ct|cts|cents?|¢|eurocents?|öre|øre|ore|rappen"
# The largest likely price of a kWh, and of a day's standing charge. Dynamic prices are judged by their median.
_LIKE_THE_DOLLAR = (4.0, 10.0)
_LIMITS = {
    r"[£€]|(us|a|au|c|ca|nz|s)?\$|gbp|eur|usd|aud|cad|nzd|sgd|chf|euros?|pounds?|dollars?": _LIKE_THE_DOLLAR,
    r"sek|nok|dkk|pln|zł|zar": (20.0, 100.0),
}
# In pence or cents, a tariff's highest price lies in this range. In rupees it is mostly lower, and in won higher.
_HIGHEST_IN_HUNDREDTHS = (10, 100)
# Zones where a kWh costs a fraction of the currency's unit, and those that say too little about the country.
_HUNDREDTH_ZONES = (
    r"(Etc/)?(UTC|GMT)([+-]0?[012](:00)?)?|GB|Eire|[CEW]ET|(Australia|US|Canada)/.*|.*/(Auckland|Singapore|Honolulu)|"
    r"Europe/(?!Budapest|Prague|Belgrade|Skopje|Tirane|Moscow|Kyiv|Kiev|Istanbul).*|"
    r"America/(New_York|Chicago|Denver|Los_Angeles|Phoenix|Detroit|Anchorage|Toronto|Vancouver|Edmonton|Winnipeg|Halifax)"
)
_CODES = {
    r"£|pounds?": "gbp",
    r"€|euros?": "eur",
    r"\$|dollars?": "usd aud cad nzd sgd hkd mxn clp",
    r"us\$": "usd",
    r"au?\$": "aud",
    r"ca?\$": "cad",
    r"nz\$": "nzd",
    r"kr|kronor|kroner?|krona": "sek nok dkk isk",
    r"¥|円|yen": "jpy",
    r"₹|rs|rupees?": "inr",
    r"zł": "pln",
    r"ft|forints?": "huf",
    r"p|pence": "p",
    r"c|ct|cts|cents?|¢|eurocents?": "c",
    r"öre|øre|ore": "ore",
}
_CURRENCY_WORDS = r"yen|won|ft|forints?|kr|kronor|kroner?|krona|rs|rupees?|kč|zł|pesos?|euros?|pounds?|dollars?|円"
_CURRENCY = rf"(?i:{_CURRENCY_WORDS})|(?!VAT|GST|TAX|KWH|INC|NET|PER|DAY)[A-Z]{{3}}"


def is_hundredth(unit: str) -> bool:
    """Whether a label such as `p` or `ct` names a hundredth of a currency's main unit."""
    return bool(re.fullmatch(_HUNDREDTHS, unit.strip(" .").lower()))


def meanings(currency: str) -> set[str]:
    """The codes of the units that a label such as `$`, `euros` or `p` may stand for."""
    label = currency.strip(" .").lower()
    return next((set(codes.split()) for labels, codes in _CODES.items() if re.fullmatch(labels, label)), {label})


def unit_in_header(header: str) -> str:
    """The unit of money that a header such as `price (p/kWh)` or `price JPY` names. Empty if it names none."""
    words: list[str] = re.findall(r"[^\W\d_]+|\S", header)
    currencies = (word for word in words if unicodedata.category(word[0]) == "Sc" or re.fullmatch(_CURRENCY, word))
    return next(filter(is_hundredth, words), None) or next(currencies, "")


def has_small_unit(prices: list[float], currency: str, zone: str) -> bool:
    """Whether `prices` per kWh that name no currency, or only `$`, are likely to be in one such as the yen or peso."""
    if currency.strip() in ("", "$") and not re.fullmatch(_HUNDREDTH_ZONES, zone):
        return True
    sizes, (least, most) = [abs(price) for price in prices if price] or [0.0], _HIGHEST_IN_HUNDREDTHS
    return not currency.strip() and (max(sizes) >= most or (min(sizes) > 1 and max(sizes) < least))


def is_unlikely(price: float, currency: str, is_daily: bool = False) -> bool:
    """Whether a price per kWh, or per day, looks a hundred times too large for `currency`, or too small for pence."""
    label, size = currency.strip().lower() or "$", abs(price)
    if is_hundredth(label):
        return 0 < size < 1
    return any(re.fullmatch(labels, label) and size > limits[is_daily] for labels, limits in _LIMITS.items())
