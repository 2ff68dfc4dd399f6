"""What a column's header says: its role, its unit, and which phase or tariff it is."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

from wattsieve.appliances.catalogue import KINDS
from wattsieve.appliances.names import canonical_name, is_canonical, snake_case
from wattsieve.core.recording import is_input
from wattsieve.readings.columns.units import OTHER_UNITS_PATTERN, UNIT_PATTERN, WATT, Unit, find_unit
from wattsieve.readings.plans.plan import Role, SeriesPlan

MAINS_ROLES = (Role.GRID, Role.IMPORT, Role.USE)
# A column's rank, by how surely it is the whole home: `Power`, `Grid power`, `mains`, by a plan, and by an option.
GENERIC, SPECIFIC, PREFERRED, PLANNED, USER_NAMED = range(5)


@dataclass(frozen=True)
class Column:
    """A column of a file, while its plan is being settled. It starts as its header describes it.

    `name` is the channel of a submeter or an input; for other roles it tells one meter from another. `quantity` is
    `power`, `energy` or `state`, where the header says so. `rank` is how surely the header names its role. `duplicate`
    counts the table's earlier columns with the same meaning. `is_native` marks a table in wattsieve's own layout:
    `mains`, and a column for each appliance.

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
    def says_register(self) -> bool:
        """Whether the header suggests a running total, where the values are too few to show it."""
        return _REGISTER.search(_words(self.header[:200])) is not None

    @property
    def key(self) -> tuple[object, ...]:
        """An identity that is equal for columns with the same measurement, whatever their file or unit."""
        return self.role, self.name, self.phase, self.tariff, self.duplicate


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_NOT_A_READING = _any_of(
    r"max|maximum|(?<!\d )min|minimum|peak (demand|power)|forecast|costs?|price|standing charge|unnamed|m3"
    "|water (used|usage|meter|consumption|total|delivered)"
)
_GAS = re.compile(r"\bgas\b(?!.*\b(dryer|boiler|furnace|heat\w*|fire\w*|hob|oven|stove|range|cooker|pump|plug)\b)")
_OTHER_QUANTITY = re.compile(
    r"\b(voltage|volts?|amps|amperage|current|temperature|temp|humidity|pressure|frequency|factor|pf|rate|rssi|signal"
    r"|strength|soc|co2|illuminance|level|battery|uptime|speed|weather)( (phase )?(l?[abc123n]|v|hz|[cf]))*$"
)
_ONLY_NOT_POWER = _any_of(
    "water|id|index|row|no|nr|issues|notes?|comments?|quality|flag|status|estimated|year|month|day|hour"
    "|minute|second|weekday|week|duration|interval|tariff?|mpan|mprn|serial|number|account|units?|v|hz|n|seq"
)
_MEASURE = (
    "power|energy|active|act|real|total|sum|avg|average|mean|current|instantaneous|instant|value|state|reading"
    "|electricity|electric|electrical|elec|meter|usage|consumption|consumed|demand|today|daily|cumulative|lifetime"
    "|leistung|energie|verbrauch|vermogen|verbruik|puissance|consommation|summation|now|sensor"
)
_FILLER = _any_of(
    rf"{_MEASURE}|chief|my|the|of|in|from|per|global|overall|whole|all|smart|ac|read|column|channel|em|emeter|used"
    r"|shelly(\w*em\w*)?|\d?em\d?|pro\d?\w?m?|dsmr|homewizard|monitor|hh|kwh|combined|strom|stroom|zählerstand|[\da-f]*\d[\da-f]*"
)
_ENDING = re.compile(rf"( (?:{_MEASURE}|plug|socket|switch|smart|running|status|is|on|off))+$")
_PHASE = re.compile(r"\b(?:(?:phase|leg|line|channel|fase|ph) ?l?|l|(?<=mains) ?)([abc123])\b|(?<=mains)([abc123])\b")
_LAST_LETTER = re.compile(r"(?<= )([abc])$")
_TARIFF = _any_of(r"(?:tariff?|rate|t) ?([1-4])|(off ?peak|peak|day|night|low|high|normal|shoulder)(?: tariff?| rate)?")
_EXPORT = _any_of(
    r"export(ed|s)?|returned|return(?= to|$)|feed ?in|to grid|teruglevering|(netz)?einspeisung|injection|received|sold"
)
_IMPORT = _any_of(r"import(ed|s)?|delivered|from grid|levering|bezug|netzbezug|purchased")
_SOLAR = _any_of(r"solar\w*|pv\d?|photovoltaics?|inverter|generation|generated|gen|production|produced|yield")
_SOLAR_LOAD = _any_of("pump|thermal|heater|lights?|fan|diverter")
_GRID = _any_of("mains|grid|aggregate|net|p1")
_HOME = _any_of("house|hausverbrauch|home|household|site|main|load|use|panel|building|apartment|flat")
_USE = _any_of(r"consum\w+|usage|use|load|house|hausverbrauch|home|household")
_ENERGY = _any_of("energy|energie|summation|cumulative|lifetime|today|daily|zählerstand")
_REGISTER = _any_of("read(ing)?s?|register|cumulative|lifetime|counter|index|(zähler|meter)?stand|^meter( kwh)?$")
_POWER = _any_of("power|demand|load|leistung|vermogen|puissance|instantaneous|current consumption")
_STATE = _any_of("running|status|state|on|switch")
_DOMAIN = re.compile(r"^(sensor|binary.sensor|switch|light|input.boolean|input.number|fan)\.", re.IGNORECASE)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_PART_OF_A_HOME = _any_of(r"toaster|tv|television|lights?|computer|plug|fan|socket|outlets?|kitchen|\w*room|hvac")


