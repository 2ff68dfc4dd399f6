"""NILMTK's HDF5, read with h5py. PyTables would unpickle its attributes, and so run code from the file."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wattsieve.core.errors import InputError, import_extra
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.readings.columns.headers import GENERIC, PREFERRED, SPECIFIC, Column, submeter_name
from wattsieve.readings.columns.units import VAR, VOLT_AMPERE, WATT
from wattsieve.readings.containers.tables import reading_errors
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.research.houses import Channel, choose_house, house_number, read_channels
from wattsieve.readings.research.pandas_hdf5 import StoredFrame, member, pickled_attribute, stored_frame
from wattsieve.readings.time.zones import find_zone

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
_POWER_UNITS = {"active": WATT, "apparent": VOLT_AMPERE, "reactive": VAR}
_APPLIANCE_TYPES = {"solar thermal pumping station": "solar_thermal_pump"}


def read_nilmtk(path: Path, context: ReadContext) -> Recording:
    """Read one building of a NILMTK HDF5 file. Its site meters are the mains."""
    h5py = import_extra("h5py", "hdf5")
    # Importing it registers the Blosc filter, which real data sets are compressed with.
    import_extra("hdf5plugin", "hdf5")
    with reading_errors(path), h5py.File(path, "r") as file:
        try:
            return _read_building(file, context)
        except (KeyError, TypeError, AttributeError, IndexError, RuntimeError) as error:
            raise InputError("not_nilmtk_layout", path, error=str(error)) from error


def _members(group: Any, prefix: str) -> dict[int, Any]:
    """Numbered members. Links are left out, since one could lead to another file."""
    numbers = {name: house_number(name, rf"{prefix}(\d+)") for name in group}
    return {number: member(group, name) for name, number in numbers.items() if number is not None}


def _read_building(file: Any, context: ReadContext) -> Recording:
    buildings = _members(file, "building")
    if not buildings:
        raise KeyError("no /building1")
    building = choose_house(buildings, context)
    dataset, about = pickled_attribute(file, "metadata") or {}, pickled_attribute(building, "metadata") or {}
    described = about.get("elec_meters") or {}
    tables = {n: stored_frame(meter) for n, meter in sorted(_members(member(building, "elec"), "meter").items())}
    sites = [number for number in tables if described.get(number, {}).get("site_meter")]
    if not sites and not context.options.mains:
        context.notes.append(Message("site_meter_assumed", meter=min(tables)))
        sites = [min(tables)]
    is_ukdale = str(dataset.get("name", "")).upper() == "UK-DALE"
    channels, periods = [], []
    for number, table in tables.items():
        kinds = [kind for kind in _POWER_UNITS if ("power", kind) in table.columns]
        power_type = next((kind for kind in kinds if kind != "reactive"), None)
        if power_type is None:
            continue
        loads = {kind: partial(table.load, ("power", kind), context.source) for kind in kinds}
        if number in sites:
            # A site meter is disabled so that it is not added to the better one that was installed beside it.
            is_spare = described.get(number, {}).get("disabled")
            rank = GENERIC if is_spare else PREFERRED if power_type == "active" else SPECIFIC
            column = Column(f"meter{number}", Role.GRID, unit=WATT, phase=str(number), rank=rank)
        else:
            column = Column(f"meter{number}", Role.SUBMETER, _appliance(about, number), WATT)
        channels.append(Channel(column, loads.pop(power_type), is_ukdale))
        for kind, load in loads.items() if number in sites else ():
            extra = Column(f"meter{number} {kind}", Role.INPUT, f"mains_{kind}", _POWER_UNITS[kind], phase=str(number))
            channels.append(Channel(extra, load, meter=column.header))
        device = dataset.get("meter_devices", {}).get(described.get(number, {}).get("device_model"), {})
        periods.append(device.get("sample_period"))
    zone = find_zone(str(about.get("timezone") or dataset.get("timezone") or "UTC")) or "UTC"
    return read_channels(channels, context, zone, _common_period(periods, [tables[n] for n in sites or tables]))


def _common_period(periods: list[Any], mains: list[StoredFrame]) -> int | None:
    """The period that most meters state, unless the mains is regular and so has its own."""
    spacings = np.diff(mains[0].ms(0, 1000))
    stated = [int(period) for period in periods if isinstance(period, int | float) and 1 <= period <= 86_400]
    is_regular = len(set(periods)) == 1 and (spacings == spacings[:1]).all()
    return None if is_regular or not stated else max(stated, key=stated.count)


def _appliance(about: dict[str, Any], number: int) -> str:
    """What is on a meter. Of several appliances, the dominant one or else the first gives the name."""
    on_meter = [each for each in about.get("appliances") or [] if number in each.get("meters", [])]
    main: dict[str, Any] = max(on_meter, key=lambda each: bool(each.get("dominant_appliance")), default={})
    kind = main.get("type")
    return submeter_name(_APPLIANCE_TYPES.get(kind, kind)) if isinstance(kind, str) else f"meter{number}"
