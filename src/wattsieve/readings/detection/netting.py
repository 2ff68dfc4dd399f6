"""Detects an import that is headed as consumption, by the net column beside it."""

from dataclasses import replace

import numpy as np

from wattsieve.readings.columns.headers import GENERIC, PREFERRED, SPECIFIC
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.power_series import PowerSeries, is_ever_nonzero

_TOLERANCE = 0.02
_ROLES = (Role.USE, Role.EXPORT, Role.GRID)


def with_netted_import(group: list[PowerSeries]) -> list[PowerSeries]:
    """The series, with a use as the import if less the export it is the net. True use would be larger."""
    uses, exports, nets = ([series for series in group if series.column.role == role] for role in _ROLES)
    meters = uses + exports + nets
    if not (uses and nets and any(map(is_ever_nonzero, exports))) or len({len(each.watts) for each in meters}) > 1:
        return group
    if any(series.column.stated.role or series.column.rank >= PREFERRED for series in uses + nets):
        return group
    use, export, net = (np.nansum([series.watts for series in each], axis=0) for each in (uses, exports, nets))
    if np.abs(use - export - net).sum() > _TOLERANCE * export.sum():
        return group

    def read(series: PowerSeries) -> PowerSeries:
        if series.column.role == Role.USE:
            return replace(series, column=replace(series.column, role=Role.IMPORT, rank=SPECIFIC))
        is_net = series.column.role == Role.GRID
        return replace(series, column=replace(series.column, rank=GENERIC)) if is_net else series

    return list(map(read, group))