def names_an_appliance(name: str) -> bool:
    """Whether a channel's name is that of a known appliance, room or circuit."""
    words = name.replace("_", " ")
    is_catalogued = any(name == kind.name or {*kind.header_words} & {*words.split()} for kind in KINDS)
    return is_catalogued or bool(_PART_OF_A_HOME.search(words))


def submeter_name(text: str) -> str:
    """The canonical channel name for a submeter. It gains `circuit_` if it would clash with a whole-home channel."""
    name = canonical_name(text)
    return f"circuit_{name}" if is_input(name) else name


def _split_unit(text: str) -> tuple[str, Unit | None, bool]:
    """The header's words without its unit, the unit, and whether it has one that is not power or energy."""
    foreign = False
    for match in _BRACKETS.finditer(text):
        if unit := find_unit(re.sub(r"^in |/ ?\d* ?(hh|min|interval)$", "", match[1])):
            return _words(text[: match.start()] + " " + text[match.end() :]), unit, False
        foreign |= bool(re.fullmatch(rf"{OTHER_UNITS_PATTERN}|.*/ ?kwh", match[1].strip().lower()))
    words = _words(text)
    # A lone letter at the start is more likely part of a name than a unit.
    if found := re.search(rf"(?:^(?!\w )| (?:in )?)({UNIT_PATTERN})(?: |$)", words):
        return f"{words[: found.start()]} {words[found.end() :]}".strip(), find_unit(found[1]), False
    return words, None, foreign


def _words(text: str) -> str:
    words = snake_case(re.sub(r"(?<=[a-z]{2})(?<!k)(?=[A-Z][a-z]{2})", " ", text)).replace("_", " ")
    return re.sub(r"\b(k|kilo) (?=w|va)", r"\1", words)


def _without(text: str, *patterns: re.Pattern[str]) -> str:
    for pattern in patterns:
        text = pattern.sub(" ", text)
    return " ".join(text.split())


def header_unit(header: str) -> Unit | None:
    """The unit of power or energy that a header states, if any."""
    return _split_unit(header[:200])[1]


def header_words(header: str) -> str:
    """A header's words in lower case, without its unit."""
    return _split_unit(header[:200])[0]


def is_mains_header(header: str) -> bool:
    """Whether a header is just `mains`, with or without a unit."""
    return header_words(header) == "mains"


def parse_header(header: str, text: str, native: bool) -> Column:
    """Describe a column from `text`, which is its `header` or a plan's `read_as`.

    A `native` table has a column called `mains`, and its other columns are appliances.
    """
    is_circuit = text.startswith("circuit:")
    domain = _DOMAIN.match(text)
    words, unit, foreign = _split_unit(_DOMAIN.sub("", text[:200].removeprefix("circuit:")))
    is_state = bool(domain and not re.match("sensor|input.number", domain[1].lower()))
    hints = (("power", _POWER), ("energy", _ENERGY), ("state", _STATE))
    quantity = "state" if is_state else next((name for name, pattern in hints if pattern.search(words)), None)
    column = Column(header, Role.IGNORED, unit=unit, quantity=quantity, is_native=native)
    if native and not (words or unit) and any(unicodedata.category(sign) == "So" for sign in text):
        return replace(column, role=Role.SUBMETER, name=text.strip())
    if foreign or not (words or unit) or ((_NOT_A_READING.search(words) or _GAS.search(words)) and not is_circuit):
        return column
    if is_circuit or is_state:
        return _submeter(column, words, shorten=not is_circuit)
    if native and words == "battery":
        return replace(column, role=Role.BATTERY, rank=PREFERRED)
    if unit is None and _is_not_power(words):
        return column
    return _native_column(column, words) if native else _export_file_column(column, words)


