"""The channels of appliances, and of auxiliary inputs such as reactive power."""

from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import Role
from wattsieve.readings.columns.quantities import POWER, SWITCH
from wattsieve.readings.columns.units import IDLE_W, KILOWATT, WATT
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.series.channels import ChannelBuilder, Measured, restricted, union
from wattsieve.readings.series.filling import switch_watts
from wattsieve.readings.series.meters import Meter, named_meters
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.time.spacing import COARSE_MS

_LEAST_HOME_W = 50


def add_submeter(builder: ChannelBuilder, group: list[PowerSeries]) -> None:
    """Add the channel of one appliance or auxiliary input, from all the series that measure it."""
    column, name = group[0].column, group[0].column.name
    if column.role == Role.INPUT and not column.is_native:
        if builder.grid.step > COARSE_MS:
            return
        group = [series for series in group if not series.column.duplicate]
    best, *spares = named_meters(group)

    def measure(meter: Meter) -> Measured:
        own, rows = builder.summed(meter, name)
        if meter[0].kind == SWITCH and best[0].kind != SWITCH:
            return switch_watts(own, watts), rows
        if column.role == Role.SUBMETER and not column.is_native and "mains" in builder.channels:
            own = _in_plausible_unit(builder, meter, own)
        return own, rows

    watts, coarse = measure(best)
    watts, coarse_fill = builder.fill_from(spares, watts, name, measure)
    coarse = union(coarse, coarse_fill)
    if best[0].kind == SWITCH:
        builder.switches.add(name)
        watts = np.minimum(watts, np.float32(1))
    # A coarse mean does not show when an appliance ran, so it must not become a training label.
    unknown = union(restricted(coarse, watts > IDLE_W), builder.coarse)
    is_label = column.role == Role.SUBMETER and builder.grid.step <= COARSE_MS
    builder.channels[name] = np.where(unknown, np.float32(np.nan), watts) if is_label and unknown is not None else watts


def _in_plausible_unit(builder: ChannelBuilder, group: list[PowerSeries], watts: Floats) -> Floats:
    """A unitless submeter's watts, rescaled if the mains shows that it is in kW and not W, or the reverse."""
    series = group[0]
    if series.kind != POWER or any(each.column.unit or each.unit != series.unit for each in group):
        return watts
    home = builder.channels["mains"] + np.nan_to_num(builder.channels.get("solar", 0))
    known = ~np.isnan(home + watts)
    home, own = home[known], watts[known]
    high = own > own.max(initial=0) / 2
    if high.sum() < 3:
        return watts
    # Unrecorded solar or a battery can supply an appliance while the grid gives nothing.
    is_too_large = home.min() >= 0 and np.mean((own[high] > 2 * home[high]) & (home[high] > _LEAST_HOME_W)) > 0.8
    if series.unit == KILOWATT and is_too_large:
        unit = WATT
    elif series.unit == WATT and _is_visible_in_mains(home, own * np.float32(KILOWATT.scale), high):
        unit = KILOWATT
    else:
        return watts
    builder.record([replace(each, unit=unit) for each in group], series.column.name)
    builder.notes.append(
        Message(
            "submeter_unit_corrected",
            column=shortened(series.column.header),
            unit=unit.name,
            assumed=series.unit.name,
        )
    )
    return watts * np.float32(unit.scale / series.unit.scale)


def _is_visible_in_mains(home: Floats, part: Floats, high: Bools) -> bool:
    """Whether the home's draw has room for a part in its `high` rows, and rises by about as much."""
    if high.all() or np.mean(part[high] <= 1.1 * home[high]) < 0.9:
        return False
    home_rise, part_rise = (np.median(watts[high]) - np.median(watts[~high]) for watts in (home, part))
    return bool(part_rise > 500 and 0.7 < home_rise / part_rise < 1.4)
