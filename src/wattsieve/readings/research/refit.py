"""REFIT: a CSV file a house, with nine numbered appliances."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wattsieve.appliances.names import snake_case
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.readings.columns.headers import PREFERRED, Column
from wattsieve.readings.columns.units import WATT
from wattsieve.readings.containers.tables import Table, reading_errors
from wattsieve.readings.context import ReadContext
from wattsieve.readings.parsed import ParsedTable
from wattsieve.readings.parsing import TableParser
from wattsieve.readings.pipeline import read_parsed
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.research.houses import choose_house, house_number

_PERIOD_S = 8
_HOUSES_WITH_SOLAR = (3, 11, 21)
_FILE_NAME = r"(?:clean_|raw_)?house_?(\d+)(?:_part\d)?\.csv(?:\.gz)?"
_SHORT_NAMES = {
    "FF": "fridge", "WM": "washing_machine", "WD": "washer_dryer", "TD": "tumble_dryer", "DW": "dishwasher",
    "MW": "microwave", "PC": "computer", "TV": "television",
}  # fmt: skip
# Appliance1 to Appliance9 in each house, as the data set's README gives them.
_APPLIANCES = {
    1: "fridge freezer freezer WD WM DW PC TV heater",
    2: "FF WM DW TV MW toaster hi_fi kettle fan",
    3: "toaster FF freezer TD DW WM TV MW kettle",
    4: "fridge freezer FF WM WM PC TV MW kettle",
    5: "FF TD WM DW PC TV MW kettle toaster",
    6: "freezer WM DW PC TV MW kettle toaster PC",
    7: "fridge freezer freezer TD WM DW TV toaster kettle",
    8: "fridge freezer WD WM toaster PC TV MW kettle",
    9: "FF WD WM DW TV MW kettle hi_fi heater",
    10: "blender toaster freezer FF WM DW TV MW mixer",
    11: "fridge FF WM DW PC MW kettle router hi_fi",
    12: "FF ? ? PC MW kettle toaster TV ?",
    13: "TV freezer WM DW ? network MW MW kettle",
    15: "FF TD WM DW PC TV MW hi_fi toaster",
    16: "FF FF heater heater WM DW PC TV dehumidifier",
    17: "freezer FF TD WM PC TV MW kettle TV",
    18: "fridge freezer FF WD WM DW PC TV MW",
    19: "FF WM TV MW kettle toaster breadmaker console hi_fi",
    20: "fridge freezer TD WM DW PC TV MW kettle",
    21: "FF TD WM DW mixer TV kettle vivarium pond_pump",
}


def is_refit(table: Table) -> bool:
    """Whether a table has REFIT's columns."""
    return {"unix", "aggregate", "appliance1"} <= {snake_case(name).replace("_", "") for name in table.names}


def choose_files(paths: Sequence[Path], context: ReadContext) -> list[Path]:
    """Of REFIT's files, those of the chosen house."""
    numbers = {path: number for path in paths if (number := house_number(path.name, _FILE_NAME)) is not None}
    if not numbers:
        return list(paths)
    return choose_house({n: [path for path in numbers if numbers[path] == n] for n in numbers.values()}, context)


def _column(header: str, names: Sequence[str]) -> Column:
    if snake_case(header) == "aggregate":
        return Column(header, Role.GRID, unit=WATT, rank=PREFERRED)
    number = house_number(snake_case(header), r"appliance_?([1-9])")
    if number is None:
        return Column(header, Role.IGNORED)
    name = names[number - 1] if names else "?"
    return Column(header, Role.SUBMETER, f"appliance_{number}" if name == "?" else _SHORT_NAMES.get(name, name), WATT)


def read_refit(tables: Sequence[Table], context: ReadContext) -> Recording:
    """Read one REFIT house's tables. The house's number, from the file name or the user, names the appliances."""
    asked = context.options.house
    house = house_number(Path(tables[0].source).name, r".*house[_ ]?(\d+).*")
    if asked is not None and house is None:
        house = choose_house({number: number for number in _APPLIANCES}, context)
    if house not in _APPLIANCES:
        context.notes.append(Message("refit_house_unknown"))
    if house in _HOUSES_WITH_SOLAR:
        context.notes.append(Message("refit_house_has_solar", house=house))
    names = _APPLIANCES.get(house or 0, "").split()
    parsed: list[ParsedTable] = []
    for table in tables:
        if not is_refit(table):
            raise InputError("not_a_refit_file", table.source)
        with reading_errors(table.source):
            positions = [at for at, name in enumerate(table.names) if snake_case(name) not in ("time", "unix")]
            columns = context.apply([_column(table.names[at], names) for at in positions], table.source)
            parsed += TableParser(table, context).read_wide(dict(zip(positions, columns, strict=True)))
    return read_parsed([replace(each, zone="Europe/London", period_s=_PERIOD_S) for each in parsed], context)
