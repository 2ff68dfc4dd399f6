"""Settles the roles that a header leaves open, from the other columns of its table."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wattsieve.readings.columns.headers import (
    BATTERY_ROLES,
    GENERIC,
    MAINS_ROLES,
    PREFERRED,
    SPECIFIC,
    Column,
    english_words,
    header_words,
    submeter_name,
)
from wattsieve.readings.columns.roles import (
    is_only_production,
    names_an_appliance,
    unknown_words,
    without_battery_words,
)
from wattsieve.readings.plans.plan import Role

_DEVICES = re.compile("entity|statistic|sensor|appliance|device|circuit|channel|name|label|field|series|var", re.I)
_REGISTERS = {"e": Role.IMPORT, "b": Role.EXPORT}
_AT_THE_METER: dict[object, Role] = {(Role.GRID, Role.USE): Role.IMPORT, (Role.SOLAR, Role.GRID): Role.EXPORT}


def beside_each_other(columns: list[Column], names: Sequence[str], labels: Sequence[str]) -> list[Column]:
    """One table's series, each read in the light of the rest.

    `names` are all of the table's headers, and `labels` those of its label columns.
    """
    columns = _with_delivery(_with_plain_flows(_with_both_ways(_with_charge(columns))))
    if any(column.is_native for column in columns):
        return columns
    has_directions = bool(labels) and not any(_DEVICES.search(label) for label in labels)
    columns = _with_gross_first(_with_registers(_with_substitute(columns)))
    columns = _as_a_suppliers(_with_own_use(columns), names, has_directions)
    return columns if labels and not has_directions else _with_missing_direction(columns)


def _says(column: Column, word: str) -> bool:
    return not column.stated.role and word in english_words(column.header).split()


def _has(columns: Sequence[Column], *roles: Role) -> bool:
    return any(column.role in roles for column in columns)


def _with_charge(columns: list[Column]) -> list[Column]:
    """What is charged is a battery if the same thing is also discharged."""

    def device(column: Column) -> str:
        return without_battery_words(unknown_words(english_words(column.header)))

    batteries = {device(column): column for column in columns if column.role == Role.DISCHARGE}
    return [
        replace(column, role=Role.CHARGE, name=batteries[device(column)].name)
        if batteries and _says(column, "charge") and device(column) in batteries and _may_be_charge(column)
        else column
        for column in columns
    ]


def _may_be_charge(column: Column) -> bool:
    return column.role == Role.SUBMETER or (column.role == Role.IGNORED and not column.reason)


def _with_both_ways(columns: list[Column]) -> list[Column]:
    """A battery's import or export may be named from either side, so beside a plain direction it is the other one."""
    for role, other in ((Role.CHARGE, Role.DISCHARGE), (Role.DISCHARGE, Role.CHARGE)):
        plain = [column for column in columns if column.role == role and _says(column, role.value)]
        if plain and not _has(columns, other):
            return [
                replace(column, role=other)
                if column.role == role and column not in plain and (_says(column, "import") or _says(column, "export"))
                else column
                for column in columns
            ]
    return columns


def _with_substitute(columns: list[Column]) -> list[Column]:
    """A supplier's substitute values fill the gaps of the table's one meter."""
    spares = [each for each in columns if _says(each, "substitute") and not names_an_appliance(each.name)]
    others = [column for column in columns if column.role != Role.IGNORED and column not in spares]
    if len(spares) != 1 or len(others) != 1 or others[0].role not in MAINS_ROLES or spares[0].role != Role.SUBMETER:
        return columns
    spare, meter = spares[0], others[0]
    filler = replace(spare, role=meter.role, rank=GENERIC, unit=spare.unit or meter.unit, quantity=meter.quantity)
    best = replace(meter, rank=max(meter.rank, SPECIFIC))
    return [filler if column is spare else best if column is meter else column for column in columns]


def _with_gross_first(columns: list[Column]) -> list[Column]:
    """A row may hold both import and export, so their net energy only fills their gaps."""
    energies = [column for column in columns if column.rank == SPECIFIC and not column.name]
    energies = [column for column in energies if column.is_energy or not (column.unit or column.quantity)]
    if not (_has(energies, Role.IMPORT) and _has(energies, Role.EXPORT)):
        return columns
    nets = [column for column in energies if column.role == Role.GRID and _says(column, "net")]
    return [replace(column, rank=GENERIC) if column in nets else column for column in columns]


