"""Detects a "mains" that is the home's use, and not a net meter, because it does not dip when the sun shines."""

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import planned_as
from wattsieve.readings.detection.samples import HomeSample, thinned
from wattsieve.readings.detection.scales import exceeds
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.channels import listed_headers
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.mains import DUSK_W, is_signed
from wattsieve.readings.series.power_series import (
    PowerSeries,
    by_channel,
    is_ever_nonzero,
    meters_of,
    replanned,
    span_of,
)
from wattsieve.readings.time.times import DAY_MS, HOUR_MS

# Sunshine must pass the home's quiet draw by this much to be sure to show on a net meter.
_SURPLUS_W = 300
# A battery holds the grid at up to about this.
_HELD_W = 60
_LEAST_ROWS = 6


def with_net_meter_checked(group: list[PowerSeries], grid: Grid, context: ReadContext) -> list[PowerSeries]:
    """The series, with the draw as the home's use if its quiet level is the same by sun as by night."""
    draws = meters_of(group, MAINS_ROLES)
    if not (draws and meters_of(group, [Role.SOLAR])) or grid.step > HOUR_MS or context.is_own_output:
        return group
    draw, exports = draws[0], [series for series in group if series.column.role == Role.EXPORT]
    has_use = any(meter[0].column.role == Role.USE for meter in draws)
    if has_use or draw[0].column.stated.role or any(map(is_ever_nonzero, exports)):
        return group
    if all(is_signed(thinned(series.watts)) for series in draw):
        return group
    sample = HomeSample(group, grid, context)
    home = sample.home
    known = ~np.isnan(home.net_use)
    mains, solar, use = home.mains[known], home.channels["solar"][known], home.net_use[known]
    dark = solar < DUSK_W / 2
    if dark.sum() < _LEAST_ROWS or is_signed(mains) or np.median(mains[dark]) < _HELD_W:
        return group
    quiet = float(np.quantile(mains[dark], 0.1))
    sunny = solar > max(2 * quiet + _SURPLUS_W, solar.max() / 3)
    if sunny.sum() < _LEAST_ROWS or np.quantile(use[sunny], 0.1) < 2 * np.quantile(use[dark], 0.1) + _SURPLUS_W:
        return group
    lowest, quiet_by_sun = np.quantile(mains[sunny], [0.02, 0.1])
    if lowest <= 0.6 * quiet or not quiet > 0:
        return group
    # A diverter or a charger may take just what the panels give.
    if any(
        exceeds(home.mains, sample.of(meter))
        for named in by_channel(group)
        for meter in meters_of(named, [Role.SUBMETER])
    ):
        return group
    # A header that says import is not overruled.
    if quiet_by_sun < 2 * quiet and draw[0].column.role == Role.GRID:
        context.notes.append(Message("mains_is_use", columns=listed_headers(draw)))
        return replanned(group, draw, role=Role.USE)
    start, end = span_of(draw)
    if end - start < 2 * DAY_MS:
        return group
    as_use, as_grid = planned_as(draw, role="use"), planned_as(draw, role=draw[0].column.role)
    raise InputError("mains_never_dips", context.source, columns=listed_headers(draw), as_use=as_use, as_grid=as_grid)