def _is_not_power(words: str) -> bool:
    """Whether a header with no unit names something else, such as a voltage or a row number."""
    if _OTHER_QUANTITY.search(_without(words, _TARIFF)):
        return True
    return not _without(words, _ONLY_NOT_POWER, re.compile(r"\b(meter|total|l[123])(?= )"))


def _submeter(column: Column, words: str, shorten: bool) -> Column:
    short = _ENDING.sub("", _without(words, _PHASE) or words)
    if shorten or is_canonical(canonical_name(short)):
        column, words = replace(column, phase=_phase_name(_PHASE.search(words))), short
    return replace(column, role=Role.SUBMETER, name=submeter_name(words) or "circuit")


def _phase_name(match: re.Match[str] | None) -> str:
    return match[match.lastindex or 0].translate(str.maketrans("abc", "123")) if match else ""


def as_whole_home(column: Column) -> Column:
    """A submeter's column as the whole home's. Its header may only have started with a device's name."""
    return replace(column, role=Role.USE if _USE.search(_words(column.header)) else Role.GRID)


def _native_column(column: Column, words: str) -> Column:
    name = words.replace(" ", "_")
    column = replace(column, quantity="state" if column.quantity == "state" else None)
    if name == "mains":
        return replace(column, role=Role.GRID, rank=PREFERRED)
    if is_input(name) and name != "solar":
        return replace(column, role=Role.INPUT, name=name)
    if (other := _export_file_column(column, words)).role == Role.SOLAR and not other.name:
        return replace(other, rank=PREFERRED if name == "solar" else SPECIFIC)
    if other.role == Role.EXPORT and not other.name:
        return other
    is_second_total = other.role in MAINS_ROLES and not other.name and (other.rank > GENERIC or words == "total")
    if is_second_total:
        return replace(column, reason="`mains` is the whole home.")
    if column.unit and "va" in column.unit.name.lower():
        return column
    return _submeter(column, words or (column.unit or WATT).name, shorten=False)


def _export_file_column(column: Column, words: str) -> Column:
    phase, tariff = _PHASE.search(words) or _LAST_LETTER.search(words), _TARIFF.search(words)
    flow = "reactive" if "reactive" in words else "apparent" if "apparent" in words else None
    if column.unit and "va" in column.unit.name.lower():
        flow = "reactive" if "var" in column.unit.name else "apparent"
    rest = _without(words, _PHASE, _LAST_LETTER, _TARIFF, _any_of("reactive|apparent|leading"))
    meter = _without(rest, _EXPORT, _IMPORT, _SOLAR, _GRID, _HOME, _FILLER)
    role = _whole_home_role(rest, meter, has_tariff=tariff is not None)
    if role is None:
        return column if flow else _submeter(column, words, shorten=True)
    is_clear = any(pattern.search(rest) for pattern in (_EXPORT, _IMPORT, _SOLAR, _GRID, _HOME))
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


def _whole_home_role(words: str, meter: str, has_tariff: bool) -> Role | None:
    """The role that a header's words give, or None for a submeter. `meter` is the words that are not known ones."""
    if "batter" in meter or names_an_appliance(canonical_name(meter)):
        return None
    if _EXPORT.search(words):
        return Role.EXPORT
    if _SOLAR.search(words) and not _SOLAR_LOAD.search(words) and not re.search("consum|load|grid|import", words):
        # A utility meter cannot see generation: what it calls production is export.
        on_meter = has_tariff or re.search(r"\b(meter|dsmr|p1)\b", words)
        return Role.EXPORT if on_meter and re.search("produc", words) else Role.SOLAR
    if _IMPORT.search(words):
        return Role.IMPORT
    if _GRID.search(words):
        return Role.IMPORT if re.search("consum", words) and "net" not in words.split() else Role.GRID
    if meter:
        return None
    return Role.USE if _USE.search(words) else Role.GRID