def _with_registers(columns: list[Column]) -> list[Column]:
    """Australia's registers, where they are all that the table has: E1, E2 and so on are import, and B1 is export."""
    registers = [column for column in columns if column.role != Role.IGNORED]
    codes = [re.search(r"(?:^|_)([ebkq])(\d)$", column.name) for column in registers]
    is_open = all(not column.stated.role and (column.is_energy or not column.unit) for column in registers)
    if not (is_open and all(codes) and {"e1", "b1"} <= {code[1] + code[2] for code in codes if code}):
        return columns

    def read(column: Column) -> Column:
        if (role := _REGISTERS.get(column.name[-2])) is None:
            return replace(column, role=Role.IGNORED, reason="It is reactive energy.")
        return replace(column, role=role, name=column.name[:-3], tariff=column.name[-1], rank=SPECIFIC)

    return [read(column) if column in registers else column for column in columns]


def _with_missing_direction(columns: list[Column]) -> list[Column]:
    """Beside an export and no import, energy with unknown words may be the import, unless it stands among circuits."""
    if _has(columns, Role.IMPORT) or not _has(columns, Role.EXPORT):
        return columns
    submeters = [column for column in columns if column.role == Role.SUBMETER]
    if any(column.stated.read_as or names_an_appliance(column.name) for column in submeters):
        return columns
    return [replace(each, is_unknown=True) if each in submeters and each.is_energy else each for each in columns]


def _with_plain_flows(columns: list[Column]) -> list[Column]:
    """With no battery and no other flows, grid to home is all of the import, and solar to grid all of the export."""
    ends = [(column.stated.source, column.stated.target) for column in columns]
    flows = {pair for pair, column in zip(ends, columns, strict=True) if column.role == Role.FLOW}
    if _has(columns, *BATTERY_ROLES) or not flows <= _AT_THE_METER.keys():
        return columns
    return [
        replace(column, role=_AT_THE_METER[pair], stated=replace(column.stated, source=None, target=None))
        if column.role == Role.FLOW and not column.stated.role
        else column
        for pair, column in zip(ends, columns, strict=True)
    ]


def _with_delivery(columns: list[Column]) -> list[Column]:
    """A supplier delivers to the home, but a home also delivers to the grid, as in `Bezug` beside `Lieferung`."""
    # In English, only a supplier delivers.
    delivered = [
        column
        for column in columns
        if column.role == Role.IMPORT and _says(column, "delivered") and "deliver" not in column.header.lower()
        if "from" not in english_words(column.header).split()
    ]
    meters = {(column.name, column.is_energy) for column in delivered}
    others = [column for column in columns if (column.name, column.is_energy) in meters and column not in delivered]
    if _has(columns, Role.EXPORT) or not _has(others, Role.IMPORT, Role.USE):
        return columns

    def read(column: Column) -> Column:
        if _has(others, Role.IMPORT):
            return replace(column, role=Role.EXPORT)
        return replace(column, role=Role.SUBMETER, name=submeter_name(header_words(column.header)), is_unknown=True)

    return [read(column) if column in delivered else column for column in columns]


def _with_own_use(columns: list[Column]) -> list[Column]:
    """Where nothing gives the export or the use, self-consumption is read, since the rest of the solar is export."""
    own = [column for column in columns if _says(column, "selfconsumption") and column.unit]
    is_known = _has(columns, Role.EXPORT, Role.USE, Role.GRID, Role.FLOW, *BATTERY_ROLES)
    if len(own) != 1 or is_known or not (_has(columns, Role.IMPORT) and _has(columns, Role.SOLAR)):
        return columns
    stated = replace(own[0].stated, source=Role.SOLAR, target=Role.USE)
    return [replace(each, role=Role.FLOW, stated=stated, reason="") if each is own[0] else each for each in columns]


def _as_a_suppliers(columns: list[Column], names: Sequence[str], has_directions: bool) -> list[Column]:
    """A supplier's file has a meter's number, costs or tariffs. Its meter sees neither generation nor appliances.

    Nor are there appliances in a table that `has_directions` in a column, and no devices.
    """
    if _has(columns, Role.FLOW, *BATTERY_ROLES):
        return columns
    words = "\n".join(map(english_words, names))
    has_meter_id = re.search(r"\bmeterid( \w+)?$", words, re.MULTILINE) is not None
    is_billed = re.search(r"\bcost\b", words) is not None and _has(columns, *MAINS_ROLES)
    has_export = _has(columns, Role.EXPORT)
    has_tariff_rows = has_directions and any(column.role == Role.IMPORT and column.tariff for column in columns)

    def read(column: Column) -> Column:
        if column.stated.role or column.rank >= PREFERRED:
            return column
        if column.role == Role.SOLAR and not has_export:
            is_production = column.is_energy and is_only_production(english_words(column.header))
            if has_meter_id or has_tariff_rows or (is_billed and is_production):
                return replace(column, role=Role.EXPORT, rank=SPECIFIC)
        is_metered = has_meter_id or (has_directions and column.is_energy)
        is_unknown = is_metered and column.role == Role.SUBMETER and not names_an_appliance(column.name)
        return replace(column, is_unknown=True) if is_unknown else column

    return list(map(read, columns))
