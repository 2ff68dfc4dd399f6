"""What a column's header says: its role, its unit, and which phase or tariff it is."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache

from wattsieve.appliances.names import canonical_name, is_canonical
from wattsieve.core.recording import is_input
from wattsieve.readings.columns.other_things import NOT_ELECTRICITY, why_no_reading, why_not_power
from wattsieve.readings.columns.roles import (
    MEASURE,
    USE,
    flow_ends,
    names_a_flow,
    unknown_words,
    whole_home_role,
    without_battery_words,
)
from wattsieve.readings.columns.units import OTHER_UNITS_PATTERN, UNIT_PATTERN, WATT, Unit, find_unit
from wattsieve.readings.columns.vocabulary import any_of, in_english, with_codes_spelt, without, words_of
from wattsieve.readings.plans.plan import Role, SeriesPlan

MAINS_ROLES = (Role.GRID, Role.IMPORT, Role.USE)
BATTERY_ROLES = (Role.BATTERY, Role.CHARGE, Role.DISCHARGE)
# A column's rank, by how surely it is the whole home: `Power`, `Grid power`, `mains`, by a plan, and by an option.
GENERIC, SPECIFIC, PREFERRED, PLANNED, USER_NAMED = range(5)


@dataclass(frozen=True)
class Column:
    """A column of a file, while its plan is being settled. It starts as its header describes it.

    `name` is the channel of a submeter or an input; for other roles it tells one meter from another. `quantity` is
    `power`, `energy` or `state`, where the header says so. `rank` is how surely the header names its role. `duplicate`
    counts the table's earlier columns with the same meaning. `is_native` marks a table in wattsieve's own layout:
    `mains`, and a column for each appliance. `is_unknown` marks a submeter that is one only for want of a known word.

    `label` is what a plan calls it, and `stated` is what one says of it, which detection must leave as it is.
    `entries` are its places in the draft. `sign`, `priority`, `reason` and `unproven` are as in `SeriesPlan`.
    """

    header: str
    role: Role
    name: str = ""
    unit: Unit | None = None
    quantity: str | None = None
    phase: str = ""
    tariff: str = ""
    rank: int = GENERIC
    duplicate: int = 0
    is_native: bool = False
    is_unknown: bool = False
    label: str = ""
    stated: SeriesPlan = field(default_factory=SeriesPlan)
    entries: tuple[tuple[str, int], ...] = ()
    sign: int = 1
    priority: int | None = None
    reason: str = ""
    unproven: frozenset[str] = frozenset()

    @property
    def is_energy(self) -> bool:
        """Whether the header or unit says energy, and not power."""
        return self.unit.is_energy if self.unit else self.quantity == "energy"

    @property
    def is_tidy(self) -> bool:
        """Whether it is a column of a tidy table, which is in watts without saying so."""
        return self.is_native and self.unit is None

    @property
    def says_register(self) -> bool:
        """Whether the header suggests a running total, where the values are too few to show it."""
        return _REGISTER.search(english_words(self.header)) is not None

    @property
    def key(self) -> tuple[object, ...]:
        """An identity that is equal for columns with the same measurement, whatever their file or unit."""
        return self.role, self.name, self.phase, self.tariff, self.duplicate


_ENDING = re.compile(rf"( ?\b(?:{MEASURE}|plug|socket|switch|smart|running|status|is|on|off))+")
_PHASE = re.compile(r"\b(?:(?:phase|leg|line|channel|fase|ph) ?l?|l|(?<=mains) ?)([abc123])\b|(?<=mains)([abc123])\b")
_LAST_LETTER = re.compile(r"(?<= )([abc])$")
_TARIFF = any_of(r"(?:tariff?|rate|t) ?([1-4])|(off ?peak|peak|day|night|low|high|normal|shoulder)(?: tariff?| rate)?")
_ENERGY = any_of("energy|summation|cumulative|lifetime|today|daily|meter reading")
_REGISTER = any_of("read(ing)?s?|register|cumulative|lifetime|counter|index|stand|^meter$")
_POWER = any_of("power|demand|load|instantaneous|current consumption")
_STATE = any_of("running|status|state|on|switch")
_DOMAIN = re.compile(r"^(sensor|binary.sensor|switch|light|input.boolean|input.number|fan)\.", re.IGNORECASE)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
# A price for each kWh, or energy for each kW of panels, square metre or distance.
_RATIO = re.compile(r".*[^h ] ?/ ?[km]wh|[km]?wh? ?/ ?(k?wp|k?wc|kw|m[2²]|\d* ?(km|mi))")
_VOLUME = re.compile(r"[(\[](m3|m³|ft3|l|gal|therms?|ccf)[)\]]", re.IGNORECASE)


def submeter_name(text: str) -> str:
    """The canonical channel name for a submeter. It gains `circuit_` if it would clash with a whole-home channel."""
    name = canonical_name(text)
    return f"circuit_{name}" if is_input(name) else name


def _split_unit(text: str) -> tuple[str, Unit | None, bool]:
    """The header's words without its unit, the unit, and whether it has one that is not power or energy."""
    foreign = False
    for match in _BRACKETS.finditer(text):
        if unit := find_unit(re.sub(r"^in |/ ?\d* ?(hh|min|interval)$", "", match[1])):
            return words_of(text[: match.start()] + " " + text[match.end() :]), unit, False
        if _RATIO.fullmatch(match[1].strip().lower()):
            return words_of(text), None, True
        foreign |= bool(re.fullmatch(OTHER_UNITS_PATTERN, match[1].strip().lower()))
    words = words_of(text)
    # A lone letter at the start is more likely part of a name than a unit.
    if found := re.search(rf"(?:^(?!\w )| (?:in )?)({UNIT_PATTERN})(?: |$)", words):
        return f"{words[: found.start()]} {words[found.end() :]}".strip(), find_unit(found[1]), False
    return words, None, foreign


