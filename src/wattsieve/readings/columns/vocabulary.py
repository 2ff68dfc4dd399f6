"""Turns a header's words into the English ones that the rules know. To add a language, add a file to `languages/`."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib import resources

from wattsieve.appliances.names import snake_case

_LONGEST_PHRASE = 4
_LONGEST_COMPOUND = 40
# An OBIS code is quantity.processing.tariff, after an optional medium and channel, as in 1-0:1.8.0*255.
_OBIS = re.compile(r"(?<![\d.])(?:1[-_]\d+[:_])?(\d\d?)[._]([789]|29)[._](\d)(?:[*.]255)?(?!\.?\d)")
_OBIS_QUANTITIES = {
    "1": "import",
    "21": "import l1",
    "41": "import l2",
    "61": "import l3",
    "2": "export",
    "22": "export l1",
    "42": "export l2",
    "62": "export l3",
    "16": "net",
    "36": "net l1",
    "56": "net l2",
    "76": "net l3",
    **dict.fromkeys(("31", "51", "71"), "amperage"),
    **dict.fromkeys(("32", "52", "72"), "voltage"),
    **dict.fromkeys("345678", "reactive quadrant"),
    "13": "factor",
    "14": "frequency",
}
# Meters call active import A+ or +A, and export A- or -A.
_SIGNED = re.compile(r"(?<![^\s(\[_])(?<![Pp]hase )(?:[AP]([+-])|([+-])[AP])(?![^\s()\[\]_])")


def any_of(words: str) -> re.Pattern[str]:
    """A pattern for any of these whole words, which have `|` between them."""
    return re.compile(rf"\b(?:{words})\b")


def without(text: str, *patterns: re.Pattern[str]) -> str:
    """The words of `text` that none of the patterns match."""
    for pattern in patterns:
        text = pattern.sub(" ", text)
    return " ".join(text.split())


def words_of(text: str) -> str:
    """Lower-case words with single spaces, from any spelling: camelCase, dotted or with underscores."""
    words = snake_case(re.sub(r"(?<=[a-z]{2})(?<!k)(?=[A-Z][a-z]{2})", " ", text)).replace("_", " ")
    return re.sub(r"\b(k|kilo) (?=w|va)", r"\1", words)


def with_codes_spelt(text: str) -> str:
    """A header with words in place of its OBIS code, or of a sign such as A+."""

    def spelt(code: re.Match[str]) -> str:
        quantity = _OBIS_QUANTITIES.get(code[1])
        if quantity is None or not re.match("import|export|net", quantity):
            return f" {quantity} " if quantity else code[0]
        tariff = "" if code[3] == "0" else f"tariff {code[3]}"
        return f" {quantity} {tariff} { ({'7': 'power', '8': 'energy register'}.get(code[2], 'energy')) } "

    # Only after `Inv`, since a French PAC is a heat pump.
    text = re.sub(r"(?i)\binv(?:erter)? ?(\d*)[ _][EP]ac\b", r"inverter \1", text)
    text = re.sub(r"^Q[+-]$|^Q[+-](?= )", "reactive quadrant", text)
    return _SIGNED.sub(lambda sign: "import" if "+" in sign[0] else "export", _OBIS.sub(spelt, text))


def _unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))


@cache
def _dictionaries() -> tuple[dict[str, str], dict[str, str]]:
    """The English for each phrase, and for each word that may be part of a compound."""
    phrases: dict[str, str] = {}
    parts: dict[str, str] = {}
    for file in sorted((resources.files(__package__) / "languages").iterdir(), key=str):
        language = tomllib.loads(file.read_text("utf-8"))
        has_compounds = language.pop("compounds", False)
        found = {_unaccented(each): meaning for meaning, listed in language.items() for each in listed.split(", ")}
        phrases |= found
        if has_compounds:
            parts |= {word: meaning for word, meaning in found.items() if meaning not in ("to", "from", "the")}
    return phrases, parts


def _compound(word: str) -> str | None:
    """The English for a word that is made wholly of known ones, as `Gesamtverbrauch` is."""
    parts = _dictionaries()[1]
    if word in parts or len(word) > _LONGEST_COMPOUND:
        return parts.get(word)
    for cut in range(len(word) - 3, 1, -1):
        head, tail = word[:cut], word[cut:]
        if head in parts and (rest := _compound(tail) or (tail[0] == "s" and _compound(tail[1:]))):
            return f"{parts[head]} {rest}"
    return None


@lru_cache(4096)
def in_english(words: str) -> str:
    """`words`, as `words_of` gives them, with each known phrase in English. Other words stay as they are."""
    phrases, left, result = _dictionaries()[0], words.split(), []
    while left:
        starts = ((count, _unaccented(" ".join(left[:count]))) for count in range(_LONGEST_PHRASE, 0, -1))
        count, meaning = next(((count, phrases[start]) for count, start in starts if start in phrases), (1, ""))
        result.append(meaning or _compound(_unaccented(left[0])) or left[0])
        del left[:count]
    return " ".join(result)
