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
# No price in pence or cents is this high, so it is in a currency with a small unit.
_MOST_HUNDREDTHS = 200.0
# Homes in these zones pay several units of their currency for a kWh. Some write that unit as $.
_SMALL_UNIT_ZONES = (
    "Tokyo|Seoul|Kolkata|Calcutta|Karachi|Dhaka|Colombo|Kathmandu|Manila|Bangkok|Taipei|Almaty|Budapest|Prague|"
    "Reykjavik|Belgrade|Moscow|Kyiv|Kiev|Nairobi|Lagos|Santiago|Bogota|Buenos_Aires|Montevideo|Mexico_City|Jamaica"
)
_CURRENCY_WORDS = r"yen|won|ft|forints?|kr|kronor|kroner?|krona|rs|rupees?|kč|zł|pesos?|euros?|pounds?|dollars?|円"
_NO_CURRENCIES = ("VAT", "GST", "TAX", "KWH", "INC", "NET", "PER", "DAY")


def is_hundredth(unit: str) -> bool:
    """Whether a label such as `p` or `ct` names a hundredth of a currency's main unit."""
    return bool(re.fullmatch(_HUNDREDTHS, unit.strip(" .").lower()))


def unit_in_header(header: str) -> str:
    """The unit of money that a header such as `price (p/kWh)` or `price JPY` names. Empty if it names none."""
    words: list[str] = re.findall(r"[^\W\d_]+|\S", header)
    currencies = (
        word
        for word in words
        if unicodedata.category(word[0]) == "Sc"
        or re.fullmatch(_CURRENCY_WORDS, word.lower())
        or (re.fullmatch("[A-Z]{3}", word) and word not in _NO_CURRENCIES)
    )
    return next(filter(is_hundredth, words), None) or next(currencies, "")


def is_unlikely(price: float, currency: str, zone: str, is_daily: bool = False) -> bool:
    """Whether a price per kWh, or per day, looks a hundred times too large for `currency`, or too small for pence."""
    label, size = currency.strip().lower(), abs(price)
    if is_hundredth(label):
        return 0 < size < 1
    if label in ("", "$") and re.search(f"/({_SMALL_UNIT_ZONES})$", zone):
        return False
    if not label:
        return _LIKE_THE_DOLLAR[is_daily] < size < _MOST_HUNDREDTHS
    return any(re.fullmatch(labels, label) and size > limits[is_daily] for labels, limits in _LIMITS.items())