def header_unit(header: str) -> Unit | None:
    """The unit of power or energy that a header states, if any."""
    return _split_unit(header[:200])[1]


def header_words(header: str) -> str:
    """A header's words in lower case, without its unit."""
    return _split_unit(header[:200])[0]


def english_words(header: str) -> str:
    """A header's words as the rules know them: in English, with codes spelt out, and without its unit."""
    return in_english(header_words(with_codes_spelt(header[:200])))


def is_mains_header(header: str) -> bool:
    """Whether a header is just `mains`, with or without a unit."""
    return header_words(header) == "mains"


# A folder of daily files repeats its headers.
@lru_cache(maxsize=1024)
def parse_header(header: str, text: str, native: bool) -> Column:
    """Describe a column from `text`, which is its `header` or a plan's `read_as`.

    A `native` table has a column called `mains`, and its other columns are appliances.
    """
    is_circuit = text.startswith("circuit:")
    domain = _DOMAIN.match(text)
    bare = _DOMAIN.sub("", text[:200].removeprefix("circuit:"))
    words, unit, foreign = _split_unit(bare)
    english = english_words(bare)
    is_state = bool(domain and not re.match("sensor|input.number", domain[1].lower()))
    hints = (("power", _POWER), ("energy", _ENERGY), ("state", _STATE))
    quantity = "state" if is_state else next((name for name, pattern in hints if pattern.search(english)), None)
    column = Column(header, Role.IGNORED, unit=unit, quantity=quantity, is_native=native)
    if native and not (words or unit) and any(unicodedata.category(sign) == "So" for sign in text):
        return replace(column, role=Role.SUBMETER, name=text.strip())
    if reason := NOT_ELECTRICITY if foreign and _VOLUME.search(text) else not is_circuit and why_no_reading(english):
        return replace(column, reason=reason)
    if foreign or not (words or unit):
        return replace(column, reason="Its unit is not one of power or energy." if foreign else "It has no header.")
    if is_circuit or is_state:
        return _submeter(column, words, shorten=not is_circuit)
    if native and words == "battery":
        return replace(column, role=Role.BATTERY, rank=PREFERRED)
    if unit is None and (reason := why_not_power(english, without(english, _TARIFF))):
        return replace(column, reason=reason)
    return _native_column(column, words, english) if native else _export_file_column(column, words, english)


