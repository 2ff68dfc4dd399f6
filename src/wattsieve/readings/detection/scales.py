"""Detects whether a submeter with no unit is in W or kW, by how it shows in the mains."""

from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.messages import Message
from wattsieve.readings.columns.units import KILOWATT, WATT, Unit
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import POWER, Role
from wattsieve.readings.series.channels import ChannelBuilder
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.mains import add_whole_home
from wattsieve.readings.series.power_series import Meter, PowerSeries, by_channel, meters_of

_LEAST_HOME_W = 50


def with_plausible_units(group: list[PowerSeries], grid: Grid, context: ReadContext) -> list[PowerSeries]:
    """The series, with each unitless submeter rescaled if the mains shows kW and not W, or the reverse."""
    meters = [meter for named in by_channel(group) for meter in meters_of(named, [Role.SUBMETER]) if _is_open(meter)]
    if not meters:
        return group
    builder = ChannelBuilder(grid, context.scratch())
    add_whole_home(builder, group)
    if "mains" not in builder.channels:
        return group
    home = sum(
        (np.nan_to_num(builder.channels.get(name, 0)) for name in ("solar", "battery")), builder.channels["mains"]
    )
    rescaled = {}
    for meter in meters:
        assumed = meter[0].unit
        if unit := _other_unit(assumed, home, builder.summed(meter, "")[0]):
            header = shortened(meter[0].column.header)
            context.notes.append(
                Message("submeter_unit_corrected", column=header, unit=unit.name, assumed=assumed.name)
            )
            for series in meter:
                watts = series.watts * np.float32(unit.scale / assumed.scale)
                column = replace(series.column, unproven=series.column.unproven - {"unit", "kind"})
                rescaled[id(series)] = replace(series, column=column, unit=unit, watts=watts)
    return [rescaled.get(id(series), series) for series in group]


def _is_open(meter: Meter) -> bool:
    is_unitless = not any(series.column.unit or series.unit != meter[0].unit for series in meter)
    return is_unitless and meter[0].kind == POWER and not meter[0].column.is_native


def _other_unit(assumed: Unit, home: Floats, own: Floats) -> Unit | None:
    known = ~np.isnan(home + own)
    home, own = home[known], own[known]
    high = own > own.max(initial=0) / 2
    if high.sum() < 3:
        return None
    # Unrecorded solar or a battery can supply an appliance while the grid gives nothing.
    is_too_large = home.min() >= 0 and np.mean((own[high] > 2 * home[high]) & (home[high] > _LEAST_HOME_W)) > 0.8
    if assumed == KILOWATT and is_too_large:
        return WATT
    return KILOWATT if assumed == WATT and _is_visible_in_mains(home, own * np.float32(KILOWATT.scale), high) else None


def _is_visible_in_mains(home: Floats, part: Floats, high: Bools) -> bool:
    """Whether the home's draw has room for a part in its `high` rows, and rises by about as much."""
    if high.all() or np.mean(part[high] <= 1.1 * home[high]) < 0.9:
        return False
    home_rise, part_rise = (np.median(watts[high]) - np.median(watts[~high]) for watts in (home, part))
    return bool(part_rise > 500 and 0.7 < home_rise / part_rise < 1.4)
