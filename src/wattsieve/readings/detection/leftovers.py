"""Stops where a file holds something that must not pass unnoticed: an unknown reading, or no electricity."""

from collections.abc import Sequence

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.columns.other_things import NOT_ELECTRICITY
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.power_series import PowerSeries, is_ever_nonzero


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
        return column.is_unknown and column.role == Role.SUBMETER and not column.stated.role

    unknown = list(filter(is_unknown, group))
    if flowing := [series.column.header for series in unknown if is_ever_nonzero(series)]:
        raise InputError("unknown_beside_meter", context.source, columns=listed(flowing))
    for series in unknown:
        context.draft.set_aside(series.column, "It shows no flow.", is_proven=False)
    return [series for series in group if not is_unknown(series)]