def _submeter(column: Column, words: str, shorten: bool) -> Column:
    kept = (without(words, _PHASE) or words).split()
    while len(kept) > 1 and _ENDING.fullmatch(in_english(kept[-1])):
        kept.pop()
    short = " ".join(kept)
    if shorten or is_canonical(canonical_name(short)):
        column, words = replace(column, phase=_phase_name(_PHASE.search(words))), short
    return replace(column, role=Role.SUBMETER, name=submeter_name(words) or "circuit")


def _phase_name(match: re.Match[str] | None) -> str:
    return match[match.lastindex or 0].translate(str.maketrans("abc", "123")) if match else ""


def as_whole_home(column: Column) -> Column:
    """A submeter's column as the whole home's. Its header may only have started with a device's name."""
    return replace(column, role=Role.USE if USE.search(english_words(column.header)) else Role.GRID)


def _native_column(column: Column, words: str, english: str) -> Column:
    name = words.replace(" ", "_")
    column = replace(column, quantity="state" if column.quantity == "state" else None)
    if name == "mains":
        return replace(column, role=Role.GRID, rank=PREFERRED)
    if is_input(name) and name != "solar":
        return replace(column, role=Role.INPUT, name=name)
    if (other := _export_file_column(column, words, english)).role == Role.SOLAR and not other.name:
        return replace(other, rank=PREFERRED if name == "solar" else SPECIFIC)
    if other.role in (Role.EXPORT, Role.FLOW, *BATTERY_ROLES) and not other.name:
        return other
    is_second_total = other.role in MAINS_ROLES and not other.name and (other.rank > GENERIC or words == "total")
    if is_second_total:
        return replace(column, reason="`mains` is the whole home.")
    if column.unit and "va" in column.unit.name.lower():
        return column
    return _submeter(column, words or (column.unit or WATT).name, shorten=False)


def _export_file_column(column: Column, written: str, words: str) -> Column:
    """A column from its `words` in English. A submeter is named as it is `written`."""
    phase, tariff = _PHASE.search(words) or _LAST_LETTER.search(words), _TARIFF.search(words)
    flow = "reactive" if "reactive" in words else "apparent" if "apparent" in words else None
    if column.unit and "va" in column.unit.name.lower():
        flow = "reactive" if "var" in column.unit.name else "apparent"
    rest = without(words, _PHASE, _LAST_LETTER, _TARIFF, any_of("reactive|apparent|leading"))
    meter = unknown_words(rest)
    role = whole_home_role(rest, meter, has_tariff=tariff is not None)
    if role is None:
        return column if flow else _submeter(column, written, shorten=True)
    if role in (Role.BATTERY, Role.CHARGE) and not column.unit and not (_POWER.search(words) or _ENERGY.search(words)):
        # With no unit, it may be a percentage.
        return column
    if role in (Role.FLOW, *BATTERY_ROLES):
        meter = without_battery_words(meter)
    meter = "" if meter == "out" else meter
    if ends := flow_ends(rest):
        column = replace(column, stated=SeriesPlan(source=ends[0], target=ends[1]))
    is_clear = names_a_flow(rest)
    devices = [word for word in rest.split() if re.fullmatch(r"[\da-f]*\d[\da-f]*|pv\d", word)]
    column = replace(
        column,
        role=role,
        name="_".join([*meter.split(), *devices]),
        phase=_phase_name(phase),
        tariff=tariff[1] or tariff[2] if tariff else "",
        rank=PREFERRED if rest.startswith("chief ") else SPECIFIC if is_clear else GENERIC,
    )
    if not flow:
        return column
    is_home = role in MAINS_ROLES and (column.unit is not None or not column.is_energy)
    if column.unit and "leading" in words:
        column = replace(column, tariff="leading", sign=-1)
    return replace(column, role=Role.INPUT if is_home else Role.IGNORED, name=f"mains_{flow}")
