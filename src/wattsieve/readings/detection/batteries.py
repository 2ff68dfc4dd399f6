"""Detects whether a column that is named like a battery is the home's battery, a plug, or a level of charge."""

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES, header_words, submeter_name
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import planned_as
from wattsieve.readings.plans.plan import BATTERY_ROLES, POWER, Role
from wattsieve.readings.series.channels import listed_headers
from wattsieve.readings.series.cleaning import extremes
from wattsieve.readings.series.grid import onto_grid
from wattsieve.readings.series.power_series import PowerSeries, is_ever_nonzero, span_of
from wattsieve.readings.time.spacing import usual_spacing
from wattsieve.readings.time.times import DAY_MS

_COMPARED_ROWS = 2_000
_FULL_PERCENT = 100


def with_real_batteries(group: list[PowerSeries], context: ReadContext) -> list[PowerSeries]:
    """The series, with only those left as a battery that can be one. A battery gives power as well as takes it."""
    named = [series for series in group if series.column.role in BATTERY_ROLES]
    roles = {series.column.role for series in named}
    is_pair = Role.DISCHARGE in roles or (Role.CHARGE in roles and any(s.column.role == Role.FLOW for s in group))
    kept = []
    for series in group:
        column = series.column
        if column.role not in BATTERY_ROLES or column.stated.role or (is_pair and column.role != Role.BATTERY):
            kept.append(series)
        elif _is_level(series):
            context.draft.set_aside(column, "It may be a level of charge.", is_proven=False)
        elif not any(map(is_ever_nonzero, named)):
            context.draft.set_aside(column, "It shows no flow.", is_proven=False)
        elif any(map(_is_ever_negative, named)):
            kept.append(series)
        elif not _may_be_plug(series, group):
            if _never_rests(series):
                context.notes.append(Message("battery_never_charges", column=shortened(column.header)))
                context.draft.set_aside(column, "It never charges or rests.", is_proven=False)
            else:
                kept.append(series)
        else:
            name = submeter_name(header_words(column.header).removeprefix("sensor ").removesuffix(" power"))
            context.notes.append(Message("battery_is_appliance", column=shortened(column.header)))
            kept.append(series.planned(frozenset({"role", "name"}), role=Role.SUBMETER, name=name))
    _require_charge(kept, context)
    return kept


def _require_charge(group: list[PowerSeries], context: ReadContext) -> None:
    """Stop and ask if a battery gives energy out for a day or more, and nothing shows what it took in."""
    roles = {series.column.role for series in group}
    given = [series for series in group if series.column.role == Role.DISCHARGE and is_ever_nonzero(series)]
    is_use_known = Role.USE in roles and roles & {Role.GRID, Role.IMPORT}
    if not given or is_use_known or roles & {Role.CHARGE, Role.BATTERY, Role.FLOW} or not roles & {*MAINS_ROLES}:
        return
    start, end = span_of(given)
    if end - start < DAY_MS or any(series.column.stated.role or _is_ever_negative(series) for series in given):
        return
    raise InputError(
        "discharge_without_charge",
        context.source,
        columns=listed_headers(given),
        as_written=planned_as(given, role="discharge"),
        left_out=planned_as(given + [series for series in group if series.column.role == Role.SOLAR], role="ignored"),
    )


def _is_ever_negative(series: PowerSeries) -> bool:
    return extremes(series.watts)[0] < -4 * IDLE_W


def _never_rests(series: PowerSeries) -> bool:
    """Whether it is positive for a day on end, as a voltage or the stored energy is and no discharge can be."""
    start, end = series.span
    return end - start >= DAY_MS and extremes(series.watts)[0] > 4 * IDLE_W


def _is_level(series: PowerSeries) -> bool:
    """Whether a column with no unit stays within 0 to 100, and is seldom 0."""
    if series.column.unit or series.column.quantity or series.kind != POWER:
        return False
    lowest, highest = extremes(series.watts)
    return lowest >= 0 and highest <= _FULL_PERCENT * series.unit.scale and np.mean(series.watts == 0) < 0.5


def _may_be_plug(series: PowerSeries, group: list[PowerSeries]) -> bool:
    """Whether the grid or the panels supplied enough for it whenever it ran. A discharge lowers the draw instead."""
    sources = [each for each in group if each.column.role in (Role.GRID, Role.IMPORT, Role.SOLAR)]
    if series.column.role == Role.CHARGE or all(each.column.role == Role.SOLAR for each in sources):
        return True
    start, end = series.span
    step = max((end - start) // _COMPARED_ROWS, usual_spacing(series.edges))
    own, *others = (onto_grid(each, range(start, end, step))[0] for each in (series, *sources))
    high = (own > np.fmax.reduce(own) / 2) & ~np.isnan(others).all(axis=0)
    return not high.any() or bool(np.mean(np.nansum(others, axis=0)[high] > 0.8 * own[high]) > 0.8)
