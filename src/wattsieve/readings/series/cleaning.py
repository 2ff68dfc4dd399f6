"""Repairs to a power series: impossible spikes, and the sign that its plan gives."""

from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.readings.parsed import Values
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.power_series import PowerSeries

# No load this large comes and goes within seconds. Over a minute or more, a charger and a water heater can.
_LONE_SPIKE_W, _LONGEST_SPIKE_MS = 40_000, 30_000
# What meters send in place of a reading that failed.
_ERROR_CODES = (65_535, 65_536, 99_999)
_TWO_WAY_ROLES = (*MAINS_ROLES, Role.SOLAR, Role.BATTERY, Role.INPUT)


def extremes(watts: Values) -> tuple[float, float]:
    """The lowest and the highest reading."""
    return float(np.fmin.reduce(watts)), float(np.fmax.reduce(watts))


def without_spikes(series: PowerSeries, notes: list[str]) -> PowerSeries:
    """The series with gaps for impossible values. Stops if they are so common that the unit must be wrong."""
    lowest, highest = extremes(series.watts)
    if not max(-lowest, highest) > _LONE_SPIKE_W:
        return series
    watts = series.watts if series.watts.flags.writeable and series.watts.flags.owndata else series.watts.copy()
    rows = np.flatnonzero((watts > _LONE_SPIKE_W) | (watts < -_LONE_SPIKE_W))
    sizes = np.abs(watts[rows])
    beside = np.fmax(np.abs(watts[np.abs(rows - 1) % len(watts)]), np.abs(watts[np.minimum(rows + 1, len(watts) - 1)]))
    edges = series.edges
    lengths = edges.step if isinstance(edges, range) else edges[rows + 1] - edges[rows]
    is_lone = (sizes > 10 * beside) & ((lengths <= _LONGEST_SPIKE_MS) | np.isin(sizes, _ERROR_CODES))
    rows = rows[(sizes > MOST_WATTS) | is_lone]
    name = shortened(series.column.header)
    if len(rows) > 3 and len(rows) > 0.1 * (np.count_nonzero(watts) - np.count_nonzero(np.isnan(watts))):
        raise InputError(
            "power_too_high",
            series.source,
            kind=series.kind,
            unit=series.unit.name,
            column=name,
            most_kw=MOST_WATTS / 1000,
        )
    if len(rows):
        notes.append(Message("spikes_removed", count=len(rows), column=name))
        watts[rows] = np.nan
    return replace(series, watts=watts)


def signed(series: PowerSeries) -> PowerSeries:
    """The series with its column's sign applied. A role that flows one way only is never negative."""
    watts = series.watts if series.column.sign == 1 else 0 - series.watts
    if series.column.role not in _TWO_WAY_ROLES and np.fmin.reduce(watts) < 0:
        watts = np.maximum(watts, 0)
    return replace(series, watts=watts)
