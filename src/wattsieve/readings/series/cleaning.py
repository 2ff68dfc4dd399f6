"""Repairs to a power series: impossible spikes, two-way flows and reversed clamps."""

from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES, USER_NAMED, Role
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.readings.parsing import Values
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.time.times import DAY_MS

# No load this large comes and goes within seconds. Over a minute or more, a charger and a water heater can.
_LONE_SPIKE_W, _LONGEST_SPIKE_MS = 40_000, 30_000
# What meters send in place of a reading that failed.
_ERROR_CODES = (65_535, 65_536, 99_999)
_REAL_FLOW_W = 200


def cleaned(series: PowerSeries, notes: list[str]) -> PowerSeries | None:
    """The series without spikes and with the usual sign, or None if it is left out. Each repair adds to `notes`."""
    series = _without_spikes(series, notes)
    return None if _is_left_out_as_two_way(series, notes) else _with_corrected_sign(series, notes)


def _extremes(watts: Values) -> tuple[float, float]:
    return float(np.fmin.reduce(watts)), float(np.fmax.reduce(watts))


def _without_spikes(series: PowerSeries, notes: list[str]) -> PowerSeries:
    """The series with gaps for impossible values. Stops if they are so common that the unit must be wrong."""
    lowest, highest = _extremes(series.watts)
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


def _is_left_out_as_two_way(series: PowerSeries, notes: list[str]) -> bool:
    """Whether an appliance's column often gives power as well as takes it. Generation that does so is refused."""
    column, sample = series.column, series.watts[:: len(series.watts) // 50_000 + 1]
    if column.role not in (Role.SUBMETER, Role.SOLAR) or column.is_native or column.rank == USER_NAMED:
        return False
    if min(np.mean(sample > _REAL_FLOW_W), np.mean(sample < -_REAL_FLOW_W)) < 0.05:
        return False
    if column.role == Role.SOLAR:
        raise InputError("solar_flows_both_ways", series.source, column=shortened(column.header))
    notes.append(Message("two_way_column_left_out", column=shortened(column.header)))
    return True


def _with_corrected_sign(series: PowerSeries, notes: list[str]) -> PowerSeries:
    """The series negated if its sign is reversed. Only the mains and solar may stay negative.

    Meters differ on the sign of circuits, export and generation, and an inverter draws a little at night.
    """
    lowest, highest = _extremes(series.watts)
    role, watts = series.column.role, series.watts
    if not lowest < 0 or role == Role.INPUT:
        return series
    if role in MAINS_ROLES:
        # No home exports through a whole night, so this clamp is on backwards.
        is_reversed = not series.column.is_native and highest <= 0 and series.edges[-1] - series.edges[0] >= DAY_MS
    else:
        is_reversed = bool(np.nansum(watts, dtype=np.float64) < 0) and -lowest > max(highest, 4 * IDLE_W)
    if is_reversed:
        notes.append(Message("sign_reversed"))
        watts = 0 - watts
    return replace(series, watts=watts if role in (*MAINS_ROLES, Role.SOLAR) else np.maximum(watts, 0))
