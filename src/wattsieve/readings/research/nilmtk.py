"""NILMTK's HDF5, read with h5py. PyTables would unpickle its attributes, and so run code from the file."""

import bisect
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wattsieve.readings.choices import Choices
from wattsieve.readings.grid import Span
from wattsieve.readings.headers import CHIEF, CLEAR, Column, Role, submeter_name
from wattsieve.readings.limits import check_size
from wattsieve.readings.recording import Recording
from wattsieve.readings.research.houses import Channel, choose_house, house_number, read_channels
from wattsieve.readings.research.inert_pickle import plain_data
from wattsieve.readings.sheets import Values
from wattsieve.readings.tables import reading_errors
from wattsieve.readings.units import VAR, VOLT_AMPERE, WATT
from wattsieve.readings.zones import find_zone
from wattsieve.runtime.arrays import Ints
from wattsieve.runtime.errors import InputError, import_extra

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
_NANOSECONDS_A_MS = 1_000_000
_BLOCK_ROWS = 1 << 20
_POWER_UNITS = {"active": WATT, "apparent": VOLT_AMPERE, "reactive": VAR}
_APPLIANCE_TYPES = {"solar thermal pumping station": "solar_thermal_pump"}


def read_nilmtk(path: Path, choices: Choices) -> Recording:
    h5py = import_extra("h5py", "hdf5")
    # Importing it registers the Blosc filter, which real data sets are compressed with.
    import_extra("hdf5plugin", "hdf5")
    with reading_errors(path), h5py.File(path, "r") as file:
        try:
            return _read_building(file, choices)
        except (KeyError, TypeError, AttributeError, IndexError, RuntimeError) as error:
            raise InputError(
                f"{path}: this is not laid out as NILMTK writes it ({error}). Convert the data set again."
            ) from error


def _attribute(node: Any, name: str) -> Any:
    value = node.attrs.get(name)
    if value is None:
        return None
    return plain_data(value.encode(errors="surrogateescape") if isinstance(value, str) else bytes(value))


def _members(group: Any, prefix: str) -> dict[int, Any]:
    """Numbered members. Links are left out, since one could lead to another file."""
    numbers = {name: house_number(name, rf"{prefix}(\d+)") for name in group}
    return {number: _member(group, name) for name, number in numbers.items() if number is not None}


def _member(group: Any, name: str) -> Any:
    if type(group.get(name, getlink=True)).__name__ != "HardLink":
        raise KeyError(f"no {name} of its own")
    return group[name]


def _read_building(file: Any, choices: Choices) -> Recording:
    buildings = _members(file, "building")
    if not buildings:
        raise KeyError("no /building1")
    building = choose_house(buildings, choices)
    dataset, about = _attribute(file, "metadata") or {}, _attribute(building, "metadata") or {}
    described = about.get("elec_meters") or {}
    tables = {n: _member(meter, "table") for n, meter in sorted(_members(_member(building, "elec"), "meter").items())}
    sites = [number for number in tables if described.get(number, {}).get("site_meter")]
    if not sites and not choices.options.mains:
        choices.notes.append(f"No meter is marked as the site meter, so meter{min(tables)} is the mains.")
        sites = [min(tables)]
    sites = [number for number in sites if not described.get(number, {}).get("disabled")] or sites
    is_ukdale = str(dataset.get("name", "")).upper() == "UK-DALE"
    channels, periods = [], []
    for number, table in tables.items():
        fields = _power_fields(table)
        power_type = next((kind for kind in ("active", "apparent") if kind in fields), None)
        if power_type is None or (described.get(number, {}).get("site_meter") and number not in sites):
            continue
        loads = {kind: partial(_load, table, *place, choices.source) for kind, place in fields.items()}
        if number in sites:
            rank = CHIEF if power_type == "active" else CLEAR
            column = Column(f"meter{number}", Role.MAINS, unit=WATT, phase=str(number), rank=rank)
        else:
            column = Column(f"meter{number}", Role.SUBMETER, _appliance(about, number), WATT)
        channels.append(Channel(column, loads.pop(power_type), is_ukdale))
        for kind, load in loads.items() if number in sites else ():
            extra = Column(f"meter{number} {kind}", Role.INPUT, f"mains_{kind}", _POWER_UNITS[kind], phase=str(number))
            channels.append(Channel(extra, load, meter=column.header))
        device = dataset.get("meter_devices", {}).get(described.get(number, {}).get("device_model"), {})
        periods.append(device.get("sample_period"))
    zone = find_zone(str(about.get("timezone") or dataset.get("timezone") or "UTC")) or "UTC"
    return read_channels(channels, choices, zone, _common_period(periods, [tables[n] for n in sites or tables]))


def _common_period(periods: list[Any], mains: list[Any]) -> int | None:
    """The period that most meters state, unless the mains is regular and so has its own."""
    spacings = np.diff(mains[0][:1000]["index"])
    stated = [int(period) for period in periods if isinstance(period, int | float) and 1 <= period <= 86_400]
    is_regular = len(set(periods)) == 1 and (spacings == spacings[:1]).all()
    return None if is_regular or not stated else max(stated, key=stated.count)


def _appliance(about: dict[str, Any], number: int) -> str:
    """What is on a meter. Of several appliances, the dominant one or else the first gives the name."""
    on_meter = [each for each in about.get("appliances") or [] if number in each.get("meters", [])]
    if not on_meter:
        return f"meter{number}"
    kind = next((each for each in on_meter if each.get("dominant_appliance")), on_meter[0]).get("type")
    if not isinstance(kind, str):
        return f"meter{number}"
    return submeter_name(_APPLIANCE_TYPES.get(kind, kind))


def _power_fields(table: Any) -> dict[str, tuple[str, int]]:
    """The field and position of each kind of power."""
    places = {}
    for field in table.dtype.names:
        if field.startswith("values_block"):
            for position, label in enumerate(_attribute(table, f"{field}_kind") or []):
                if isinstance(label, list) and label[0] == "power" and label[1] in _POWER_UNITS:
                    places[label[1]] = field, position
    return places


def _load(table: Any, field: str, position: int, source: str, span: Span) -> tuple[Ints, Values]:
    if table.external or table.is_virtual:
        raise KeyError("a table is stored in another file")

    def row_at(ms: int) -> int:
        return bisect.bisect_left(range(len(table)), ms, key=lambda row: int(table[row]["index"]) // _NANOSECONDS_A_MS)

    first, end = max(row_at(span.start) - 1, 0), min(row_at(span.end) + 1, len(table))
    check_size(source, end - first, 1, "Choose a span with --start and --end.")
    ms, watts = np.empty(end - first, np.int64), np.empty(end - first, np.float32)
    for start in range(first, end, _BLOCK_ROWS):
        rows = table[start : min(start + _BLOCK_ROWS, end)]
        place = slice(start - first, start - first + len(rows))
        ms[place], watts[place] = rows["index"] // _NANOSECONDS_A_MS, rows[field].reshape(len(rows), -1)[:, position]
    return ms, watts
