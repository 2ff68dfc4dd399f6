"""The channels of appliances, and of auxiliary inputs such as reactive power."""

import numpy as np

from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.plans.plan import SWITCH, Role
from wattsieve.readings.series.channels import ChannelBuilder, Measured, restricted, union
from wattsieve.readings.series.filling import switch_watts
from wattsieve.readings.series.power_series import Meter, PowerSeries, meters_of
from wattsieve.readings.time.spacing import COARSE_MS


def add_submeter(builder: ChannelBuilder, group: list[PowerSeries]) -> None:
    """Add the channel of one appliance or auxiliary input, from all the series that measure it."""
    column, name = group[0].column, group[0].column.name
    if column.role == Role.INPUT and not column.is_native and builder.grid.step > COARSE_MS:
        return
    best, *spares = meters_of(group, [Role.INPUT, Role.SUBMETER])

    def measure(meter: Meter) -> Measured:
        own, rows = builder.summed(meter, name)
        if meter[0].kind == SWITCH and best[0].kind != SWITCH:
            return switch_watts(own, watts), rows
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
