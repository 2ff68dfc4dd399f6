"""Detects energy under a header that says power, where the file shows it."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import assigned
from wattsieve.readings.detection.meters import shared_means
from wattsieve.readings.detection.samples import thinned
from wattsieve.readings.plans.plan import POWER, Role
from wattsieve.readings.series.channels import listed_headers
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.time.spacing import usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS

_FLOWS = (MAINS_ROLES, (Role.EXPORT,), (Role.SOLAR,))
_TOLERANCE = 0.05
_LEAST_RISES = 20


def require_true_power(group: Sequence[PowerSeries], context: ReadContext) -> None:
    """Stop and ask if a flow's power only rises, or is the energy in each row by another meter of that flow."""
    if context.unit or context.is_own_output:
        return
    flows = [[series for series in group if series.column.role in roles] for roles in _FLOWS]
    doubted = [(series, flow) for flow in flows for series in flow if _is_said_to_be_power(series)]
    if rising := [series for series, _ in doubted if _only_rises(series)]:
        raise _question("watts_only_rise", rising, context)
    pairs = [(series, other) for series, flow in doubted for other in flow if _is_energy_of(series, other)]
    if pairs:
        powers, meters = zip(*pairs, strict=True)
        raise _question("watts_are_watt_hours", powers, context, meter=listed_headers(meters))


def _is_said_to_be_power(series: PowerSeries) -> bool:
    return series.kind == POWER and series.column.unit is not None and not series.column.stated.unit


def _only_rises(series: PowerSeries) -> bool:
    """Whether it never falls in a day or more, as no power does."""
    watts = thinned(series.watts)
    steps = np.diff(watts[~np.isnan(watts)])
    is_long = series.edges[-1] - series.edges[0] >= DAY_MS
    return bool(is_long and (steps >= 0).all() and np.count_nonzero(steps) >= _LEAST_RISES)


def _is_energy_of(series: PowerSeries, other: PowerSeries) -> bool:
    if not other.unit.is_energy or series.column.phase != other.column.phase:
        return False
    hours = usual_spacing(series.edges) / HOUR_MS
    means = None if abs(hours - 1) < 4 * _TOLERANCE else shared_means([series], [other])
    return bool(means and abs(means[0] - hours * means[1]) < _TOLERANCE * hours * means[1])


def _question(code: str, group: Sequence[PowerSeries], context: ReadContext, **fields: str) -> InputError:
    unit = group[0].unit.name
    alike = [series for series in group if series.unit.name == unit]
    answers = {"as_energy": assigned(alike, f"{unit}h"), "as_written": assigned(alike, unit)}
    return InputError(code, context.source, columns=listed_headers(alike), unit=unit, **answers, **fields)
