"""Stops where a file holds something that must not pass unnoticed: an unknown reading, or no electricity."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import MAINS_ROLES, PLANNED
from wattsieve.readings.columns.other_things import NOT_ELECTRICITY
from wattsieve.readings.columns.roles import names_an_appliance
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import INTERVAL, Role
from wattsieve.readings.series.grid import onto_grid
from wattsieve.readings.series.power_series import PowerSeries, is_ever_nonzero
from wattsieve.readings.time.spacing import usual_spacing
from wattsieve.readings.time.times import HOUR_MS


def require_electricity(group: Sequence[PowerSeries], context: ReadContext) -> None:
    """Stop if no series was read, and say so if the files hold gas or water."""
    if group:
        return
    entries = (entry for plan in context.draft.plans() for entry in plan.series)
    if others := [entry.column or "" for entry in entries if entry.reason == NOT_ELECTRICITY]:
        raise InputError("only_gas_or_water", context.source, columns=listed(others))
    raise InputError("no_power_column", context.source, columns=listed(list(context.origins)) or "only times")


def without_unknown(group: Sequence[PowerSeries], context: ReadContext) -> list[PowerSeries]:
    """The series, less unknown ones that show no flow. Stops and asks about any other beside the home's meter."""
    if not any(series.column.role in MAINS_ROLES for series in group):
        return list(group)

    def is_unknown(series: PowerSeries) -> bool:
        column = series.column
        is_open = column.role == Role.SUBMETER and not column.stated.role
        return is_open and (column.is_unknown or _may_be_meters(series, group))

    unknown = list(filter(is_unknown, group))
    if flowing := [series.column.header for series in unknown if is_ever_nonzero(series)]:
        raise InputError("unknown_beside_meter", context.source, columns=listed(flowing))
    for series in unknown:
        context.draft.set_aside(series.column, "It shows no flow.", is_proven=False)
    return [series for series in group if not is_unknown(series)]


def _may_be_meters(series: PowerSeries, group: Sequence[PowerSeries]) -> bool:
    """Whether energy with unknown words may be the meter's export or further import: it does not fit in the draw."""
    column = series.column
    if series.kind != INTERVAL or column.is_native or column.stated.read_as or names_an_appliance(column.name):
        return False
    draws = [each for each in group if each.column.role in MAINS_ROLES and each.source == series.source]
    is_plain = all(each.column.role in (*MAINS_ROLES, Role.SUBMETER, Role.INPUT) for each in group)
    if not (draws and is_plain) or any(each.column.rank >= PLANNED for each in draws):
        return False
    (start, end), spacing = series.span, usual_spacing(series.edges)
    if spacing > HOUR_MS:
        # A day's export may well fit in its import.
        return any(each.column.role == Role.IMPORT for each in draws)
    step = max(spacing, HOUR_MS)
    own, *drawn = (onto_grid(each, range(start, end, step))[0] for each in (series, *draws))
    supplied = np.where(np.isnan(drawn).all(axis=0), np.nan, np.nansum(np.abs(drawn), axis=0))
    # A column of zeros may be the export of a home with no panels.
    return bool(np.nansum(np.maximum(own - supplied, 0)) >= np.nansum(own) / 4)
