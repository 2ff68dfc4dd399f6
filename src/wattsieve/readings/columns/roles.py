"""The role that a header's English words give: a flow of the whole home, or none, which leaves a submeter."""

import re

from wattsieve.appliances.catalogue import KINDS
from wattsieve.appliances.names import canonical_name
from wattsieve.readings.columns.vocabulary import any_of, without
from wattsieve.readings.plans.plan import Role

MEASURE = (
    "power|energy|active|act|real|total|sum|avg|average|mean|current|instantaneous|instant|value|state|reading"
    "|electricity|electric|electrical|elec|meter|usage|consumption|consumed|demand|today|daily|cumulative|lifetime"
    "|hourly|summation|now|sensor"
)
_FILLER = any_of(
    rf"{MEASURE}|chief|my|the|of|in|from|to|per|global|overall|whole|all|smart|ac|read|column|channel|em|emeter|used"
    r"|shelly(\w*em\w*)?|\d?em\d?|pro\d?\w?m?|dsmr|homewizard|monitor|hh|kwh|combined|interval|register|delta"
    r"|[\da-f]*\d[\da-f]*"
)
_EXPORT = any_of(r"export(ed|s)?|returned|return(?= to|$)|feed ?in|to grid|injection|received|sold")
_IMPORT = any_of(r"import(ed|s)?|delivered|from grid|purchased")
_SOLAR = any_of(r"solar\w*|pv\d?|photovoltaics?|inverter|generation|generated|gen|production|produced|yield")
_SOLAR_LOAD = any_of("pump|thermal|heater|lights?|fan|diverter")
_GRID = any_of("mains|grid|aggregate|net|p1")
_HOME = any_of("house|home|household|site|main|load|use|panel|building|apartment|flat")
USE = any_of(r"consum\w+|usage|use|load|house|home|household")
_PART_OF_A_HOME = any_of(r"toaster|tv|television|lights?|computer|plug|fan|socket|outlets?|kitchen|\w*room|hvac")
_BATTERY_WORDS = any_of("battery|storage|charge|discharge|stored|out|input|output")
_HAS_ITS_OWN_BATTERY = any_of(r"e?bike|scooter|\w*phone|laptop|tablet|ups|\w*mower|vacuum|tools?|vehicle|wallbox")
_ENDS = {
    Role.GRID: "grid|net|mains",
    Role.SOLAR: "solar|pv|generation|production",
    Role.BATTERY: "battery|storage",
    Role.USE: "consumption|consumed|loads?|home|house|use|usage",
}
_END = "|".join(_ENDS.values())
_BETWEEN = "(?: (?:energy|power|charge|discharge|export|exported))*"
_FLOWS = (
    any_of(rf"(?P<source>{_END}){_BETWEEN} to (?:the )?(?P<target>{_END})"),
    any_of(rf"(?P<target>{_END}){_BETWEEN} from (?:the )?(?P<source>{_END})"),
)


def names_an_appliance(name: str) -> bool:
    """Whether a channel's name is that of a known appliance, room or circuit."""
    words = name.replace("_", " ")
    is_catalogued = any(name == kind.name or {*kind.header_words} & {*words.split()} for kind in KINDS)
    return is_catalogued or bool(_PART_OF_A_HOME.search(words))


def names_a_flow(words: str) -> bool:
    """Whether the words say more than that something is measured: import, export, solar, the grid or the home."""
    return any(pattern.search(words) for pattern in (_EXPORT, _IMPORT, _SOLAR, _GRID, _HOME))


def unknown_words(words: str) -> str:
    """The words that say neither a role nor a measure, and so name a meter or an appliance."""
    return without(words, _EXPORT, _IMPORT, _SOLAR, _GRID, _HOME, _FILLER)


def without_battery_words(words: str) -> str:
    """The words that tell one battery from another."""
    return without(words, _BATTERY_WORDS)


def flow_ends(words: str) -> tuple[Role, Role] | None:
    """The source and target in words such as `pv to battery` or `consumption from solar`."""
    found = next(filter(None, (flow.search(words) for flow in _FLOWS)), None)
    if found is None or names_an_appliance(canonical_name(unknown_words(words))):
        return None
    source, target = (
        next(role for role, end in _ENDS.items() if re.fullmatch(end, found[side])) for side in ("source", "target")
    )
    # "Consumption from grid" is how many meters say import.
    is_import = (source, target) == (Role.GRID, Role.USE) and found.re is _FLOWS[1]
    return None if source in (target, Role.USE) or target == Role.SOLAR or is_import else (source, target)


def _battery_role(words: str, meter: str) -> Role | None:
    """Charge alone is left as a submeter, since it may be a car's."""
    is_battery = re.search(r"\bbattery\b", words) or ("storage" in meter and not without_battery_words(meter))
    is_charge, is_discharge = (word in words.split() for word in ("charge", "discharge"))
    if _HAS_ITS_OWN_BATTERY.search(words) or not (is_battery or is_discharge):
        return None
    if is_charge or is_discharge:
        return Role.BATTERY if is_charge and is_discharge else Role.CHARGE if is_charge else Role.DISCHARGE
    if re.search(r"\bfrom (the |ac )?(battery|storage)|\b(out|output)\b", words) or _EXPORT.search(words):
        return Role.DISCHARGE
    is_inward = re.search(r"\b(to (the )?(battery|storage)|battery( \w+)? in$|input|stored)\b", words)
    return Role.CHARGE if is_inward or _IMPORT.search(words) else Role.BATTERY


def whole_home_role(words: str, meter: str, has_tariff: bool) -> Role | None:
    """The role that a header's words give, or None for a submeter. `meter` is their `unknown_words`."""
    if names_an_appliance(canonical_name(meter)):
        return None
    if flow_ends(words):
        return Role.FLOW
    if (battery := _battery_role(words, meter)) or "batter" in meter:
        return battery
    if way := re.fullmatch(
        r"(?:(?:grid|energy|meter|electricity) )+(out)(?: value)?|grid (?:energy )?in(?: value)?", words
    ):
        return Role.EXPORT if way[1] else Role.IMPORT
    if _EXPORT.search(words):
        return Role.EXPORT
    if _SOLAR.search(words) and not _SOLAR_LOAD.search(words) and not re.search("consum|load|grid|import", words):
        # A utility meter cannot see generation: what it calls production is export.
        on_meter = has_tariff or re.search(r"\b(meter|dsmr|p1)\b", words)
        return Role.EXPORT if on_meter and is_only_production(words) and "produc" in words else Role.SOLAR
    if _IMPORT.search(words):
        return Role.IMPORT
    if _GRID.search(words):
        return Role.IMPORT if re.search("consum", words) and "net" not in words.split() else Role.GRID
    if meter:
        return None
    return Role.USE if USE.search(words) else Role.GRID


def is_only_production(words: str) -> bool:
    """Whether the words say production or generation, and nothing of panels or an inverter."""
    return {found[:3] for found in _SOLAR.findall(words)} in ({"pro"}, {"gen"})
