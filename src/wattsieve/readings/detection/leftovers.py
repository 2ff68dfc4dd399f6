"""Stops where a file holds something that must not pass unnoticed: an unknown reading, or no electricity."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import MAINS_ROLES, USER_NAMED
from wattsieve.readings.columns.other_things import NOT_ELECTRICITY
from wattsieve.readings.columns.roles import names_an_appliance
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import plan_line
from wattsieve.readings.plans.plan import INTERVAL, POWER, SWITCH, Role
from wattsieve.readings.series.grid import onto_grid
from wattsieve.readings.series.mains import is_signed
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
        is_open = column.role == Role.SUBMETER and not (column.stated.role or column.stated.read_as)
        return is_open and (column.is_unknown or _may_be_meters(series, group))

    unknown = list(filter(is_unknown, group))
    if flowing := next(filter(is_ever_nonzero, unknown), None):
        raise _question(flowing, group, context)
    for series in unknown:
        context.draft.set_aside(series.column, "It shows no flow.", is_proven=False)
    return [series for series in group if not is_unknown(series)]


def _question(unknown: PowerSeries, group: Sequence[PowerSeries], context: ReadContext) -> InputError:
    """What an unknown series is. Each answer repeats the earlier ones, so that its line can take their place."""
    earlier = [entry.settings() for entry in context.plan_for(unknown.source).series]
    imports = [series for series in group if series.column.role in MAINS_ROLES]
    imports = [series for series in imports if series.column.role == Role.IMPORT] or imports
    exports = [series for series in group if series.column.role == Role.EXPORT]

    def answer(role: Role, parts: Sequence[PowerSeries] = ()) -> str:
        # The parts of one meter are added up if each is a tariff of its own.
        columns = [series.column for series in (*parts, unknown)]
        tables = [{"column": column.label, "role": role, "tariff": column.tariff or column.label} for column in columns]
        tables = tables if parts else [{"column": unknown.column.label, "role": role}]
        labels = {column.label for column in columns}
        return plan_line([*(table for table in earlier if table.get("column") not in labels), *tables])

    # A net meter has counted all import already.
    is_net = any(is_signed(series.watts) for series in imports)
    return InputError(
        "unknown_beside_net_meter" if is_net else "unknown_beside_meter",
        context.source,
        columns=listed([unknown.column.header]),
        as_export=answer(Role.EXPORT, exports),
        as_import=answer(Role.IMPORT, imports),
        as_appliance=answer(Role.SUBMETER),
        left_out=answer(Role.IGNORED),
    )


def _may_be_meters(series: PowerSeries, group: Sequence[PowerSeries]) -> bool:
    """Whether unknown words may be the meter's export or further import, since they are no part of the draw."""
    column = series.column
    if series.kind == SWITCH or column.is_native or names_an_appliance(column.name):
        return False
    draws = [each for each in group if each.column.role in MAINS_ROLES and each.source == series.source]
    is_plain = all(each.column.role in (*MAINS_ROLES, Role.SUBMETER, Role.INPUT) for each in group)
    if not (draws and is_plain):
        return False
    # Beside a mains that the user named, it takes an export that no appliance could pass for.
    is_named = any(each.column.rank == USER_NAMED for each in draws)
    (start, end), spacing = series.span, usual_spacing(series.edges)
    if spacing > HOUR_MS:
        # A day's export may well fit in its import.
        return not is_named and series.kind == INTERVAL and any(each.column.role == Role.IMPORT for each in draws)
    own, *drawn = (onto_grid(each, range(start, end, HOUR_MS))[0] for each in (series, *draws))
    is_known = ~np.isnan(own) & ~np.isnan(drawn).all(axis=0)
    own, supplied = own[is_known], np.nansum(np.abs(drawn), axis=0)[is_known]
    # A column of zeros may be the export of a home with no panels.
    misfits = np.maximum(own - supplied, 0).sum() >= own.sum() / 4
    # Export rests at night. Beside any meter it comes when the draw is low, and beside "import" it is to be expected.
    rests = len(own) >= 24 and np.mean(own <= 0) > 1 / 3
    dips = rests and (own * supplied).mean() < own.mean() * supplied.mean()
    if is_named or series.kind == POWER:
        return bool(dips and misfits)
    is_expected = rests and any(each.column.role == Role.IMPORT for each in draws)
    return bool(dips or is_expected or (misfits and series.kind == INTERVAL))
